"""Which concentration a column is in, and whether its values can be in it."""

import warnings
from collections.abc import Sequence

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError, MolflowWarning
from molflow.measurements.headings import Heading
from molflow.units import EXAMPLES, POSSIBLE_LOG_MOLAR, Unit

LOG_S = Unit("M", 0, log="log")
_PURE_WATER = 1.74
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


def check_possible(column: str, values: Floats, logs: Floats, units: Sequence[Unit], places: Sequence[str]) -> None:
    """Stop at values that cannot be in their unit. `logs` are the same values in log10 mol/L."""
    lowest, highest = POSSIBLE_LOG_MOLAR
    negative = (values < 0) & [not unit.log for unit in units]
    impossible = negative | (logs < lowest) | (logs > highest)
    typical = np.median(logs[np.isfinite(logs)]) if np.isfinite(logs).any() else -np.inf
    if typical > _PURE_WATER:
        impossible |= logs > _PURE_WATER
    if impossible.any():
        first = impossible.argmax()
        count = f", nor can {impossible.sum() - 1} more" if impossible.sum() > 1 else ""
        raise MolflowError(
            f"{column!r} is read as {units[first]}, but {values[first]:g} ({places[first]}) cannot be that{count}. "
            + _likely_cause(values, impossible, units[first])
        )
    if typical > 0 and len(values) >= 5:
        message = f"{column!r} is read as {units[0]}, which puts most values above 1 mol/L: check the unit and the sign"
        warnings.warn(message, MolflowWarning, stacklevel=2)


def _likely_cause(values: Floats, impossible: Floats, unit: Unit) -> str:
    wrong = values[impossible]
    if np.isin(np.abs(wrong), (99, 999, 9999, 99999)).all():
        return "It looks like a code for a missing value: leave such cells empty"
    if not unit.log and (wrong < 0).all():
        if impossible.mean() < 0.1:
            return "If it lies below the assay's limit, write it as a bound, such as <1"
        return f"They look like logarithms: try --unit logS or --unit 'log {unit}'"
    if not unit.log:
        return "The unit is probably a smaller one, such as uM"
    if (values >= 0).all() and values.max() > _LOG_OF_NO_CONCENTRATION:
        return "They look like concentrations, not logarithms: give their unit, as in --unit uM"
    if np.median(values) > 0:
        return "They may be negated (--unit=-logS), logarithms of another unit (--unit 'log uM'), or not logarithms"
    return "Look for a lost minus sign, a lost decimal point, or a value in another unit"
