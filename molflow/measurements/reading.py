"""From a column of text to `Labels` in a model's unit."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from molflow.arrays import Floats
from molflow.console import counted, printable
from molflow.errors import MolflowError, MolflowWarning
from molflow.featurized import Featurized
from molflow.labels import Labels
from molflow.measurements.cells import Cell
from molflow.measurements.column import Column
from molflow.measurements.headings import Heading
from molflow.measurements.scales import as_log_molar, as_they_are, converts
from molflow.target import Target
from molflow.units import LOG_MOLAR

if TYPE_CHECKING:
    from molflow.tables import Chunk

_MOST_REASONS, _MOST_LINES = 20, 100


@dataclass(frozen=True)
class Reading:
    """
    Attributes:
        labels: One for each row, in the target's unit; NaN where there is none to use.
        problems: The line of each such row, and why.
        assumed: How the column was read, as a sentence.
    """

    labels: Labels
    target: Target
    problems: list[tuple[int, str]]
    assumed: str
    column: Column = field(repr=False)

    def announce(self, featurized: Featurized | None = None) -> None:
        """Say how the column was read, and list the rows that lack a label or, by `featurized`, usable inputs."""
        logging.getLogger("molflow").info(printable(self.assumed))
        problems = dict(self.problems)
        if featurized is not None:
            problems |= compress(zip(self.column.lines, featurized.notes, strict=True), ~featurized.usable)
        self._warn_of(problems, f"cannot be used for {printable(self.target.name)}")

    def announce_stand_ins(self, featurized: Featurized) -> None:
        """List the labelled rows of a table that are scored with a stand-in for a gap or for an unknown category."""
        rows = self.labels.known & (np.array(featurized.status) == "warning")
        notes = dict(compress(zip(self.column.lines, featurized.notes, strict=True), rows))
        self._warn_of(notes, "will be used despite a warning")

    def _warn_of(self, reasons: dict[int, str], fate: str) -> None:
        if reasons:
            listing = _by_reason(sorted(reasons.items()), self.column.line_word)
            warnings.warn(f"{counted(len(reasons), 'row')} {fate}:\n{listing}", MolflowWarning, stacklevel=3)


def read_labels(
    chunk: "Chunk",
    column: str,
    *,
    unit: str | None = None,
    weights: Floats | None = None,
    target: Target | None = None,
    name: str | None = None,
) -> Reading:
    """Read a table's column, with the columns that give its units and relations.

    Args:
        unit: What the user says that the values are in; `none` takes them as they are.
        weights: Each row's molar mass. None for a table without structures.
        target: The target of the model that the labels are for. Without it, the column defines a new one.
        name: The name of that new target, in place of one made from the header.
    """
    return _read(Column.of_table(chunk, column), unit, weights, target, name)


def read_values(
    values: Iterable[Any], *, unit: str | None = None, weights: Floats | None = None, target: Target | None = None
) -> Reading:
    """Read a sequence such as `[-3.1, ">-2", None]`, as `read_labels` does. A Series' name serves as the header."""
    column = Column.of_values(values)
    if weights is not None and len(weights) != len(column.cells):
        raise MolflowError(f"there are {counted(len(weights), 'structure')} but {counted(len(column.cells), 'value')}")
    return _read(column, unit, weights, target, None)


def _read(column: Column, unit: str | None, weights: Floats | None, target: Target | None, name: str | None) -> Reading:
    _require_values(column, column.cells)
    if target and not unit:
        _refuse_another_property(column.heading, target)
    if converts(column, unit, weights is not None, target, name):
        cells, how = as_log_molar(column, unit, weights)
        default = Target(name=name or _log_name(column.heading, unit), unit=LOG_MOLAR)
    else:
        cells, label = as_they_are(column, unit, target)
        how = f"as it is, in {label}" if label else "as it is"
        default = Target(name=name or column.heading.name, unit=label)
    _require_values(column, cells)

    labels = Labels(np.array([cell.value for cell in cells]), np.array([cell.relation for cell in cells], np.int8))
    bounds = f", {labels.censored.sum():,} of them bounds" if labels.censored.any() else ""
    relations = f", with relations from {column.relation_column!r}" if column.relation_column else ""
    assumed = f"read {column.name!r} {how}{relations}: {counted(labels.known.sum(), 'value')}{bounds}"
    return Reading(labels, target or default, column.problems(cells), assumed, column)


def _refuse_another_property(heading: Heading, target: Target) -> None:
    properties = {heading.about, Heading.parse(target.name).about} - {None, "concentration"}
    if len(properties) > 1 or (target.is_concentration and heading.about == "another"):
        raise MolflowError(
            f"{heading.text!r} does not look like {target}, which the model predicts. "
            "Choose another column or model, or give --unit if it is the same property"
        )


def _log_name(heading: Heading, unit: str | None) -> str:
    if heading.about == "solubility" or (unit or "").lower() == "logs":
        return "logS"
    return heading.name if heading.log == "log" else "log" + "_" * heading.name[0].islower() + heading.name


def _require_values(column: Column, cells: Sequence[Cell]) -> None:
    if all(cell.problem for cell in cells):
        listing = _by_reason(column.problems(cells)[:3], column.line_word)
        raise MolflowError(f"{column.name!r} holds no usable number. Is it the right column?\n{listing}".strip())


def _by_reason(problems: Sequence[tuple[int, str]], word: str) -> str:
    lines = defaultdict(list)
    for line, reason in problems:
        lines[printable(reason)].append(line)
    listing = []
    for reason, numbers in list(lines.items())[:_MOST_REASONS]:
        more = f" and {len(numbers) - _MOST_LINES:,} more" if len(numbers) > _MOST_LINES else ""
        listing.append(
            f"  {word}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_MOST_LINES]))}{more}: {reason}"
        )
    if rest := sorted(line for numbers in list(lines.values())[_MOST_REASONS:] for line in numbers):
        listing.append(_by_reason([(line, "other reasons") for line in rest], word))
    return "\n".join(listing)
