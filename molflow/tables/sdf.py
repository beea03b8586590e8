"""SD files, V2000 and V3000. Records are split as text, so a molecule that RDKit refuses keeps its row and its tags."""

import re
from collections.abc import Iterator, Sequence

from molflow.errors import MolflowError
from molflow.tables.layout import Wanted
from molflow.tables.names import unique
from molflow.tables.streams import MAX_RECORD, Lines, reading
from molflow.tables.table import Bookmark, Record, Table, check_width

_END = "\nM  END"
_TAG = re.compile(r"^>[ \t]*(?:(?:DT)?\d+ +|\([^)\n]*\) +)*<(.*)>.*\n?", re.MULTILINE)
_SPARE_LINES = re.compile(r"\A\n+(?=(?:.*\n){3}[ \d]{6}.*V[23]000)")  # some writers leave one after $$$$
_LOOKS_LIKE_SDF = re.compile(r"\A(?:[^\r\n]*+(?:\r\n?+|\n)){2,5}[ \d]{6}[^\r\n]*V[23]000 *[\r\n]", re.IGNORECASE)
_SDF_NAME = re.compile(r"\.(sdf?|mol)(\.gz)?\Z", re.IGNORECASE)


def is_sdf(name: str, start: str) -> bool:
    """By content, since a CSV may have molblocks in its cells and an SDF may have any name."""
    has_block = "M  END" in start or "$$$$" in start
    if _SDF_NAME.search(name):
        return has_block or bool(_LOOKS_LIKE_SDF.match(start))
    return bool(_LOOKS_LIKE_SDF.match(start)) and not re.search(r'M  END\s*"', start)


class SdfTable(Table):
    """The columns are the title and every tag. To learn them takes a pass over the file, unless `header` is known."""

    def __init__(self, lines: Lines, wanted: Wanted, header: Sequence[str] | None = None) -> None:
        super().__init__(lines.name)
        self._lines = lines
        self._has_molblocks = wanted.structures is not False and not wanted.column
        if header is None:
            header = self._find_header()
            lines.seek(Bookmark(0))
        self._name_columns(header, [], wanted if wanted.column else Wanted(structures=False))

    def tell(self) -> Bookmark:
        return self._lines.tell()

    def seek(self, bookmark: Bookmark) -> None:
        self._lines.seek(bookmark)

    def _find_header(self) -> list[str]:
        names: dict[str, str] = {}
        for _, _, tags, _ in self._entries():
            names |= tags
            check_width(len(names), self.name)
        return [*unique(["title"], names), *names]

    def _records(self) -> Iterator[Record]:
        """Each record's molblock rides along as one more cell, until `_take_structures` takes it off."""
        for line, molblock, tags, note in self._entries():
            title = molblock.partition("\n")[0]
            yield line, [title, *(tags.get(name, "") for name in self.header[1:]), molblock], note

    def _take_structures(self, rows: list[list[str]]) -> list[str] | None:
        molblocks = [row.pop() for row in rows]
        return molblocks if self._has_molblocks else super()._take_structures(rows)

    def _entries(self) -> Iterator[tuple[int, str, dict[str, str], str]]:
        for line, text, is_closed in self._texts():
            if text.count(_END) > 1:
                raise MolflowError(f"{self.name}: the records after line {line:,} have no $$$$ between them. Add it")
            if not is_closed and (_END not in text or not text.endswith(("\n", _END))):
                raise MolflowError(f"{self.name} is cut off in the record at line {line:,}. Copy or export it again")
            molblock, *fields = _TAG.split(_SPARE_LINES.sub("", text))
            tags: dict[str, str] = {}
            for name, value in zip(fields[::2], fields[1::2], strict=True):
                tags[name] = (f"{tags[name]}\n{value}" if name in tags else value).rstrip("\n")
            is_doubtful = not is_closed and bool(tags)
            yield line, molblock, tags, f"line {line}: no $$$$ ends the last record, so it may be cut off" * is_doubtful

    def _texts(self) -> Iterator[tuple[int, str, bool]]:
        """Each record's first line, its text, and whether `$$$$` closed it."""
        with reading(self.name):
            while True:
                first, taken, size, is_closed = self._lines.number + 1, [], 0, False
                for line in self._lines:
                    if line.startswith("$$$$") and line.rstrip() == "$$$$":
                        is_closed = True
                        break
                    taken.append(line)
                    if (size := size + len(line)) > MAX_RECORD:
                        raise self._lines.too_long(first)
                text = "".join(taken).replace("\r\n", "\n").replace("\r", "\n")
                if not is_closed and not text.strip().strip("\x1a"):
                    return
                yield first, text, is_closed
