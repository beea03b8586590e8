"""Which concentration a column is in, and whether its values can be in it."""

import warnings
from collections.abc import Sequence

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError, MolflowWarning
from molflow.measurements.column import Column
from molflow.measurements.headings import Heading
from molflow.units import EXAMPLES, POSSIBLE_LOG_MOLAR, Unit

LOG_S = Unit("M", 0, log="log")
_PURE_WATER = 1.74
_ENOUGH_TO_DOUBT = 5
_LOG_OF_NO_CONCENTRATION = 12  # log10 of 1 M in pM


def declared_unit(heading: Heading, option: Unit | None, values: Floats) -> Unit | None:
    """The unit that the header and `--unit` agree on; None if neither gives one."""
    if option is None:
        if len(heading.units) > 1:
            raise MolflowError(f"{heading.text!r} names several units: say which one holds with --unit")
        return heading.units[0] if heading.units else heading.usual_unit

    other_amount = heading.other_unit or (heading.units and not any(map(option.same_amount, heading.units)))
    # A plain "log" is often written for any kind of logarithm.
    other_log = option.log and heading.log not in (None, "log", option.log)
    if other_amount or other_log:
        raise MolflowError(f"--unit says {option}, but the column is named {heading.text!r}: correct one of the two")
    if option.log or not heading.log:
        return option
    if np.nanmax(values) > _LOG_OF_NO_CONCENTRATION:
        return option  # whatever the header says, these are no logarithms
    if heading.units or option.same_amount(LOG_S):
        return option.with_log(heading.log)
    raise MolflowError(
        f"{heading.text!r} names a logarithm, but --unit says {option}. If the values are logarithms of {option}, "
        f"use --unit '{heading.log} {option}'; if they are not logarithms, rename the column"
    )


def assumed_unit(heading: Heading, values: Floats) -> Unit:
    """logS, for a column that gives no unit, unless it looks like anything else."""
    if heading.other_unit:
        raise MolflowError(f"cannot convert {heading.text!r} to logS: the units that convert are {EXAMPLES}")
    unit = LOG_S.with_log(heading.log or "log")
    if np.nanmedian(unit.to_log_molar(values)) >= 0:
        raise MolflowError(
            f"{heading.text!r} gives no unit, and its values ({np.nanmin(values):g} to {np.nanmax(values):g}) do not "
            f"look like logS, which is mostly negative. Give the unit with --unit: {EXAMPLES}"
        )
    return unit


def check_possible(column: Column, logs: Floats, units: Sequence[Unit | None]) -> None:
    """Stop at values that cannot be in their unit. `logs` are the column's values in log10 mol/L."""
    values, finite, (lowest, highest) = column.values, np.isfinite(logs), POSSIBLE_LOG_MOLAR
    typical = np.median(logs[finite]) if finite.any() else -np.inf
    negative = (values < 0) & [unit is not None and not unit.log for unit in units]
    impossible = negative | (finite & ((logs < lowest) | (logs > (_PURE_WATER if typical > _PURE_WATER else highest))))
    if impossible.any() and (unit := units[first := int(impossible.argmax())]):
        others = f", nor can {impossible.sum() - 1} more" if impossible.sum() > 1 else ""
        raise MolflowError(
            f"{column.name!r} is read as {unit}, but {values[first]:g} ({column.places[first]}) cannot be that"
            f"{others}. {_likely_cause(values[~np.isnan(values)], values[impossible], unit)}"
        )
    if typical > 0 and finite.sum() >= _ENOUGH_TO_DOUBT:
        message = f"as {column.name!r} is read, most values lie above 1 mol/L: check the unit and the sign"
        warnings.warn(message, MolflowWarning, stacklevel=2)


def _likely_cause(values: Floats, wrong: Floats, unit: Unit) -> str:
    if np.isin(np.abs(wrong), (99, 999, 9999, 99999)).all():
        return "It looks like a code for a missing value: leave such cells empty"
    if not unit.log and (wrong < 0).all():
        if len(wrong) < 0.1 * len(values):
            return "If it lies below the assay's limit, write it as a bound, such as <1"
        return f"They look like logarithms: try --unit logS or --unit 'log {unit}'"
    if not unit.log:
        return "The unit is probably a smaller one, such as uM"
    if (values >= 0).all() and values.max() > _LOG_OF_NO_CONCENTRATION:
        return "They look like concentrations, not logarithms: give their unit, as in --unit uM"
    if np.median(values) > 0 and not unit.reverses_order:
        return "They may be negated (--unit=-logS), logarithms of another unit (--unit 'log uM'), or not logarithms"
    return "Look for a lost minus sign, a lost decimal point, or a value in another unit"
