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
from molflow.measurements.concentrations import LOG_S, assumed_unit, check_possible, declared_unit
from molflow.measurements.headings import Heading
from molflow.target import Target
from molflow.units import LOG_MOLAR, Unit

if TYPE_CHECKING:
    from molflow.tables import Chunk

AS_THEY_ARE = "none"
_LENGTHS = ("m", "mm", "um", "µm", "μm", "nm", "pm")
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
        if problems:
            listing = _by_reason(sorted(problems.items()), self.column.line_word)
            message = f"{counted(len(problems), 'row')} cannot be used for {printable(self.target.name)}:\n{listing}"
            warnings.warn(message, MolflowWarning, stacklevel=2)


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
    if _converts(column, unit, weights is not None, target, name):
        cells, how = _as_log_molar(column, unit, weights, target)
        default = Target(name=name or _log_name(column.heading, unit), unit=LOG_MOLAR)
    else:
        cells, label = _as_they_are(column, unit, target)
        how = f"as it is, in {label}" if label else "as it is"
        default = Target(name=name or column.heading.name, unit=label)
    _require_values(column, cells)

    labels = Labels(np.array([cell.value for cell in cells]), np.array([cell.relation for cell in cells], np.int8))
    bounds = f", {labels.censored.sum():,} of them bounds" if labels.censored.any() else ""
    relations = f", with relations from {column.relation_column!r}" if column.relation_column else ""
    assumed = f"read {column.name!r} {how}{relations}: {counted(labels.known.sum(), 'value')}{bounds}"
    return Reading(labels, target or default, column.problems(cells), assumed, column)


def _converts(column: Column, unit: str | None, molecular: bool, target: Target | None, name: str | None) -> bool:
    """Whether the values become log10 mol/L. A new target keeps a negated scale such as pIC50."""
    if unit == AS_THEY_ARE:
        return False
    if target:
        return target.is_concentration
    heading = column.heading
    if unit:
        stated = _concentration(unit, heading)
        if stated is None and heading.about == "solubility":
            Unit.parse(unit)  # a misspelt unit would leave the values unconverted
    else:
        stated = next(iter(heading.units), heading.usual_unit) or _concentration(column.commonest_unit, heading)
        stated = stated or (Heading.parse(name).usual_unit if name else None)
    if stated is None:
        return molecular and heading.about == "solubility" and not (heading.other_unit or column.commonest_unit)
    return not stated.reverses_order and heading.log != "-log" and bool(molecular or unit or stated == LOG_S)


def _as_log_molar(
    column: Column, option: str | None, weights: Floats | None, target: Target | None
) -> tuple[list[Cell], str]:
    """The cells in log10 mol/L, and how they were read."""
    heading, values = column.heading, column.values
    if target and not option:
        _refuse_another_property(heading, target)
    default = declared_unit(heading, Unit.parse(option) if option else None, values)
    source = "from --unit" if option else "from its name"
    if default is None and column.commonest_unit:
        source = f"from {column.unit_column!r}" if column.unit_column else "from its cells"
    elif default is None:
        default, source = assumed_unit(heading, values), "assumed; --unit says otherwise"

    units = column.units(default)
    used = [unit for unit in dict.fromkeys(units) if unit]
    logs = np.full(len(units), np.nan)
    for unit in used:
        rows = np.array([own == unit for own in units])
        with np.errstate(divide="ignore", invalid="ignore"):
            logs[rows] = unit.to_log_molar(values[rows], None if weights is None else weights[rows])
    check_possible(column, logs, units)

    names = ", ".join(dict.fromkeys(map(str, used)))
    how = f"as {names} ({source})" + ("" if names == LOG_MOLAR else f", converted to {LOG_MOLAR}")
    return list(map(_converted, column.cells, units, logs)), how


def _converted(cell: Cell, unit: Unit | None, log_molar: float) -> Cell:
    if cell.problem:
        return cell
    if unit is None:
        return Cell(problem=f"{cell.unit!r} is not a unit of concentration" if cell.unit else "no unit")
    if cell.value == 0 and not unit.log:
        return Cell(problem="zero has no logarithm: write the assay's limit as a bound, such as <1")
    if np.isnan(log_molar):
        return Cell(problem=f"{unit} needs a structure")
    return Cell(log_molar, -cell.relation if unit.reverses_order else cell.relation)


def _as_they_are(column: Column, option: str | None, target: Target | None) -> tuple[list[Cell], str | None]:
    """The cells that share one unit, and that unit."""
    heading = column.heading
    named = next(iter(heading.units), None) or heading.usual_unit or heading.other_unit
    claims = [None if option == AS_THEY_ARE else option, named and str(named), column.commonest_unit]
    first, *others = [_spelling(claim) for claim in claims if claim] or [""]
    if option != AS_THEY_ARE:
        if other := next((other for other in others if other != first and not heading.log), None):
            raise MolflowError(f"{column.name!r} is said to be both in {first} and in {other}: correct one of the two")
        if target and first and first != target.unit and (target.unit or _concentration(first)):
            raise MolflowError(
                f"{column.name!r} is in {first}, but the model predicts {target}. Convert the values, "
                f"or use --unit {AS_THEY_ARE} if they are on the model's scale already"
            )
        if (stated := Unit.find(first)) and stated.reverses_order and not stated.by_mass:
            check_possible(column, stated.to_log_molar(column.values), [stated] * len(column.cells))
    allowed = {"", first, _spelling(column.commonest_unit)}
    expected = f"not {first}" if first else "which the other values lack"
    return [
        cell if _spelling(cell.unit) in allowed else Cell(problem=f"its unit is {cell.unit!r}, {expected}")
        for cell in column.cells
    ], first or None


def _concentration(unit: str, heading: Heading | None = None) -> Unit | None:
    """The unit, unless it may as well be a length."""
    return None if unit in _LENGTHS and not (heading and heading.about) else Unit.find(unit)


def _spelling(unit: str) -> str:
    return str(_concentration(unit) or unit)


def _refuse_another_property(heading: Heading, target: Target) -> None:
    theirs = Heading.parse(target.name).about
    if heading.about == "another" or {heading.about, theirs} == {"solubility", "potency"}:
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
