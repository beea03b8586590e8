"""CSV, TSV, `.smi` and other text. The right dialect is the one under which a column reads as structures."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from molflow.console import counted
from molflow.errors import MolflowError
from molflow.tables import looks
from molflow.tables.dialects import Delimited, Dialect, SmilesAndName, Spaced
from molflow.tables.layout import HEAD_ROWS, Head, Wanted, has_content
from molflow.tables.streams import MAX_RECORD, Lines, reading
from molflow.tables.table import MAX_COLUMNS, Bookmark, Record, Table, check_width

_SEPARATORS = "\t;,|"  # in order of preference: a semicolon file may be full of decimal commas
_NO_SEPARATOR = "\x1f"
_HOLDS_SEPARATORS = re.compile(r'InChI=[^\s"]+|(?<=\S) \|[^\s|]+\|')  # an InChI, or the extension of a CXSMILES
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[;,\t ]*\s*', re.IGNORECASE)
_SMILES_FILE = re.compile(r"\.(smi|smiles|cxsmi|cxsmiles|ism|can)(\.gz)?\Z", re.IGNORECASE)


class TextTable(Table):
    def __init__(self, lines: Lines, wanted: Wanted) -> None:
        super().__init__(lines.name)
        self._lines = lines
        with reading(self.name):
            separator = _declared_separator(lines)
            top = _top(lines)
        dialects = [Delimited(separator)] if separator else _dialects(top)
        is_smi = bool(_SMILES_FILE.search(self.name))
        trial = max((_Trial.run(dialect, top, wanted, is_smi) for dialect in dialects), key=_Trial.merit)
        check_width(trial.widest, self.name)
        self._dialect = trial.dialect
        self._lay_out(trial.head)
        if isinstance(self._dialect, SmilesAndName) and self.header[1] in ("", "column_2"):
            self.header[1] = self.columns[1] = "name"
        self._named = max((index + 1 for index, name in enumerate(self.header) if name.strip()), default=0)
        lines.put_back(top[trial.lines_above_data :])

    def tell(self) -> Bookmark:
        return self._lines.tell()

    def seek(self, bookmark: Bookmark) -> None:
        self._lines.seek(bookmark)

    def _records(self) -> Iterator[Record]:
        width = len(self.header)
        with reading(self.name):
            for record in self._dialect.records(self._lines):
                yield record if len(record[1]) == width else self._mend(*record)

    def _mend(self, line: int, cells: list[str], note: str) -> Record:
        """Give a ragged row the header's width, and lose none of its text."""
        width, here = len(self.header), self._structure
        ragged = f"line {line} has {counted(len(cells), 'cell')}, not {width}"
        if len(cells) < width:
            return line, cells + [""] * (width - len(cells)), note or ragged * (len(cells) < self._named)

        def join(column: int, extra: int) -> str:
            cells[column : column + extra + 1] = [self._dialect.separator.join(cells[column : column + extra + 1])]
            return f"{ragged}: the extra text is kept in {self.columns[column]!r}"

        if here is not None and (looks.is_inchi(cells[here]) or cells[here].count("|") == 1):
            note = join(here, len(cells) - width)
        elif here and (shift := _shift(cells[here : here + len(cells) - width + 1])):
            note = join(here - 1, shift)
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) > width and here == width - 1:
            note = f"{ragged}: after the structure comes {self._dialect.separator.join(cells[width:])!r}"
        elif len(cells) > width:
            note = join(width - 1, len(cells) - width)
        return line, cells[:width], note


def _shift(cells: list[str]) -> int:
    """How far a name such as N,N-dimethylaniline has pushed the structure to the right."""
    clear = (shift for shift, cell in enumerate(cells) if looks.are_structures([cell]))
    return next(clear, len(cells) - 1 if looks.is_structure(cells[-1]) and not looks.is_structure(cells[0]) else 0)


@dataclass(frozen=True)
class _Trial:
    """The top of a file, read in one dialect."""

    dialect: Dialect
    head: Head
    first_lines: list[int]
    widest: int

    @classmethod
    def run(cls, dialect: Dialect, top: list[str], wanted: Wanted, is_smi: bool) -> "_Trial":
        records: list[Record] = []
        with suppress(MolflowError):  # if this is the dialect, reading the file will raise it again
            lines = Lines(io.StringIO("".join(top), newline=""), "")
            records.extend(record for record in dialect.records(lines) if has_content(record[1]))
        head = Head([cells[:MAX_COLUMNS] for _, cells, _ in records], wanted, header_is_rare=is_smi)
        widest = max((len(cells) for _, cells, _ in records), default=0)
        return cls(dialect, head, [line for line, _, _ in records], widest)

    @property
    def lines_above_data(self) -> int:
        """Titles and the header, but not the empty rows after them, which are counted."""
        if not self.head.start:
            return 0
        last = self.head.rows[self.head.start - 1]
        return self.first_lines[self.head.start - 1] + len(re.findall(r"\r\n?|\n", " ".join(last)))

    def merit(self) -> tuple[bool, bool, int, float]:
        """Whether the header settles it, whether the rows do, how many structures there are, and how even the rows."""
        head = self.head
        structures = max(head.structure_counts.values(), default=0)
        columns = len(head.header)
        even = sum(len(row) == columns for row in head.body) / max(len(head.body), 1)
        match self.dialect:
            case Delimited():
                # These come first, or "CC O" in a CSV could pass for a SMILES with a name.
                is_lone = not head.header_is_rare and all(map(looks.is_plain_name, head.header))
                is_clear = head.is_named and (columns > 1 or is_lone)
                is_regular = columns > 1 and even == 1 and structures > 0
                return is_clear, is_regular, structures, even if columns > 1 else 0.3 * even
            case SmilesAndName():
                named = sum(bool(row[1]) for row in head.body)
                if structures and named and (head.header_is_rare or 2 * named > len(head.body)):
                    return False, False, structures, 0.5
            case Spaced() if head.width > 1:
                if (head.header_row is not None and columns > 2) or 0 not in head.structure_counts:
                    return False, False, structures, max(even, 0.6 * head.is_named)
        return False, False, -1, 0


def _declared_separator(lines: Lines) -> str | None:
    """Excel's `sep=;` line."""
    first = next(lines, "")
    if declared := _SEPARATOR_LINE.fullmatch(first):
        return declared[1]
    lines.put_back([first] if first else [])
    return None


def _top(lines: Lines) -> list[str]:
    """Enough lines to judge by, which do not end inside a quoted cell if that can be helped."""
    top: list[str] = []
    filled = size = quotes = 0
    for line in islice(lines, 100 * HEAD_ROWS):
        top.append(line)
        quotes += line.count('"')
        filled += quotes % 2 == 0 and bool(line.strip(_SEPARATORS + " \r\n"))
        size += len(line)
        if filled >= HEAD_ROWS or (size > MAX_RECORD // 10 and filled > 3) or size > 3 * MAX_RECORD:
            break
    return top


def _dialects(top: list[str]) -> Iterator[Dialect]:
    text = _HOLDS_SEPARATORS.sub("", "".join(top))
    for separator in (separator for separator in _SEPARATORS if separator in text):
        first = next(line for line in top if separator in line)
        is_padded = f'{separator} "' in text and first.count(separator) == first.count(f"{separator} ")
        yield Delimited(separator, padded=is_padded and f'{separator}"' not in text)
    yield Delimited(_NO_SEPARATOR)
    if " " in text or "\t" in text:
        yield SmilesAndName()
        yield Spaced()
