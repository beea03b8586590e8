"""What all formats have in common: named columns, and records that come in chunks."""

import logging
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from molflow.console import counted
from molflow.errors import MolflowError, MolflowWarning
from molflow.tables.chunk import Chunk
from molflow.tables.layout import Head, Rows, Wanted, has_content, structure_column
from molflow.tables.names import unique

MAX_COLUMNS = 10_000
_NOTES_SHOWN = 5
_LABELS = (r"name\b", r"(\b|_)id\b", r"\A(title|compound|drug|molecule|code)\Z")

Record = tuple[int, list[str], str]  # its first line, its cells, and a note on its shape

log = logging.getLogger("molflow")


class Bookmark(NamedTuple):
    """A place between two records: the lines or rows before it, and its offset in a text file if that is known."""

    line: int
    offset: int = 0


class Table(ABC):
    """An open table. Its records can be read once, in order.

    Attributes:
        name: What messages call it.
        header: The column names as typed.
        columns: The same, made unique and without padding.
        structure_column: The one of them that holds structures, if any does.
        types: For each column that the file stores as numbers, its position and Arrow's name for its type.
        assumed: What had to be worked out to read it, for the user to check.
    """

    _keeps_empty_rows = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.header: list[str] = []
        self.columns: list[str] = []
        self.structure_column: str | None = None
        self.types: dict[int, str] = {}
        self.assumed: list[str] = []
        self._structure: int | None = None
        self._empty_rows = self._odd_rows = 0
        self._notes: list[str] = []

    @property
    def label_column(self) -> str | None:
        """The column by which a person would know a row: its name, or failing that an ID."""
        others = [name for name in self.columns if name != self.structure_column]
        return next((name for pattern in _LABELS for name in others if re.search(pattern, name.lower())), None)

    @abstractmethod
    def _records(self) -> Iterator[Record]:
        """The records from here on, each with a cell for each column. Nothing is read ahead."""

    @abstractmethod
    def tell(self) -> Bookmark:
        """The place after the last chunk."""

    @abstractmethod
    def seek(self, bookmark: Bookmark) -> None:
        """Go to a place that `tell` gave for the same file."""

    def chunks(self, size: int | None, limit: int | None = None) -> Iterator[Chunk]:
        """The records that have any content, `size` at a time, and no more than `limit` in all."""
        records = islice(self._filled_records(), limit)
        while batch := list(islice(records, size)):
            lines, rows, notes = map(list, zip(*batch, strict=True))
            yield Chunk(self.columns, rows, lines, self._take_structures(rows), notes, self.structure_column)

    def read(self) -> Chunk:
        return next(self.chunks(None))

    def skim(self, size: int) -> Iterator[int]:
        """As `chunks`, but only how many records each would have."""
        records = self._filled_records()
        while count := sum(1 for _ in islice(records, size)):
            yield count

    def report(self) -> None:
        """Tell the user of the rows that were skipped or mended."""
        if self._empty_rows:
            log.info(f"{self.name}: skipped {counted(self._empty_rows, 'empty row')}")
        for note in self._notes:
            warnings.warn(f"{self.name}: {note}", MolflowWarning, stacklevel=2)
        if more := self._odd_rows - len(self._notes):
            warnings.warn(f"{self.name}: and {counted(more, 'more row')} of that kind", MolflowWarning, stacklevel=2)

    def _filled_records(self) -> Iterator[Record]:
        found = False
        for record in self._records():
            _, cells, note = record
            if not (self._keeps_empty_rows or has_content(cells)):
                self._empty_rows += 1
                continue
            if note:
                self._odd_rows += 1
                self._notes = [*self._notes, note][:_NOTES_SHOWN]
            found = True
            yield record
        if not found:
            raise no_rows(self.name)

    def _take_structures(self, rows: list[list[str]]) -> list[str] | None:
        return None if self._structure is None else [row[self._structure] for row in rows]

    def _name_columns(self, header: Sequence[str], body: Rows, wanted: Wanted) -> None:
        check_width(len(header), self.name)
        self.header = list(header)
        self.columns = unique([name.strip() for name in header])
        self._structure = structure_column(self.columns, body, wanted, self.name)
        if self._structure is not None:
            self.structure_column = self.columns[self._structure]

    def _lay_out(self, head: Head) -> None:
        """Take the columns from the top of a file in which a person may have put anything."""
        if not head.body:
            raise no_rows(self.name)
        self._name_columns(head.header, head.body, head.wanted)
        if titles := head.start - (head.header_row is not None):
            self.assumed.append(f"skipped {counted(titles, 'title row')}")
        if head.header_row is None:
            self.assumed.append("no header")
            if self._structure is not None:
                self.columns[self._structure] = self.structure_column = "smiles"
            self.header = self.columns


def no_rows(name: str) -> MolflowError:
    return MolflowError(f"{name} has no rows of data. Check that the export finished")


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise MolflowError(f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer")
