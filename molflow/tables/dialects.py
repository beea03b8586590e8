"""The ways in which lines of text divide into cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from molflow.errors import MolflowError
from molflow.tables.streams import MAX_RECORD, Lines
from molflow.tables.table import Record

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))

_QUOTED = r'"((?:[^"]|"")*+)"'
_WORD = r"\S+(?: +\|[^|]*\|(?!\S))?"  # a CXSMILES has a space before its extension
_SPACED_CELL = re.compile(rf"{_QUOTED}(?!\S)|({_WORD})")
# RDKit would read "NO DATA" as hydroxylamine.
_SMILES_AND_NAME = re.compile(rf"(\t?)\s*((?i:no (?:data|structure))\b|{_WORD}|)\s*(.*)", re.DOTALL)
_COMMENTED_HEADER = re.compile(r"\A# *(?=smiles\b)", re.IGNORECASE)


class Dialect(Protocol):
    @property
    def separator(self) -> str: ...

    def records(self, lines: Lines) -> Iterator[Record]: ...


@dataclass(frozen=True)
class Delimited:
    """CSV and its kin. With `padded`, spaces after a separator are no part of the next cell."""

    separator: str
    padded: bool = False

    def records(self, lines: Lines) -> Iterator[Record]:
        searched = 0  # how far the last vain search for a closing quote went; no line is searched twice
        for line in lines:
            number = lines.number
            if '"' not in line and not self.padded:
                yield number, line.rstrip("\r\n").split(self.separator), ""
                continue
            more: list[str] = []
            feed = _continued(line, lines, more) if number >= searched else [line]
            try:
                cells = next(csv.reader(feed, delimiter=self.separator, skipinitialspace=self.padded, strict=True))
            except csv.Error as error:
                # A stray quote must not swallow the rows after it.
                searched = max(searched, lines.number)
                lines.put_back(more)
                is_open = bool(more) or "end of data" in str(error)
                if is_open and not line.endswith(("\r", "\n")):
                    message = f"{lines.name} is cut off inside quotes at line {number:,}. Copy or export it again"
                    raise MolflowError(message) from None
                yield number, self._split_around_quotes(line), f"line {number} has a quote that is not closed" * is_open
                continue
            like_rows = bool(more) and all(text.count(self.separator) == len(cells) - 1 > 0 for text in (line, *more))
            yield (
                number,
                cells,
                f"quotes join lines {number} to {lines.number}, which look like rows" if like_rows else "",
            )

    def _split_around_quotes(self, line: str) -> list[str]:
        """Cells that are properly quoted lose their quotes, and the others keep them."""
        separator = re.escape(self.separator)
        cell = rf"(?:{_QUOTED} *?|([^{separator}]*)){separator}"
        return _cells(re.findall(cell, line.rstrip("\r\n") + self.separator))


@dataclass(frozen=True)
class Spaced:
    """Cells between runs of spaces or tabs."""

    separator: str = " "

    def records(self, lines: Lines) -> Iterator[Record]:
        for line in lines:
            yield lines.number, _cells(_SPACED_CELL.findall(_COMMENTED_HEADER.sub("", line))), ""


@dataclass(frozen=True)
class SmilesAndName:
    """A `.smi` file: the name is the whole rest of the line."""

    separator: str = " "

    def records(self, lines: Lines) -> Iterator[Record]:
        for line in lines:
            [(tab, smiles, name), *_] = _SMILES_AND_NAME.findall(_COMMENTED_HEADER.sub("", line.rstrip("\r\n")))
            yield lines.number, ["", line.strip()] if tab and not name else [smiles, name], ""


def _continued(line: str, lines: Lines, taken: list[str]) -> Iterator[str]:
    """The line, and then as many more as one record may have. Those are noted in `taken`."""
    yield line
    size = len(line)
    while size <= MAX_RECORD and (line := next(lines, "")):
        taken.append(line)
        size += len(line)
        yield line


def _cells(matches: list[tuple[str, str]]) -> list[str]:
    return [bare or quoted.replace('""', '"') for quoted, bare in matches]
