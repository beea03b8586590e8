"""From a path or standard input to bytes, and from bytes to numbered lines."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

from molflow.errors import MolflowError
from molflow.files import reason
from molflow.tables.table import Bookmark

MAX_RECORD = 1_000_000  # characters in one line, or in the lines of one record
_SNIFFED = 65_536

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NEVER_IN_TEXT = re.compile("[\x00-\x06\x0e-\x19]")


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A stream cannot be read twice, so the second encoding is tried byte by byte, where UTF-8 fails.
codecs.register_error("molflow-cp1252", _as_cp1252)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blame the file for what goes wrong while it is read."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
        raise MolflowError(f"{name} is cut off or damaged. Copy or export it again") from None
    except OSError as error:
        raise MolflowError(f"cannot read {name}: {reason(error)}") from None


class Stream:
    """The bytes of a file or of standard input, unpacked if they are gzipped. `start` holds the first of them."""

    def __init__(self, source: str | Path, stack: ExitStack) -> None:
        self.name = "standard input" if source == "-" else str(source)
        self._stack = stack
        with reading(self.name):
            self.file: Any = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
            self._is_file = source != "-" and self.file.seekable()
            self._look_ahead()
            if self.start.startswith(b"\x1f\x8b"):
                self.file = stack.enter_context(gzip.GzipFile(fileobj=self.file))
                self._look_ahead()

    def _look_ahead(self) -> None:
        self.start: bytes = self.file.read(_SNIFFED)
        if self._is_file:
            self.file.seek(0)
        else:
            self.file = io.BufferedReader(_Replay(self.start, self.file))

    def rewindable(self) -> IO[bytes]:
        """For formats that are not read in one pass. A pipe is copied to a temporary file."""
        if not self._is_file:
            copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            with reading(self.name):
                shutil.copyfileobj(self.file, copy)
            copy.seek(0)
            self.file, self._is_file = copy, True
        return self.file

    @property
    def encoding(self) -> str:
        for mark, encoding in _MARKS.items():
            if self.start.startswith(mark):
                return encoding
        for pair, encoding in ((rb"[^\0]\0", "utf-16-le"), (rb"\0[^\0]", "utf-16-be")):
            if re.match(b"(?:%s){4}" % pair, self.start):
                return encoding
        return "utf-8"

    def text_start(self) -> str:
        """The first bytes as text. A binary file is refused."""
        text = self.start.decode(self.encoding, "replace")
        if len(_NEVER_IN_TEXT.findall(text)) > 2 + len(text) // 25:
            raise MolflowError(f"{self.name} is a binary file. molflow reads CSV, TSV, SMILES, SDF, xlsx and Parquet")
        return text

    def lines(self) -> "Lines":
        errors = "molflow-cp1252" if self.encoding.startswith("utf-8") else "strict"
        text = io.TextIOWrapper(self.file, self.encoding, errors, newline="")
        self._stack.callback(text.detach)
        return Lines(text, self.name)


class _Replay(io.RawIOBase):
    """A pipe, with the bytes that were already taken from it put back."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or io.BytesIO(self._rest.read(len(buffer))).readinto(buffer)


class Lines:
    """Lines with their own endings, none over the limit. `number` is that of the last one taken."""

    def __init__(self, text: IO[str], name: str) -> None:
        self.name = name
        self.number = 0
        self._text = text
        self._returned: deque[str] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else self._text.readline(MAX_RECORD + 1)
        if not line:
            raise StopIteration
        self.number += 1
        if len(line) > MAX_RECORD:
            raise self.too_long(self.number)
        return line

    def too_long(self, line: int) -> MolflowError:
        limit = f"the limit of {MAX_RECORD:,} characters"
        return MolflowError(f"{self.name}: the record at line {line:,} is longer than {limit}. Remove or shorten it")

    def put_back(self, lines: Sequence[str]) -> None:
        self._returned.extendleft(reversed(lines))
        self.number -= len(lines)

    def tell(self) -> Bookmark:
        return Bookmark(self.number, 0 if self._returned else self._text.tell())

    def seek(self, bookmark: Bookmark) -> None:
        with reading(self.name):
            self._returned.clear()
            self._text.seek(bookmark.offset)
            self.number = bookmark.line if bookmark.offset else 0
            deque(islice(self, bookmark.line - self.number), maxlen=0)
