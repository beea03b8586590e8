"""Opening whatever a user gives. The format is told by content, since names often lie."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from molflow.errors import MolflowError
from molflow.tables import looks
from molflow.tables.chunk import Chunk
from molflow.tables.layout import Wanted
from molflow.tables.sdf import SdfTable, is_sdf
from molflow.tables.streams import Stream
from molflow.tables.table import Bookmark, Table, log
from molflow.tables.text import TextTable
from molflow.tables.typed import MemoryTable, ParquetTable

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_ARCHIVES = re.compile(rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar", re.DOTALL)
_OTHER_TEXT = re.compile(r'\s*(\[\s*)?(\{\s*"|<!doctype|<html|<\?xml|%PDF)', re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,8}\Z")


@contextmanager
def open_table(
    source: str | Path, *, smiles_column: str | None = None, structures: bool | None = True
) -> Iterator[Table]:
    """Open a file, or `-` for standard input, and tell the user what was assumed and what was skipped.

    With `structures=None`, a table without a structure column is no error.
    """
    with ExitStack() as stack:
        table = _open(Stream(source, stack), Wanted(structures, smiles_column))
        taken = [f"structures from column {table.structure_column!r}"] if table.structure_column else []
        if table.assumed or taken:
            log.info(f"{table.name}: {', '.join(table.assumed + taken)}")
        yield table
        table.report()


@contextmanager
def reopen_table(
    path: str | Path, bookmark: Bookmark, header: Sequence[str], smiles_column: str | None, structures: bool
) -> Iterator[Table]:
    """Go straight to a place in a file that was opened before. The user has already been told about it."""
    with ExitStack() as stack:
        table = _open(Stream(path, stack), Wanted(structures, smiles_column), header)
        table.seek(bookmark)
        yield table


def open_arguments(
    arguments: Sequence[str], *, smiles_column: str | None = None, structures: bool | None = True
) -> AbstractContextManager[Table]:
    """Open the arguments of a command: one file, `-`, or any number of SMILES."""
    files = [text for text in arguments if _is_file_name(text)]
    if files and len(arguments) > 1:
        raise MolflowError(f"give one file or some SMILES, not {files[0]} and more. `molflow screen` takes many files")
    if files:
        return open_table(files[0], smiles_column=smiles_column, structures=structures)
    if len(arguments) == 1 and not looks.is_attempt(arguments[0]) and re.fullmatch(r"[\w./\\~:-]*", arguments[0]):
        raise MolflowError(f"{arguments[0][:80]!r} is neither a file nor a SMILES")
    rows = [[text.encode(errors="replace").decode()] for text in arguments]
    return nullcontext(MemoryTable("the arguments", ["smiles"], rows, Wanted(column="smiles")))


def as_chunk(source: Any, *, smiles_column: str | None = None, structures: bool | None = True) -> Chunk:
    """All the rows of a file or of a pandas data frame."""
    if isinstance(source, str | os.PathLike):
        with open_table(os.fspath(source), smiles_column=smiles_column, structures=structures) as table:
            return table.read()
    if not hasattr(source, "columns") or not hasattr(source, "notna"):
        raise MolflowError(f"give the path of a file or a pandas DataFrame, not a {type(source).__name__}")
    return MemoryTable.of_frame(source, Wanted(structures, smiles_column)).read()


def _is_file_name(text: str) -> bool:
    is_named_like_one = bool(_EXTENSION.search(text)) and not looks.is_attempt(text)
    return text == "-" or is_named_like_one or os.path.exists(text)  # noqa: PTH110 (Path raises on a long SMILES)


def _open(stream: Stream, wanted: Wanted, header: Sequence[str] | None = None) -> Table:
    if not stream.start:
        raise MolflowError(f"{stream.name} is empty. Check that the export finished")
    if stream.start.startswith(b"PAR1\x15"):
        return ParquetTable(stream.rewindable(), stream.name, wanted)
    if stream.start.startswith(_WORKBOOKS):
        from molflow.tables.workbook import WorkbookTable

        return WorkbookTable(stream.rewindable(), stream.name, wanted)
    if _OTHER_ARCHIVES.match(stream.start):
        raise MolflowError(f"{stream.name} is an archive, and only gzip is read. Unpack it, or pipe it in as `-`")
    if _OTHER_TEXT.match(start := stream.text_start()):
        raise MolflowError(f"{stream.name} holds JSON, HTML, XML or PDF, not a table. Export it as CSV, SDF or xlsx")
    table: Table
    if is_sdf(stream.name, start):
        stream.rewindable()
        table = SdfTable(stream.lines(), wanted, header)
    else:
        table = TextTable(stream.lines(), wanted)
    if "\ufffd" in start[:-1] and stream.encoding == "utf-8":
        table.assumed.insert(0, "read as Windows-1252")
    return table
