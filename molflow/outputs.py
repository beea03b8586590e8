"""Which columns a prediction is asked for. Needs no model, so that bad options are refused at once."""

import math
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError, MolflowWarning
from molflow.target import Target
from molflow.units import POSSIBLE_LOG_MOLAR, Unit, plain_spelling

DEFAULT_LEVEL = 0.9
_THRESHOLD = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.ASCII)


@dataclass(frozen=True)
class Threshold:
    """A bare number in the target's own unit, or a concentration. `text` is how it was typed."""

    text: str
    value: float
    unit: Unit | None = None

    @classmethod
    def parse(cls, given: str | float) -> Self:
        text = str(given).strip()
        match = _THRESHOLD.fullmatch(plain_spelling(text))
        unit = Unit.find(match[2]) if match else None
        if not match or (match[2] and not unit) or not math.isfinite(value := float(match[1])):
            raise MolflowError(
                f"cannot read the threshold {text!r}: give a number such as -4, or a concentration such as 100uM "
                "or 50ug/mL"
            )
        if unit and unit.reverses_order:
            raise MolflowError(f"'above' and 'below' are unclear for {text!r}: give it as a concentration")
        if unit and not unit.log and value <= 0:
            raise MolflowError(f"the threshold {text!r} must be above zero; a logarithm takes no unit")
        return cls(text, value, unit)

    def check(self, target: Target) -> None:
        """Refuse a threshold that the target cannot have, and warn of one that seems to lack its unit."""
        if self.unit and not target.is_concentration:
            raise MolflowError(f"{target} is not a concentration, so {self.text!r} cannot apply: give a bare number")
        if not self.unit and target.is_concentration and self.value > POSSIBLE_LOG_MOLAR[1]:
            message = f"the threshold {self.text} is read as {target}, which is impossible: for µM write {self.text}uM"
            warnings.warn(message, MolflowWarning, stacklevel=2)

    def position(self, weights: Floats | None) -> Floats | float:
        """Its value in the target's unit: one for each molar mass, if it is by mass."""
        return self.unit.to_log_molar(self.value, weights) if self.unit else self.value

    def __str__(self) -> str:
        return (
            f"{self.value:g} {str(self.unit).replace('u', 'µ')}" if self.unit else f"{self.value:g}".replace("-", "−")
        )


@dataclass(frozen=True)
class Outputs:
    levels: tuple[float, ...] = (DEFAULT_LEVEL,)
    above: tuple[Threshold, ...] = ()
    below: tuple[Threshold, ...] = ()
    quantiles: tuple[float, ...] = ()
    unit: Unit | None = None

    @classmethod
    def parse(
        cls,
        levels: float | Iterable[float] | None = None,
        above: str | float | Iterable[str | float] | None = None,
        below: str | float | Iterable[str | float] | None = None,
        quantiles: float | Iterable[float] | None = None,
        unit: str | None = None,
    ) -> Self:
        """From options as a user gives them: each may be missing, single or repeated."""
        parsed_unit = Unit.parse(unit) if unit else None
        if parsed_unit and parsed_unit.log:
            raise MolflowError(f"predictions are logarithms already: in place of {unit!r} use uM, mM, ug/mL or mg/mL")
        return cls(
            tuple(probability(level, "level") for level in _distinct(levels)) or (DEFAULT_LEVEL,),
            tuple(map(Threshold.parse, _distinct(above))),
            tuple(map(Threshold.parse, _distinct(below))),
            tuple(probability(quantile, "quantile") for quantile in _distinct(quantiles)),
            parsed_unit,
        )

    def check(self, target: Target) -> None:
        """Refuse what a model of this target cannot give."""
        if self.unit and not target.is_concentration:
            raise MolflowError(f"{target} is not a concentration, so it cannot be given in {self.unit}")
        for threshold in self.above + self.below:
            threshold.check(target)


def probability(value: float, what: str) -> float:
    """The value, if it lies strictly between 0 and 1."""
    if not 0 < value < 1:
        hint = f": for {value:g}% write {value / 100:g}" if 1 < value < 100 else ""
        raise MolflowError(f"a {what} must lie between 0 and 1, and {value:g} does not{hint}")
    return float(value)


def percent(share: float) -> str:
    """0.9 as `90`, and 0.975 as `97.5`."""
    return f"{100 * share:.12g}"


def _distinct(given: object) -> list[Any]:
    """Nothing, one item or several, as a list without repeats."""
    return [] if given is None else list(dict.fromkeys(np.atleast_1d(np.array(given, dtype=object))))
