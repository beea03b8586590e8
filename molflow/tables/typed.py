"""Tables whose cells are not text to begin with: data frames and Parquet files."""

import datetime
import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from molflow.errors import MolflowError
from molflow.tables.layout import HEAD_ROWS, Wanted
from molflow.tables.table import Bookmark, Record, Table, check_width

_CELLS_AT_ONCE = 100_000


def as_text(value: Any) -> str:
    """A cell as a spreadsheet would show it: `12`, not `12.0`, and a date without midnight."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return "" if value != value else float.__repr__(value).removesuffix(".0")
        case bytes():
            return value.decode(errors="backslashreplace")
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    chem = sys.modules.get("rdkit.Chem")  # whoever has a molecule has imported it
    return chem.MolToSmiles(value) if chem and isinstance(value, chem.Mol) else str(value)


def from_text(cell: str, kind: str) -> bool | int | float | None:
    """The value behind a cell, in a column that `Table.types` lists."""
    if not cell:
        return None
    return cell == "True" if kind == "bool" else int(cell) if "int" in kind else float(cell)


class RowTable(Table):
    """Records that are found by their number."""

    _position = 0

    def tell(self) -> Bookmark:
        return Bookmark(self._position)

    def seek(self, bookmark: Bookmark) -> None:
        self._position = bookmark.line

    def _records(self) -> Iterator[Record]:
        for cells in self._rows_from(self._position):
            self._position += 1
            yield self._position, cells, ""

    @abstractmethod
    def _rows_from(self, first: int) -> Iterator[list[str]]: ...


class MemoryTable(RowTable):
    """Rows that a caller holds. Empty ones are kept, so that results line up with them."""

    _keeps_empty_rows = True

    def __init__(self, name: str, header: Sequence[str], rows: list[list[str]], wanted: Wanted) -> None:
        super().__init__(name)
        self._cells = rows
        self._name_columns(header, rows[:HEAD_ROWS], wanted)

    @classmethod
    def of_frame(cls, frame: Any, wanted: Wanted) -> "MemoryTable":
        values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        rows = [[as_text(value) for value in row] for row in values]
        return cls("the data frame", [str(name) for name in frame.columns], rows, wanted)

    def _rows_from(self, first: int) -> Iterator[list[str]]:
        return iter(self._cells[first:])


class ParquetTable(RowTable):
    def __init__(self, file: IO[bytes], name: str, wanted: Wanted) -> None:
        from pyarrow import parquet, types

        super().__init__(name)
        with self._reading():
            self._file = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = self._file.schema_arrow
        check_width(len(schema), name)
        head = [row for _, row in zip(range(HEAD_ROWS), self._rows_from(0), strict=False)]
        self._name_columns(schema.names, head, wanted)
        kept = (types.is_integer, types.is_float32, types.is_float64, types.is_boolean)
        self.types = {i: str(kind) for i, kind in enumerate(schema.types) if any(test(kind) for test in kept)}

    def _rows_from(self, first: int) -> Iterator[list[str]]:
        metadata = self._file.metadata
        size = _CELLS_AT_ONCE // max(metadata.num_columns, 10) + 1
        with self._reading():
            for group in range(metadata.num_row_groups):
                if first >= (rows := metadata.row_group(group).num_rows):
                    first -= rows
                    continue
                for batch in self._file.iter_batches(size, [group], use_threads=False):
                    columns = [_texts(column) for column in batch.slice(min(first, len(batch))).columns]
                    first = max(first - len(batch), 0)
                    yield from map(list, zip(*columns, strict=True))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from pyarrow import ArrowException

        try:
            yield
        except (ArrowException, OSError, ValueError, OverflowError, EOFError):
            raise MolflowError(f"{self.name} is a cut-off or damaged Parquet file. Copy or export it again") from None


def _texts(column: Any) -> list[str]:
    if column.type == "float":  # widened to 64 bits, 0.1 would read 0.10000000149
        column = column.cast("string")
    return [as_text(value) for value in column.to_pylist()]
