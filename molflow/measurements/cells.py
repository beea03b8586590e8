"""The text of one measurement: a number, with perhaps a relation before it and a unit after it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from molflow.errors import MolflowError
from molflow.labels import ABOVE, BELOW, EXACT

RELATIONS = {
    **dict.fromkeys(["", "=", "==", "~", "≈", "ca.", "eq", "false", "no", "0"], EXACT),
    **dict.fromkeys(["<", "<=", "=<", "≤", "<<", "lt", "le"], BELOW),
    **dict.fromkeys([">", ">=", "=>", "≥", ">>", "gt", "ge"], ABOVE),
}
_PLAIN = str.maketrans("−–‐‑＜＞＝≦≧⩽⩾’\xa0\u2009\u202f", "----<>=≤≥≤≥'   ")  # noqa: RUF001
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_MISSING = re.compile(r"[-—?.]*|#?n[./]?[adt]\.?|nan|null|none|<na>|not (?:determined|tested|measured)", re.I)
_NO_UNIT = re.compile(r"log(?:10)?(?: units?)?|unitless|dimensionless", re.I)
_BARE_LIMIT = re.compile(r"[<>≤≥]=?\s*[a-z].*|bl?l?oq|bl?ql|blq|blod|insol.*", re.I)
_RANGE = re.compile(r"-?[\d.,]+\s*(?:-|to|\.\.)\s*-?[\d.,]+\s*[^\d]*")
_MEASUREMENT = re.compile(
    r"""(?P<relation>[<>=≤≥~≈]{0,2}|ca\.) \s* (?P<sign>[-+]?) \s*
    (?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)? | [.,]?\d[\d.,]*)
    (?: (?:[eE] | \s*[x×*]\s*10(?:\^|(?=[-⁻⁰¹²³⁴⁵⁶⁷⁸⁹]))) (?P<power>[-+⁻]?[\d⁰¹²³⁴⁵⁶⁷⁸⁹]+) )?
    (?: \s*(?:±|\+/?-)\s*[\d.,]+ )?
    \s* (?P<unit>(?:[a-zA-Zµμ%°].*)?)""",
    re.X | re.ASCII,
)
# How a number looks where the decimal mark is a point, and where it is a comma.
_NOTATIONS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}


@dataclass(frozen=True)
class Cell:
    """A measurement as it was written, or the `problem` that keeps it from being one."""

    value: float = math.nan
    relation: int = EXACT
    unit: str = ""
    problem: str = ""

    def with_relation(self, text: str) -> "Cell":
        """The cell with what a relation column says of it."""
        relation = RELATIONS.get(text.translate(_PLAIN).strip("'\" ").lower())
        if self.problem or relation == EXACT or _MISSING.fullmatch(text.strip()):
            return self
        if relation is None:
            return Cell(problem=f"{text!r} is not a relation such as <, = or >")
        if self.relation == -relation:
            return Cell(problem="the value and the relation column point opposite ways")
        return replace(self, relation=relation)

    def with_unit(self, text: str) -> "Cell":
        """The cell with what a unit column says of it, unless it has a unit of its own."""
        text = text.strip("'\" ")
        says_nothing = _MISSING.fullmatch(text) or _NO_UNIT.fullmatch(text)
        return self if self.problem or self.unit or says_nothing else replace(self, unit=text)


def read_cells(texts: Sequence[str], places: Sequence[str], *, logarithms: bool) -> list[Cell]:
    """A column's cells. It is read whole, because only the other cells can tell whether `1,200` is 1.2 or 1200."""
    texts = [text.translate(_PLAIN).strip().removeprefix("'") for text in texts]
    matches = [_MEASUREMENT.fullmatch(text) for text in texts]
    readings = [_readings(match["digits"]) if match else {} for match in matches]
    proven = {mark for reading in readings if len(reading) == 1 for mark in reading}

    cells = []
    for text, place, match, reading in zip(texts, places, matches, readings, strict=True):
        if not match or not reading or match["relation"] not in RELATIONS or _RANGE.fullmatch(text):
            cells.append(Cell(problem=_diagnose(text)))
            continue
        digits = _choose(reading, proven, logarithms, f"{text!r} ({place})")
        value = float(f"{match['sign']}{digits}e{(match['power'] or '0').translate(_SUPERSCRIPTS)}")
        cell = Cell(value, RELATIONS[match["relation"]], match["unit"])
        cells.append(cell if math.isfinite(value) else Cell(problem=f"{text!r} is too large"))
    return cells


def _readings(digits: str) -> dict[str, str]:
    """The number in Python's notation, under each decimal mark that could have written it."""
    digits = digits.replace(" ", "").replace("'", "")
    return {
        mark: digits.replace("," if mark == "." else ".", "").replace(mark, ".")
        for mark, notation in _NOTATIONS.items()
        if notation.fullmatch(digits)
    }


def _choose(readings: dict[str, str], proven: set[str], logarithms: bool, where: str) -> str:
    """The right reading, given the decimal marks that the column's unambiguous cells use."""
    smallest, largest = (pick(readings.values(), key=float) for pick in (min, max))
    if smallest == largest or logarithms:
        return smallest
    if len(proven) == 1:
        return readings[next(iter(proven))]
    if not proven and smallest == readings["."]:
        return smallest
    raise MolflowError(
        f"{where} may mean {float(smallest):g} or {largest}, and the other values do not settle it: "
        "write the numbers with a decimal point and no thousands separator"
    )


def _diagnose(text: str) -> str:
    if _MISSING.fullmatch(text):
        return "no value"
    if _RANGE.fullmatch(text):
        return f"{text!r} is a range: give one value, or a bound such as <20"
    if _BARE_LIMIT.fullmatch(text):
        return f"{text!r} does not say what the limit is: write it as a bound, such as <1"
    return f"{text!r} is not a number"
