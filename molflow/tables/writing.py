"""Writing a table with its results. The extension picks the format."""

import gzip
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from molflow.errors import MolflowError, MolflowWarning
from molflow.files import atomic, reason
from molflow.tables import formats
from molflow.tables.chunk import Chunk
from molflow.tables.names import unique
from molflow.tables.results import Results, Sink
from molflow.tables.table import Table
from molflow.tables.terminal import terminal_sink

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_SINKS = {
    ".xlsx": formats.xlsx_sink,
    ".parquet": formats.parquet_sink,
    ".sdf": formats.sdf_sink,
    ".jsonl": formats.jsonl_sink,
}


@dataclass(frozen=True)
class Destination:
    """A file, or standard output if `path` is None. `verbatim` leaves cells that look like formulas as they are."""

    path: Path | None = None
    verbatim: bool = False

    def __post_init__(self) -> None:
        if self._extension not in _SEPARATORS | _SINKS or (
            self._is_packed and self._extension in (".xlsx", ".parquet")
        ):
            known = ", ".join(_SEPARATORS | _SINKS)
            raise MolflowError(f"cannot tell what format {self.path} should have: end its name with one of {known}")

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdout.isatty()

    @property
    def _is_packed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gz"

    @property
    def _extension(self) -> str:
        return ".csv" if self.path is None else Path(self.path.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self, table: Table) -> Iterator[Sink]:
        """A function that writes one chunk of the table with its results. A file appears only if all goes well."""
        if self.is_terminal:
            yield terminal_sink(table)
            return
        with ExitStack() as stack:
            file = self._open_file(stack)
            if separator := _SEPARATORS.get(self._extension):
                sink = formats.delimited_sink(file, table, separator, self.verbatim)
            else:
                sink = _SINKS[self._extension](file, table)
            yield _renaming(stack.enter_context(sink), table)

    def _open_file(self, stack: ExitStack) -> Any:
        if self.path is None:
            return stack.enter_context(_standard_output())
        file = stack.enter_context(stack.enter_context(atomic(self.path)).open("wb"))
        return stack.enter_context(gzip.GzipFile("", "wb", 4, file)) if self._is_packed else file


@contextmanager
def _standard_output() -> Iterator[Any]:
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has all that it wants, as `head` does
        raise
    except OSError as error:
        raise MolflowError(f"cannot write to standard output: {reason(error)}") from None


def result_names(names: list[str], columns: list[str]) -> list[str]:
    """Names for the new columns that the input does not have already. The user is told of any change."""
    renamed = unique(names, taken=columns)
    if changes := [f"{old} is written as {new}" for old, new in zip(names, renamed, strict=True) if old != new]:
        message = f"the input's own columns are kept, so molflow's {', '.join(changes)}"
        warnings.warn(message, MolflowWarning, stacklevel=2)
    return renamed


def _renaming(sink: Sink, table: Table) -> Sink:
    names: list[str] = []

    def write(chunk: Chunk, results: Results) -> None:
        if not names:
            names.extend(result_names(list(results), table.columns))
        sink(chunk, dict(zip(names, results.values(), strict=True)))

    return write
