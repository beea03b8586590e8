"""From the user's file, and any others that the recipe names, to one set of labelled rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from molflow.arrays import Bools, Ints
from molflow.chem.featurizer import GraphFeaturizer
from molflow.chem.graphs import Graphs
from molflow.config.recipe import Extra, Recipe
from molflow.console import counted
from molflow.errors import MolflowError
from molflow.featurized import Featurized
from molflow.identity import row_keys
from molflow.labels import Labels
from molflow.manifest import DataRecord
from molflow.measurements import Reading, read_labels, warn_of_replicates
from molflow.measurements.column import Column
from molflow.tables import Chunk
from molflow.tabular import TableFeaturizer
from molflow.target import Target
from molflow.workflows.train.sources import Source, files_of

log = logging.getLogger("molflow")
Featurizer = GraphFeaturizer | TableFeaturizer


@dataclass(frozen=True)
class LabelledRows:
    """N rows that have usable inputs and at least one label.

    Attributes:
        labels: A column for each of `targets`, `(N, T)`.
        keys: Equal for copies of a row.
        smiles: Empty for a table.
        positions: Where each row is in the user's file; -1 if it is from another.
        pooled: Which rows have their first target from another file.
    """

    inputs: Any
    labels: Labels
    keys: Ints
    smiles: list[str]
    positions: Ints
    pooled: Bools
    targets: tuple[Target, ...]
    records: tuple[DataRecord, ...]

    def joined_with(self, other: Self, *, pool_neutral: bool = False) -> Self:
        """Both sets of molecules, each with gaps for the other's targets; see `Extra` for `pool_neutral`."""
        shape = len(self.keys) + len(other.keys), len(self.targets) + len(other.targets)
        labels = Labels.exact(np.full(shape, np.nan))
        rows, columns = self.labels.values.shape
        for part, block in (self.labels, np.s_[:rows, :columns]), (other.labels, np.s_[rows:, columns:]):
            labels.values[block], labels.relations[block] = part.values, part.relations
        pooled = np.concatenate([self.pooled, other._neutral(self.targets[0]) if pool_neutral else other.pooled])
        lent = np.flatnonzero(pooled[rows:]) + rows
        for array in labels.values, labels.relations:
            array[lent, 0] = array[lent, columns]
        return type(self)(
            Graphs.concatenate([self.inputs, other.inputs]),
            labels,
            np.concatenate([self.keys, other.keys]),
            self.smiles + other.smiles,
            np.concatenate([self.positions, np.full(len(other.keys), -1)]),
            pooled,
            self.targets + other.targets,
            self.records + other.records,
        )

    def _neutral(self, target: Target) -> Bools:
        """The rows whose values can stand for `target`."""
        from molflow.chem.ionisation import is_neutral

        if self.targets[0].unit != target.unit:
            raise MolflowError(f"pool_neutral needs one unit, but cannot convert {self.targets[0]} to {target}")
        neutral = np.array([is_neutral(text) for text in self.smiles], dtype=bool)
        log.info("%s: %s also learnt as %s", self.targets[0].name, counted(neutral.sum(), "neutral row"), target.name)
        return neutral


def choose_featurizer(chunk: Chunk, columns: Sequence[str], recipe: Recipe) -> Featurizer:
    if chunk.structures is not None:
        return GraphFeaturizer()
    for setting in "extra", "exclude", "teaching":
        if getattr(recipe, setting):
            raise MolflowError(f"the config's {setting!r} is for molecules, and this table has no structure column")
    dates = [recipe.date_column] if recipe.split == "date" else []
    described = [name for column in columns for name in describing_columns(chunk, column)]
    return TableFeaturizer.fit(chunk, exclude=[*map(chunk.find, [*columns, *dates]), *described])


def describing_columns(chunk: Chunk, column: str) -> list[str]:
    """The columns that give a target's unit or relation: as features, they would give it away."""
    found = Column.of_table(chunk, column)
    return [name for name in (found.unit_column, found.relation_column) if name]


def read_rows(
    source: Source,
    featurizer: Featurizer,
    columns: Sequence[str],
    excluded: frozenset[str],
    *,
    name: str | None = None,
    unit: str | None = None,
) -> LabelledRows:
    """`name` and `unit` are those of the first column. Rows that cannot be used are listed in a warning."""
    chunk = source.chunk
    featurized = featurizer(chunk.structures or []) if isinstance(featurizer, GraphFeaturizer) else featurizer(chunk)
    first = read_labels(chunk, columns[0], unit=unit, name=name, weights=featurized.weights)
    readings = [first, *(read_labels(chunk, column, weights=featurized.weights) for column in columns[1:])]
    first.announce(featurized)
    for reading in readings[1:]:
        log.info(reading.assumed)
    return _collect(source, featurized, readings, excluded)


def read_extra(extra: Extra, excluded: frozenset[str]) -> LabelledRows:
    source = Source.read(files_of(extra.data)[0])
    featurized = GraphFeaturizer()(source.chunk.structures or [])
    chunk = source.chunk if extra.ceiling is None else _with_ceiling(source.chunk, extra.target, extra.ceiling)
    reading = read_labels(chunk, extra.target, unit=extra.unit, name=extra.name, weights=featurized.weights)
    log.info("%s: %s", source.name, reading.assumed)
    return _collect(source, featurized, [reading], excluded)


def _with_ceiling(chunk: Chunk, column: str, ceiling: float) -> Chunk:
    """The table as a laboratory would have written it, had it marked the values above its assay's limit."""
    position, rows = chunk.columns.index(chunk.find(column)), [list(row) for row in chunk.rows]
    for row in np.flatnonzero(Column.of_table(chunk, column).values > ceiling):
        rows[row][position] = f">{ceiling}"
    return replace(chunk, rows=rows)


def _collect(
    source: Source, featurized: Featurized, readings: Sequence[Reading], excluded: frozenset[str]
) -> LabelledRows:
    usable = np.flatnonzero(featurized.usable)
    labels = Labels(
        np.stack([reading.labels.values[usable] for reading in readings], axis=1),
        np.stack([reading.labels.relations[usable] for reading in readings], axis=1),
    )
    smiles = [text for text in featurized.smiles or [] if text]
    kept = np.asarray(labels.known.any(axis=1))
    if excluded:
        left_out = kept & _among(smiles, excluded)
        log.info("%s: %s left out by the config's 'exclude'", source.name, counted(left_out.sum(), "row"))
        kept &= ~left_out

    positions, labels, keys = usable[kept], labels[kept], row_keys(featurized)[kept]
    targets = tuple(reading.target for reading in readings)
    if smiles:
        warn_of_replicates(keys, labels[:, 0], [source.chunk.lines[row] for row in positions], targets[0])
    record = source.record(", ".join(target.name for target in targets), len(keys))
    smiles = list(compress(smiles, kept))
    inputs, pooled = featurized.inputs[np.flatnonzero(kept)], np.zeros(len(keys), dtype=bool)
    return LabelledRows(inputs, labels, keys, smiles, positions, pooled, targets, (record,))


def _among(smiles: Sequence[str], excluded: frozenset[str]) -> Bools:
    from molflow.chem.splits import skeletons

    return np.array([found in excluded for found in skeletons(smiles)], dtype=bool)
