"""What a column's name says of its values, and which other columns qualify them."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from molflow.errors import MolflowWarning
from molflow.units import CONCENTRATION, LOGARITHM, Unit, log_kind, plain_spelling

_START, _END = r"(?<![a-z])", r"(?![a-z])"
_POTENCY = r"(?:[iealcx]c|gi)_?\d\d|k[id]|mic"
_LOG_S = re.compile(rf"(?:log(?:_?10)?|lg|ln)[\s_(]*s[0w]?{_END}|{_START}(?-i:pS)0?{_END}", re.I)
# Which property a name speaks of. The first that fits wins.
_PROPERTIES = {
    "another": re.compile(rf"log[\s_]*[pd]{_END}|{_START}pka{_END}", re.I),
    "solubility": re.compile(rf"solub|{_START}(?:log|kin|aq|k)?sol{_END}|{_LOG_S.pattern}", re.I),
    "potency": re.compile(rf"{_START}(?:p|log)?(?:{_POTENCY}){_END}|pchembl", re.I),
    "concentration": re.compile(rf"{_START}conc(?:entration)?{_END}", re.I),
}
_NEGATED = re.compile(rf"{_START}p(?:{_POTENCY}|chembl|(?-i:S)0?){_END}", re.I)
# A hyphen is a minus only at the start of a word; `lg` and `ln` are also the start of other words.
_LOG = re.compile(rf"{_START}(?!(?<=[^\s_(\[])-){LOGARITHM.pattern}(?:(?<=og)(?!g|in|ic)|(?=s?{_END}))", re.I)
# Not part of a longer unit (`ng/mL*h`), nor of a condition (`at 10 uM`).
_UNIT = re.compile(
    rf"{_START}(?:{CONCENTRATION.pattern})(?![a-z\d]|\s*[/*·.×]\s*[a-z]|[\s_](?:h|min){_END})", re.I | re.X
)
_CONDITION = re.compile(r"(?<![a-z\d.])(?<!ph[\s_])\d[\d.]*[\s_]*$", re.I)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_OTHER_UNIT = re.compile(
    r"(?!.*\d\s*[%°]).*[/%°].*|pp[mb]|[kMG]?(?:Pa|W|J|Da|eV|cal)|[numck]?[gms]|K|h|min|hours|days|years"
)
_QUALIFIERS = {
    "unit": ("unit", "units", "uom"),
    "relation": ("relation", "qualifier", "operator", "modifier", "mod", "prefix", "censor", "censored"),
    "type": ("type",),
}


@dataclass(frozen=True)
class Heading:
    """
    Attributes:
        name: The text without its unit, fit to start a column name.
        about: `solubility`, `potency`, `concentration`, `another` property that is no concentration, or None.
        log: The logarithm that it names, as in `Unit.log`.
        units: The concentrations that it spells out.
        other_unit: A unit in brackets that is no concentration.
    """

    text: str
    name: str
    about: str | None
    log: str | None
    units: tuple[Unit, ...]
    other_unit: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        plain = plain_spelling(text).strip()
        about = next((name for name, pattern in _PROPERTIES.items() if pattern.search(plain)), None)
        log = "-log" if _NEGATED.search(plain) else (log_kind(match) if (match := _LOG.search(plain)) else None)
        log = log or ("log" if _LOG_S.search(plain) or re.search("(?i:log)[PD]", plain) else None)  # as in cLogP

        found = [match for match in _UNIT.finditer(plain) if _is_unit(match, about)]
        units = tuple(dict.fromkeys(Unit.parse(match[0]).with_log(log) for match in found))
        bracketed = [part.strip() for inside in _BRACKETS.findall(plain) for part in re.split("[,;]", inside)]
        other_unit = next((part for part in reversed(bracketed) if _OTHER_UNIT.fullmatch(part)), None)

        name = re.sub(r"(?i)^(log(?:10)?)\s*\((\w+)\)", r"\1\2", plain[: found[0].start()] if found else plain)
        name = re.sub(r"(?i)[\s_]in[\s_]*$", "", re.split(r"[(\[]", name)[0])
        name = re.sub(r"[^\w.]+", "_", re.sub("^-", "minus_", name)).strip("_.")
        return cls(text, name or "y", about, log, units, None if units else other_unit)

    @property
    def usual_unit(self) -> Unit | None:
        """What the name means by convention: logS and pIC50 are logarithms of mol/L."""
        is_conventional = _LOG_S.search(self.text) or _NEGATED.search(self.text)
        return Unit("M", 0, log=self.log) if is_conventional and not self.other_unit else None

    @property
    def is_measurement(self) -> bool:
        return bool(self.about or self.log or self.units) or "value" in _words(self.text)


def _is_unit(match: re.Match[str], about: str | None) -> bool:
    before = match.string[: match.start()]
    if _CONDITION.search(before) or (before.rstrip().endswith(("/", "*", "·")) and not about):
        return False
    if not match["molar"]:
        return True
    # Lengths look alike (`nm`, `mm`), so case counts unless the name says that it is a concentration.
    if match["prefix"]:
        return about not in (None, "another") or (match["molar"] == "M" and match["prefix"].islower())
    return match["molar"] == "M" and (about not in (None, "another") or before.endswith(("(", "[")))


def find_qualifier(columns: Sequence[str], column: str, kind: str) -> str | None:
    """The column that gives the `unit`, `relation` or `type` of each value in `column`.

    One named after it wins (`Standard Units` for `Standard Value`). One with a bare name (`Units`) may belong to
    another column of measurements, so it goes to the nearest, and the choice is made known.
    """
    stems = [_words(column), _words(Heading.parse(column).name), [word for word in _words(column) if word != "value"]]
    owners = {other: _qualified(other, kind) for other in columns if other != column}
    if named := [other for other, owner in owners.items() if owner and owner in stems]:
        return named[0]
    bare = next((other for other, owner in owners.items() if owner == []), None)
    if bare is None or kind == "type":
        return None

    def distance(other: str) -> int:
        return abs(columns.index(other) - columns.index(bare))

    rivals = [other for other, owner in owners.items() if owner is None and Heading.parse(other).is_measurement]
    owner = min([column, *rivals], key=distance)
    if rivals:
        message = f"column {bare!r} is taken to describe {owner!r}; if that is wrong, name it after its own column"
        warnings.warn(f"{message}, as in '{column} {kind}'", MolflowWarning, stacklevel=2)
    return bare if owner == column else None


def _qualified(column: str, kind: str) -> list[str] | None:
    """For a qualifying column such as `IC50 units`, the rest of its name."""
    words = _words(column)
    rest = [word for word in words if word not in _QUALIFIERS[kind]]
    return rest if len(rest) < len(words) else None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", " ", plain_spelling(text)).lower())
