"""A benchmark's rows, featurised once, and their random splits."""

import json
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from molflow import datasets, store
from molflow.arrays import Floats, Ints
from molflow.chem.featurizer import GraphFeaturizer
from molflow.config.benchmark import BenchmarkConfig
from molflow.console import counted
from molflow.datasets import frames
from molflow.datasets.synthetic import SYNTHETIC
from molflow.errors import MolflowError, MolflowWarning
from molflow.featurized import Featurized
from molflow.identity import row_keys
from molflow.measurements import read_labels
from molflow.tables import Chunk, as_chunk
from molflow.tabular import TableFeaturizer
from molflow.uq.baselines import FEWEST_CALIBRATION_ROWS


@dataclass(frozen=True)
class Problem:
    """N rows with usable inputs and an exact value.

    Attributes:
        keys: Equal for copies of one row.
        rows: Where each stands in the table that it came from.
        digest: Of that table and the values read from it.
    """

    inputs: Any
    y: Floats
    keys: Ints
    smiles: list[str] | None
    rows: Ints
    digest: str

    @classmethod
    def read(cls, config: BenchmarkConfig, base: Path) -> Self:
        """Read the config's data. `base` is where a relative path starts."""
        chunk, target, unit = _table(config, base)
        featurized: Featurized
        if chunk.structures is None:
            featurized = TableFeaturizer.fit(chunk, exclude=[target])(chunk)
        else:
            featurized = GraphFeaturizer()(chunk.structures)
        reading = read_labels(chunk, target, unit=unit, weights=featurized.weights)
        reading.announce(featurized)
        labels = reading.labels[featurized.usable]
        if bounds := int(labels.censored.sum()):
            message = f"leaving out {counted(bounds, 'bound')}: the baselines need exact values"
            warnings.warn(message, MolflowWarning, stacklevel=2)

        kept = np.flatnonzero(labels.known & ~labels.censored)
        rows, y = np.flatnonzero(featurized.usable)[kept], labels.values[kept]
        smiles = featurized.smiles and [featurized.smiles[row] for row in rows]
        digest = store.digest(json.dumps([chunk.structures or chunk.rows, target]), {"y": y})
        return cls(featurized.inputs[kept], y, row_keys(featurized)[kept], smiles, rows, digest)

    @cached_property
    def features(self) -> Floats:
        """The rows as a matrix, for trees: a table's own columns, or RDKit's descriptors."""
        if self.smiles is None:
            return self.inputs
        from molflow.chem.descriptors import describe

        return describe(self.smiles)


@dataclass(frozen=True)
class Split:
    """One run's rows, by their place in the problem.

    Attributes:
        scale: What the target is divided by, in training and in every figure.
    """

    problem: Problem
    train: Ints
    calibration: Ints
    scored: Ints
    scale: float
    seed: int

    @classmethod
    def draw(cls, problem: Problem, config: BenchmarkConfig, run: int) -> Self:
        seed = int(np.random.SeedSequence([config.seed, run]).generate_state(1)[0] >> 1)
        _, group = np.unique(problem.keys if config.group_copies else problem.rows, return_inverse=True)
        count = group.max(initial=-1) + 1
        place = np.random.default_rng(seed).permutation(count)[group]
        tested = round(config.test_share * count)
        part = np.digitize(place, [round(config.calibration_share * tested), tested])
        order = place.argsort(kind="stable")
        calibration, scored, train = (order[part[order] == index] for index in range(3))
        if len(calibration) < FEWEST_CALIBRATION_ROWS or not len(scored) or not len(train):
            raise MolflowError(
                f"this split has {len(train)} rows to train on, {len(scored)} to score and {len(calibration)} to "
                f"calibrate on, where {FEWEST_CALIBRATION_ROWS} are needed: set test_share and calibration_share"
            )
        scale = float(np.abs(problem.y[train]).mean()) if config.relative else 1.0
        return cls(problem, train, calibration, scored, scale or 1.0, seed)

    def y(self, rows: Ints) -> Floats:
        return self.problem.y[rows] / self.scale


def _table(config: BenchmarkConfig, base: Path) -> tuple[Chunk, str, str | None]:
    """The table, its target column, and that column's unit."""
    if config.data in SYNTHETIC or config.data in datasets.registry():
        if config.target or config.unit:
            raise MolflowError(f"the data set {config.data} has its own target: remove target and unit from the config")
        chunk = as_chunk(frames.load(config.data), structures=None)
        return chunk, chunk.columns[-1], "none"
    path = base / Path(config.data).expanduser()
    if not path.exists():
        names = ", ".join([*datasets.registry(), *SYNTHETIC])
        raise MolflowError(f"data = {config.data!r} is neither a file ({path}) nor one of the sets {names}")
    if config.target is None:
        raise MolflowError(f'say which column of {config.data} to predict: add target = "COLUMN" to the config')
    chunk = as_chunk(path, structures=None)
    return chunk, chunk.find(config.target), config.unit
