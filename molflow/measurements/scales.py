"""Putting a column on its target's scale: converted to log10 mol/L, or taken as it is."""

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError
from molflow.measurements.cells import Cell
from molflow.measurements.column import Column
from molflow.measurements.concentrations import LOG_S, assumed_unit, check_possible, declared_unit
from molflow.measurements.headings import Heading
from molflow.target import Target
from molflow.units import LOG_MOLAR, Unit

AS_THEY_ARE = "none"
_LENGTHS = ("m", "mm", "um", "µm", "μm", "nm", "pm")


def converts(column: Column, unit: str | None, molecular: bool, target: Target | None, name: str | None) -> bool:
    """Whether the values become log10 mol/L. A new target keeps a negated scale such as pIC50."""
    if unit == AS_THEY_ARE:
        return False
    if target:
        return target.is_concentration
    heading = column.heading
    if unit:
        # A solubility's misspelt unit is refused, or the values would stay unconverted.
        given = Unit.parse(unit) if heading.about == "solubility" else _concentration(unit, heading)
        return given is not None and not given.reverses_order
    stated = next(iter(heading.units), heading.usual_unit) or _concentration(column.commonest_unit, heading)
    stated = stated or (Heading.parse(name).usual_unit if name else None)
    if stated is None:
        return molecular and heading.about == "solubility" and not (heading.other_unit or column.commonest_unit)
    return not stated.reverses_order and heading.log != "-log" and (molecular or stated == LOG_S)


def as_log_molar(column: Column, option: str | None, weights: Floats | None) -> tuple[list[Cell], str]:
    """The cells in log10 mol/L, and how they were read."""
    heading, values = column.heading, column.values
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


def as_they_are(column: Column, option: str | None, target: Target | None) -> tuple[list[Cell], str | None]:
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
