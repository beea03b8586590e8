"""One sink for each output format. Each keeps the user's text as text."""

import csv
import json
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from types import SimpleNamespace
from typing import IO, Any

from molflow.console import counted
from molflow.errors import MolflowError
from molflow.tables.chunk import Chunk
from molflow.tables.names import unique
from molflow.tables.results import Results, Sink, as_texts, as_values
from molflow.tables.table import Table, log
from molflow.tables.typed import from_text

_FORMULA = re.compile(r"\s*+(?:[=@]|[-+](?!(?: ?[\d.,]*\d[.,]?(?:[eE][-+]?\d+)?%?)?\s*\Z))")
_BREAKS_SDF = re.compile(r"^(?=\$\$\$\$|>.*<|M  END|$)", re.MULTILINE)
_EMPTY_MOLBLOCK = "\n\n\n  0  0  0  0  0  0  0  0  0  0999 V2000\nM  END"
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
_ROW_GROUP = 20_000


class Delimiter:
    """Turns rows into CSV or TSV, with an apostrophe before each cell that a spreadsheet would run."""

    def __init__(self, separator: str = ",", verbatim: bool = False) -> None:
        self._guarded = 0
        self._verbatim = verbatim
        self._lines: list[str] = []
        # The csv module quotes a carriage return only if its line ending has one, so that is trimmed afterwards.
        self._writer = csv.writer(SimpleNamespace(write=self._lines.append), delimiter=separator)

    def guard(self, cells: Sequence[str]) -> Sequence[str]:
        if self._verbatim or not any(map(_FORMULA.match, cells)):
            return cells
        self._guarded += sum(1 for cell in cells if _FORMULA.match(cell))
        return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]

    def encode(self, rows: Iterable[Sequence[str]]) -> bytes:
        self._lines.clear()
        self._writer.writerows(rows)
        return "".join([f"{line[:-2]}\n" for line in self._lines]).encode()

    def report(self, advice: str = "") -> None:
        if self._guarded:
            cells = counted(self._guarded, "cell")
            log.info(f"put an apostrophe before {cells} that a spreadsheet would run as a formula{advice}")


@contextmanager
def delimited_sink(file: IO[bytes], table: Table, separator: str, verbatim: bool) -> Iterator[Sink]:
    delimiter, chunks = Delimiter(separator, verbatim), count()

    def write(chunk: Chunk, results: Results) -> None:
        if next(chunks) == 0:
            file.write(delimiter.encode([delimiter.guard([*table.header, *results])]))
        own = map(delimiter.guard, zip(*chunk.rows, strict=True))
        new = [delimiter.guard(column) if isinstance(column, list) else as_texts(column) for column in results.values()]
        file.write(delimiter.encode(zip(*own, *new, strict=True)))

    yield write
    delimiter.report("; --verbatim does not")


@contextmanager
def jsonl_sink(file: IO[bytes], table: Table) -> Iterator[Sink]:
    def write(chunk: Chunk, results: Results) -> None:
        names = [*_field_names(table), *results]
        rows = (dict(zip(names, row, strict=True)) for row in _typed_rows(table, chunk, results))
        file.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())

    yield write


@contextmanager
def parquet_sink(file: IO[bytes], table: Table) -> Iterator[Sink]:
    import pyarrow as pa
    from pyarrow import parquet

    held: list[Any] = []
    writer = None

    def flush() -> None:
        nonlocal writer
        writer = writer or stack.enter_context(parquet.ParquetWriter(file, held[0].schema))
        writer.write_table(pa.concat_tables(held))
        held.clear()

    def write(chunk: Chunk, results: Results) -> None:
        own = [pa.array(cells, table.types.get(i, "string")) for i, cells in enumerate(_typed_columns(table, chunk))]
        held.append(pa.table([*own, *map(as_arrow, results.values())], [*_field_names(table), *results]))
        if sum(map(len, held)) >= _ROW_GROUP:
            flush()

    with ExitStack() as stack:
        yield write
        if held:
            flush()


