"""Units of concentration, and their logarithms."""

import math
import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from molflow.arrays import Floats
from molflow.errors import MolflowError

LOG_MOLAR = "log10 mol/L"
POSSIBLE_LOG_MOLAR = (-18.0, 3.0)  # generous: pure water is 1.74
EXAMPLES = "logS, M, mM, uM, nM, ug/mL, mg/mL, mg/L, g/L, or a log of one such as 'log uM'"

_PREFIXES = {"": 0, "d": -1, "m": -3, "u": -6, "n": -9, "p": -12}
_LOG_FACTORS = {"log": 1.0, "-log": -1.0, "ln": math.log10(math.e), "log2": math.log10(2)}
_SPELLINGS = str.maketrans("µμ\N{GREEK CAPITAL LETTER MU}−–⁻¹³\xa0", "uuu---13 ")
_WORDS = {"micro": "u", "mc": "u", "milli": "m", "nano": "n", "pico": "p", "100m": "d"}

LOGARITHM = re.compile(r"(?P<minus>(?:-|neg(?:ative)?|minus)[\s_]*)?(?P<log>log_?10|log2|log|lg|ln)", re.I)
CONCENTRATION = re.compile(
    r"""(?P<prefix>micro|milli|nano|pico|mc|[munp])?
    (?: (?P<amount>mol(?:e?s)?|g)
        (?: (?:\s*/\s*|[\s_]per[\s_]|_) | [\s.·*]*(?=[dmu]?(?:l|dm3?)\^?-) )
        (?: dm\^?-?3 | (?P<volume>100[ ]?m|[dmu]?)l(?:it(?:re|er))?(?:\^?-1)? )
      | molar | (?P<molar>M) )""",
    re.I | re.X,
)


@dataclass(frozen=True)
class Unit:
    """
    Attributes:
        symbol: The concentration in ASCII, such as `ug/mL`.
        exponent: It equals `10 ** exponent` mol/L, or as many g/L if it is `by_mass`.
        log: `log`, `-log`, `ln` or `log2` if values are logarithms of that concentration.
    """

    symbol: str
    exponent: int
    by_mass: bool = False
    log: str | None = None

    @classmethod
    def find(cls, text: str) -> Self | None:
        """The unit that the whole text spells, if any."""
        text, log = plain_spelling(text).strip(), None
        if text.lower() == "ps":
            text = "-logS"
        if match := LOGARITHM.match(text):
            log, text = log_kind(match), text[match.end() :].strip(" _()[]")
            text = "M" if text.lower() in ("s", "s0") else text
        if not (match := CONCENTRATION.fullmatch(text)):
            return None
        prefix = (match["prefix"] or "").lower()
        volume = (match["volume"] or "").lower().replace(" ", "")
        prefix, volume = _WORDS.get(prefix, prefix), _WORDS.get(volume, volume)
        exponent = _PREFIXES[prefix] - _PREFIXES[volume]
        if (match["amount"] or "").lower() == "g":
            return cls(f"{prefix}g/{volume}L", exponent, True, log)
        return cls(f"{prefix}mol/{volume}L" if volume else f"{prefix}M", exponent, False, log)

    @classmethod
    def parse(cls, text: str) -> Self:
        if (unit := cls.find(text)) is None:
            raise MolflowError(f"{text!r} is not a unit of concentration: use {EXAMPLES}")
        return unit

    @property
    def reverses_order(self) -> bool:
        return self.log == "-log"

    def with_log(self, log: str | None) -> Self:
        return replace(self, log=log)

    def same_amount(self, other: Self) -> bool:
        """Whether the two are one concentration, as mg/L and ug/mL are, logarithms aside."""
        return (self.exponent, self.by_mass) == (other.exponent, other.by_mass)

    def to_log_molar(self, values: ArrayLike, weights: Floats | None = None) -> Floats:
        """From this unit to log10 mol/L. A unit by mass needs `weights`, the molar masses in g/mol."""
        logs = np.multiply(values, _LOG_FACTORS[self.log]) if self.log else np.log10(values)
        return logs + self._offset(weights)

    def from_log_molar(self, values: Floats, weights: Floats | None = None) -> Floats:
        logs = values - self._offset(weights)
        return logs / _LOG_FACTORS[self.log] if self.log else 10**logs

    def _offset(self, weights: Floats | None) -> Floats | float:
        if not self.by_mass:
            return self.exponent
        if weights is None:
            raise MolflowError(f"{self} needs a molar mass, and these rows have no structures: use a molar unit")
        return self.exponent - np.log10(np.where(weights > 0, weights, np.nan))

    def __str__(self) -> str:
        symbol = "mol/L" if self.symbol == "M" else self.symbol
        return f"{self.log}{'10' * self.log.endswith('log')} {symbol}" if self.log else symbol


def plain_spelling(text: str) -> str:
    """The text with micro signs, minus signs and a unit's superscripts in ASCII."""
    return text.translate(_SPELLINGS)


def log_kind(match: re.Match[str]) -> str:
    """Which logarithm a match of `LOGARITHM` names."""
    kind = match["log"].lower() if match["log"].lower() in _LOG_FACTORS else "log"
    if match["minus"] and kind != "log":
        raise MolflowError(f"cannot convert {match[0]!r} values: give them as base-10 logarithms")
    return "-log" if match["minus"] else kind
