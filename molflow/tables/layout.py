"""Where a table's header and its structures are, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile
from statistics import median_high

from molflow.errors import MolflowError
from molflow.tables import looks
from molflow.tables.names import find_column, fold, listed

HEAD_ROWS = 100
_COMMENT = re.compile(r"#+ (?!of )\w")
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Wanted:
    """What the caller knows about the structures.

    Attributes:
        structures: True if there must be some, False if none are looked for, None to take them if they are there.
        column: The user's name or number for their column.
    """

    structures: bool | None = True
    column: str | None = None

    def names_column(self, cell: str, *, beyond_doubt: bool = False) -> bool:
        if self.column and not self.column.isdecimal():
            return fold(cell) == fold(self.column)
        return looks.names_structures(cell) and (not beyond_doubt or looks.is_plain_name(cell))


@dataclass(frozen=True)
class Head:
    """The first rows that have any content, which may start with titles and a header.

    With `header_is_rare`, as in a `.smi` file, only a row that names the structures counts as one.
    """

    rows: Rows
    wanted: Wanted
    header_is_rare: bool = False

    @cached_property
    def structure_counts(self) -> dict[int, int]:
        """How many cells look like structures, in each column where most do once they have begun."""
        counts = {}
        for index in range(max(map(len, self.rows), default=0)):
            cells = list(dropwhile(lambda cell: not looks.is_structure(cell), column_of(self.rows, index)))
            is_expected = self.wanted.column == str(index + 1) or (self.wanted.structures and self.width == 1)
            if cells and (is_expected or looks.are_structures(cells)):
                counts[index] = sum(map(looks.is_structure, cells))
        return counts

    @cached_property
    def header_row(self) -> int | None:
        """The fullest row that says `SMILES`, or else the fullest above the data. Titles are sparser."""
        named = [
            index
            for index, row in enumerate(self.rows[: self._first_structure + 1])
            if any(self.wanted.names_column(cell, beyond_doubt=True) for cell in row)
        ]
        above = [index for index in range(self._first_data) if not self._is_title(self.rows[index])]
        if self.header_is_rare:
            above = [index for index in above[:1] if self._mentions_structures(self.rows[index])]
        return max(named or above, key=lambda index: _filled(self.rows[index]), default=None)

    @property
    def is_named(self) -> bool:
        return any(map(self.wanted.names_column, self.header))

    @cached_property
    def start(self) -> int:
        """The first row of data."""
        if self.header_row is not None:
            return self.header_row + 1
        return sum(1 for _ in takewhile(self._is_title, self.rows[: self._first_data]))

    @property
    def body(self) -> Rows:
        return self.rows[self.start :]

    @cached_property
    def header(self) -> list[str]:
        """The names as typed; blanks if there are none."""
        if self.header_row is None:
            return [""] * self.width
        names = list(self.rows[self.header_row])
        # R writes no name above its row names.
        is_shifted = len(names) + 1 == self.width and any(
            self.wanted.names_column(name) and index not in self.structure_counts and index + 1 in self.structure_counts
            for index, name in enumerate(names)
        )
        return ["", *names] if is_shifted and all(looks.is_number(row[0]) for row in self.body) else names

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row. In a tie, the later rows decide: titles come first."""
        return max(Counter(map(len, reversed(self.rows))).items(), key=lambda item: item[1], default=(0, 0))[0]

    @cached_property
    def _first_structure(self) -> int:
        return next((index for index, row in enumerate(self.rows) if self._has_structure(row)), len(self.rows))

    @cached_property
    def _first_data(self) -> int:
        later = self.rows[max(1, min(self._first_structure, len(self.rows) // 2)) :]
        numeric = [index for index in range(self.width) if _are_numbers(column_of(later, index))]
        for position, row in enumerate(self.rows):
            numbers = [row[index] for index in numeric if index < len(row)]
            structures = [row[index] for index in self.structure_counts if index < len(row)]
            if self._has_structure(row) or any(map(looks.is_attempt, structures)):
                return position
            if self._is_title(row) or len(row) < self.width:
                continue
            if (structures and all(map(looks.is_missing, structures))) or _are_numbers(numbers, share=1):
                return position
        return min(len(self.rows), 5)

    def _has_structure(self, row: Sequence[str]) -> bool:
        return any(looks.is_structure(row[index]) for index in self.structure_counts if index < len(row))

    def _mentions_structures(self, row: Sequence[str]) -> bool:
        return any(self.wanted.names_column(cell) or looks.is_plain_name(cell) for cell in row)

    @cached_property
    def _usually_filled(self) -> int:
        return median_high(map(_filled, self.rows))

    def _is_title(self, row: Sequence[str]) -> bool:
        is_lone = _filled(row) == 1 and bool(row[0].strip()) and self._usually_filled > 1
        return bool(_COMMENT.match(" ".join(row[:2]))) or is_lone or 2 * _filled(row) < self._usually_filled


def structure_column(columns: Sequence[str], body: Rows, wanted: Wanted, source: str) -> int | None:
    """Which column holds the structures, by name and content."""
    if wanted.structures is False:
        return None
    if wanted.column:
        return find_column(columns, wanted.column)
    cells = {index: column_of(body, index) for index in range(len(columns))}
    named = [index for index, name in enumerate(columns) if looks.names_structures(name)]
    found = [
        index
        for index in cells
        if looks.are_structures(cells[index]) or (index in named and any(map(looks.is_structure, cells[index])))
    ]
    # molflow's own output, and an InChI beside a SMILES, only repeat the structure.
    found = [index for index in found if not columns[index].startswith("smiles_used")] or found
    found = [index for index in found if not any(map(looks.is_inchi, cells[index]))] or found
    if any(looks.is_plain_name(columns[index]) for index in found):
        found = [index for index in found if index in named or looks.is_plain_name(columns[index])]
    found = found or [index for index in named if not _are_numbers(cells[index])]
    if not found and wanted.structures and len(columns) == 1 and any(map(looks.is_structure, cells[0])):
        found = [0]
    if len(found) > 1:
        names = listed(columns[index] for index in found)
        raise MolflowError(f"{source}: several columns could hold the structures: {names}. Choose with --smiles-column")
    if not found and wanted.structures:
        raise MolflowError(
            f"{source}: no column holds SMILES or InChI. The columns are {listed(columns)}. "
            "If one of them does, name it with --smiles-column"
        )
    return found[0] if found else None


def column_of(rows: Rows, index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row)]


def has_content(cells: Sequence[str]) -> bool:
    # Ctrl-Z ends a file from DOS, and a byte-order mark is left where files were joined.
    return bool("".join(cells).strip().strip("\x1a\ufeff"))


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _are_numbers(cells: Sequence[str], share: float = 0.8) -> bool:
    present = [cell for cell in cells if not looks.is_missing(cell)]
    return bool(present) and sum(map(looks.is_number, present)) >= share * len(present)