def as_arrow(column: Any) -> Any:
    """A column of results, with null for NaN."""
    import pyarrow as pa

    return pa.array(column, "string") if isinstance(column, list) else pa.array(column, mask=column != column)


@contextmanager
def xlsx_sink(file: IO[bytes], table: Table) -> Iterator[Sink]:
    import xlsxwriter

    def write(chunk: Chunk, results: Results) -> None:
        header = [] if sheet.dim_rowmax is not None else [[*table.header, *results]]
        for cells in [*header, *_typed_rows(table, chunk, results)]:
            if (row := next(rows)) >= _EXCEL_ROWS:
                raise MolflowError(f"a sheet holds at most {_EXCEL_ROWS:,} rows: write .csv or .parquet")
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell)

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile(dir=folder) as packed:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet, rows = book.add_worksheet("molflow"), count()
        sheet.freeze_panes(1, 0)
        try:
            yield write
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None
        packed.seek(0)
        file.writelines(packed)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if not isinstance(cell, str):
        sheet.write(row, column, cell)
    elif len(cell) > _EXCEL_CHARACTERS:
        raise MolflowError(f"row {row:,} has a cell over Excel's {_EXCEL_CHARACTERS:,} characters: write .csv instead")
    elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
    elif cell:
        sheet.write_string(row, column, cell)


@contextmanager
def sdf_sink(file: IO[bytes], table: Table) -> Iterator[Sink]:
    def write(chunk: Chunk, results: Results) -> None:
        if chunk.structures is None:
            raise MolflowError("this table has no structures to put in an SDF: write .csv, .xlsx or .parquet")
        names = [" ".join(name.splitlines()) for name in (*_field_names(table), *results)]
        new = zip(*map(as_texts, results.values()), strict=True)
        titles = chunk.column(table.label_column) if table.label_column else [""] * len(chunk)
        for structure, title, own, cells in zip(chunk.structures, titles, chunk.rows, new, strict=True):
            fields = list(zip(names, (*own, *cells), strict=True))
            # The title of an SDF's record is in its molblock already.
            file.write(_sdf_record(structure, title, fields[table.structure_column is None :]).encode())

    yield write


def _sdf_record(structure: str, title: str, fields: list[tuple[str, str]]) -> str:
    text = [_molblock(structure, title)]
    for name, value in fields:
        lines = _BREAKS_SDF.sub(" ", re.sub(r"\r\n?", "\n", value)) + "\n" if value else ""
        text.append(f">  <{name}>\n{lines}")
    return "\n".join([*text, "$$$$\n"])


def _molblock(structure: str, title: str) -> str:
    """The user's own molblock, with its coordinates, or else a drawing of the structure."""
    from rdkit import Chem, rdBase

    from molflow.chem.parsing import read_structure

    if re.match(r"(?:.*\n){3}[ \d]{6}(?s:.*)\nM  END\s*\Z", structure) and "$$$$" not in structure:
        return structure.rstrip()
    with rdBase.BlockLogs():
        mol = read_structure(structure).mol
        block = _EMPTY_MOLBLOCK if mol is None else Chem.MolToMolBlock(mol).rstrip()
    first_line = " ".join(title.split())[:80]
    return (first_line and _BREAKS_SDF.sub(" ", first_line)) + block[block.index("\n") :]


def _field_names(table: Table) -> list[str]:
    """For formats that cannot have blank or repeated names."""
    return unique(table.header)


def _typed_columns(table: Table, chunk: Chunk) -> list[Sequence[Any]]:
    return [
        [from_text(cell, table.types[index]) for cell in cells] if index in table.types else cells
        for index, cells in enumerate(zip(*chunk.rows, strict=True))
    ]


def _typed_rows(table: Table, chunk: Chunk, results: Results) -> Iterator[list[Any]]:
    """Neither JSON nor Excel has a number for infinity."""
    for row in zip(*_typed_columns(table, chunk), *map(as_values, results.values()), strict=True):
        yield [str(cell) if isinstance(cell, float) and math.isinf(cell) else cell for cell in row]
