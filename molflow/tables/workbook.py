"""Excel workbooks. A sheet is read whole, so its size is checked first."""

import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from molflow.errors import MolflowError, MolflowWarning
from molflow.tables.layout import HEAD_ROWS, Head, Wanted, has_content
from molflow.tables.names import listed
from molflow.tables.table import check_width, no_rows
from molflow.tables.typed import RowTable, as_text

MAX_UNPACKED = 300_000_000  # bytes
MAX_CELLS = 20_000_000  # in the rectangle from A1 to a sheet's last cell

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*+(?<!/)>""")


class WorkbookTable(RowTable):
    """The first visible sheet that has structures, or else the first that has anything."""

    def __init__(self, file: IO[bytes], name: str, wanted: Wanted) -> None:
        super().__init__(name)
        try:
            if zipfile.is_zipfile(file):
                _check_size(file, name)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            tops = {sheet: top for sheet in _visible_sheets(book) if (top := _top(book.get_sheet_by_name(sheet)))}
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
            raise MolflowError(f"{name} is cut off, damaged, locked or no workbook. Save it again as xlsx") from None
        if not tops:
            raise no_rows(name)
        heads = {sheet: Head(list(top.values()), wanted) for sheet, top in tops.items()}
        named = [sheet for sheet, head in heads.items() if head.is_named]
        filled = [sheet for sheet, head in heads.items() if head.structure_counts]
        chosen, *others = [sheet for sheet in filled if sheet in named or not wanted.column] or filled or named or heads
        if others and filled:
            message = f"{name}: only sheet {chosen!r} is read. To read {listed(others)}, save each as a file of its own"
            warnings.warn(message, MolflowWarning, stacklevel=2)
        self.assumed.append(f"sheet {chosen!r}")
        self._sheet = book.get_sheet_by_name(chosen)
        self._lay_out(heads[chosen])
        self._position = [0, *tops[chosen]][heads[chosen].start]
        self.types = _number_types(islice(self._sheet.iter_rows(), self._position, None))

    def _rows_from(self, first: int) -> Iterator[list[str]]:
        return ([as_text(value) for value in row] for row in islice(self._sheet.iter_rows(), first, None))


def _visible_sheets(book: Any) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


def _top(sheet: Any) -> dict[int, list[str]]:
    """The first rows that have content, by their numbers."""
    rows = enumerate(([as_text(value) for value in row] for row in sheet.iter_rows()), 1) if sheet.height else ()
    return dict(islice(((number, cells) for number, cells in rows if has_content(cells)), HEAD_ROWS))


def _number_types(rows: Iterator[list[Any]]) -> dict[int, str]:
    found: dict[int, set[str]] = defaultdict(set)
    for row in rows:
        for index, value in enumerate(row):
            if type(value) in (int, float):
                found[index].add("int64" if value % 1 == 0 and abs(value) < 1e15 else "double")
            elif value != "":
                found[index].add("string")
    return {index: min(kinds) for index, kinds in found.items() if "string" not in kinds}


def _check_size(file: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(file) as archive:
        if not any(member.startswith("xl/") for member in archive.namelist()):
            raise MolflowError(f"{name} is a zip archive, but no Excel workbook. Unpack it, or save it as xlsx or CSV")
        members = [member for member in archive.infolist() if "/media/" not in member.filename]
        if sum(member.file_size for member in members) > MAX_UNPACKED:
            raise MolflowError(f"{name} unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB. Save it as CSV")
        for member in members:
            with archive.open(member) as part:
                rows, columns = _extent(part)
            check_width(columns, name)
            if rows * columns > MAX_CELLS:
                raise MolflowError(
                    f"{name} has a sheet of {rows:,} rows by {columns:,} columns, and the limit is {MAX_CELLS:,} cells."
                    " Delete any stray cells far from the table, or save it as CSV"
                )


def _extent(part: IO[bytes]) -> tuple[int, int]:
    """The last row and column that hold a value. One stray cell can make a tiny file fill the memory."""
    rows, letters, block = 0, {b""}, b""
    while more := part.read(1 << 20):
        block = block[-200:] + more
        if cells := _FILLED_CELL.findall(block):
            letters.update(column for column, _ in cells)
            rows = max(rows, *(int(row) for _, row in cells))
    last = max(letters, key=lambda column: (len(column), column))
    return rows, sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(last)))
