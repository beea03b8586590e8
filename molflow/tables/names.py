"""Column names: matching what a user types, and making them unique."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from molflow.errors import MolflowError


def fold(name: str) -> str:
    """A name without what people do not notice: letter case, padding, and which µ was typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(columns: Sequence[str], name: str) -> int:
    """Where the column is that a user calls `name`. A number that is no column's name counts from 1."""
    exact = [index for index, column in enumerate(columns) if column == name]
    matches = exact or [index for index, column in enumerate(columns) if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise MolflowError(f"{name!r} could be {listed(columns[index] for index in matches)}: give the exact name")
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return int(name) - 1
    folded = {fold(column): column for column in columns}
    close = difflib.get_close_matches(fold(name), folded, n=1)
    hint = f"Did you mean {folded[close[0]]!r}?" if close else f"The columns are {listed(columns)}"
    raise MolflowError(f"there is no column {name!r}. {hint}")


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def unique(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with `column_3` for a blank one and a suffix such as `_2` on a repeat or on one that is `taken`."""
    used = set(taken)
    reserved = used | set(names)
    result = []
    for position, name in enumerate(names, 1):
        stem = candidate = name if name.strip() else f"column_{position}"
        count = 1
        while candidate in (used if candidate == name else reserved):
            count += 1
            candidate = f"{stem}_{count}"
        used.add(candidate)
        reserved.add(candidate)
        result.append(candidate)
    return result
