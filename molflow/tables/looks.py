"""What a cell looks like. These tests only find the layout of a table, so they are quick and need no RDKit."""

import re
from collections import Counter
from collections.abc import Sequence

_BRACKET_ATOM = r"\[\d*[A-Za-z*][^\[\]\s]*\]"
_ATOM = re.compile(rf"{_BRACKET_ATOM}|Cl|Br|[BCNOPSFIbcnops*]")
_TOKENS = re.compile(rf"((?:{_ATOM.pattern})(?:{_ATOM.pattern}|[-\d%()=#$:/\\.<>])*+)(?: +\|[^|]*\|)?")
_NO_WORD = re.compile(r"CC|[(=#\[\d]")
_NUMBER = re.compile(r"[<>≤≥~]?=? ?[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_MISSING = re.compile(r"(?i)|#?n/?a|n\.?d\.?|nan|none|null|no data|[-?.]")

_NAMES_STRUCTURES = re.compile(r"[^,;|\t]*smiles?[^,;|\t]*|[^,;|\t]*inchi(?![ _-]?key)[^,;|\t]*|smi|mol_?(file|block)")
_PLAIN_NAME = re.compile(r"(canonical|isomeric|cx)?smiles?(string)?|smi|structure|mol(ecule|file|block)?")


def is_structure(cell: str) -> bool:
    """Whether the cell is an InChI, a molblock, or a SMILES by its spelling. `NSC1001` and `no` are not."""
    if is_inchi(cell) or "M  END" in cell:
        return True
    if not (match := _TOKENS.fullmatch(cell.strip())):
        return False
    bare = re.sub(_BRACKET_ATOM, "*", match[1])
    rings = Counter(re.findall(r"%\d\d|\d", bare))
    closes_on_itself = re.search(r"(\d)\d?\d?\1", re.sub(r"%\d\d", "", bare)) and len(_ATOM.findall(bare)) < 5
    return (
        bare.count("(") == bare.count(")")
        and not any(uses % 2 for uses in rings.values())
        and not closes_on_itself
        and bool(rings or not re.search("[bcnops]", bare))
    )


def is_attempt(cell: str) -> bool:
    """Whether the cell was meant as a structure, though it may have a slip in it."""
    return is_structure(cell) or bool(_TOKENS.fullmatch(cell.strip()) and _NO_WORD.search(cell))


def are_structures(cells: Sequence[str]) -> bool:
    """Whether a column holds structures, whatever its name. Codes such as `F`, `NO` and `CNS` do not count."""
    present = [cell for cell in cells if not is_missing(cell)]
    found = [cell for cell in present if is_structure(cell)]
    return 2 * len(found) >= len(present) and any(map(_NO_WORD.search, found))


def is_inchi(cell: str) -> bool:
    return cell.lstrip().startswith("InChI=")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def names_structures(name: str) -> bool:
    """Whether a header promises structures, as `Parent SMILES` does and `InChIKey` does not."""
    return len(name.strip()) <= 40 and bool(_NAMES_STRUCTURES.fullmatch(name.strip().casefold()))


def is_plain_name(name: str) -> bool:
    """Whether a header says "the structure", and not which of several."""
    return bool(_PLAIN_NAME.fullmatch(re.sub("[^a-z]", "", name.casefold())))
