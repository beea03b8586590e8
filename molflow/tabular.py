"""From a table's cells to standardised numbers. Which columns count, and how, is learnt from the training table."""

import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat

from molflow.arrays import Bools, Floats
from molflow.config.base import Settings
from molflow.console import counted
from molflow.errors import MolflowError, MolflowWarning
from molflow.featurized import Featurized, Status
from molflow.tables import Chunk, as_chunk
from molflow.tables.names import fold, listed

log = logging.getLogger("molflow")

_MOST_CATEGORIES = 64
_FARTHEST = 1e4  # standard deviations; beyond it the networks' arithmetic overflows
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WITH_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*|unnamed: \d+)|.*[a-z](Id|ID)")
_SERIAL_NAME = re.compile(
    r"(.*[\W_])?(#|no|nr|number|index|idx|key|code|row|record|sample|serial|name)\.?|column_1", re.I
)

Verdicts = dict[int, tuple[Status, str]]


class NumericColumn(Settings):
    """Standardised. A gap takes the mean; if the training table had gaps, a second feature marks it."""

    name: str
    mean: float
    sd: PositiveFloat
    marks_gaps: bool
    decimal_comma: bool

    @property
    def width(self) -> int:
        return 1 + self.marks_gaps

    def encode(self, cells: Sequence[str]) -> tuple[Floats, Verdicts]:
        values, is_text = _read_numbers(cells, self.decimal_comma)
        gaps = np.isnan(values)
        with np.errstate(over="ignore"):
            standard = np.where(gaps, 0, (values - self.mean) / self.sd)
        verdicts: Verdicts = {}
        for row in np.flatnonzero(gaps | (np.abs(standard) > _FARTHEST)).tolist():
            if is_text[row]:
                verdicts[row] = "error", f"{self.name!r} holds {cells[row]!r}, which is not a number"
            elif gaps[row]:
                verdicts[row] = "warning", f"{self.name!r} is missing, and was taken as its mean in training"
            else:
                verdicts[row] = "error", f"{self.name!r} holds {cells[row]!r}, too far from the training data to score"
        return np.column_stack([standard, gaps][: self.width]), verdicts


class CategoryColumn(Settings):
    """One feature for each category."""

    name: str
    categories: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.categories)

    def encode(self, cells: Sequence[str]) -> tuple[Floats, Verdicts]:
        places = {category: place for place, category in enumerate(self.categories)}
        found = np.array([places.get(_category(cell), -1) for cell in cells], dtype=int)
        verdicts: Verdicts = {
            row: ("warning", f"{self.name!r} holds {cells[row]!r}, which is not a category seen in training")
            for row in np.flatnonzero(found < 0).tolist()
        }
        return (found[:, None] == np.arange(self.width)).astype(float), verdicts


class TableFeaturizer(Settings):
    """Finds its columns by name, so their order does not matter and any others are passed over."""

    kind: Literal["table"] = "table"
    columns: tuple[NumericColumn | CategoryColumn, ...]

    @classmethod
    def fit(cls, chunk: Chunk, exclude: Collection[str] = ()) -> Self:
        """Take every column that can be a feature, but for those in `exclude`, and say which were left out."""
        columns, left_out = [], defaultdict(list)
        names = [name for name in chunk.columns if name not in exclude]
        for name in names:
            match _learn(name, chunk.column(name), chunk.lines, alone=len(names) == 1):
                case str(reason):
                    left_out[reason].append(name)
                case column:
                    columns.append(column)
        report = "; ".join(f"{listed(own)} ({reason})" for reason, own in left_out.items())
        if not columns:
            raise MolflowError(
                "the table has neither structures nor a column of numbers or categories to learn from"
                + (f". Left out: {report}" if report else "")
            )
        log.info("learning from %s: %s", counted(len(columns), "column"), listed(column.name for column in columns))
        if report:
            warnings.warn(f"not taken as features: {report}", MolflowWarning, stacklevel=2)
        return cls(columns=tuple(columns))

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def __call__(self, table: Any) -> Featurized[Floats]:
        """Featurise a chunk, a file, a DataFrame, or an array that holds the model's columns in their order."""
        chunk = self._as_chunk(table)
        present = set(map(fold, chunk.columns))
        if missing := [column.name for column in self.columns if fold(column.name) not in present]:
            raise MolflowError(
                f"the header lacks {listed(missing)}, which the model needs. It has {listed(chunk.columns)}"
            )
        cells = [chunk.column(column.name) for column in self.columns]
        blocks, verdicts = zip(
            *(column.encode(own) for column, own in zip(self.columns, cells, strict=True)), strict=True
        )
        status: list[Status] = ["ok"] * len(chunk.rows)
        notes = [""] * len(chunk.rows)
        for row in {row for row, note in enumerate(chunk.notes) if note}.union(*verdicts):
            found = [own[row] for own in verdicts if row in own]
            errors = [note for verdict, note in found if verdict == "error"]
            if chunk.notes[row]:
                errors = ["its cells do not line up with the header"]
            elif not any(_category(own[row]) for own in cells):
                errors = ["all of the model's columns are empty"]
            status[row] = "error" if errors else "warning"
            notes[row] = f"line {chunk.lines[row]}: {'; '.join(errors)}" if errors else "; ".join(n for _, n in found)
        usable = np.array([verdict != "error" for verdict in status], dtype=bool)
        return Featurized(np.hstack(blocks)[usable].astype(np.float32), status, notes)

    def _as_chunk(self, table: Any) -> Chunk:
        if isinstance(table, Chunk):
            return table
        if isinstance(table, np.ndarray | list | tuple):
            import pandas as pd

            names = [column.name for column in self.columns]
            array = np.asarray(table, dtype=object)
            if array.shape[1:] != (len(names),):
                raise MolflowError(
                    f"this model reads a table with the columns {', '.join(names)}: pass a DataFrame, "
                    f"or an array of shape (rows, {len(names)}), not {array.shape}"
                )
            table = pd.DataFrame(array, columns=names)
        return as_chunk(table, structures=False)


def _learn(
    name: str, cells: Sequence[str], lines: Sequence[int], *, alone: bool
) -> NumericColumn | CategoryColumn | str:
    """How to encode the column, or the reason why it is no feature."""
    if _ID_NAME.fullmatch(name.strip()):
        return "an identifier"
    with_comma = [cell for cell in cells if "," in cell and _WITH_COMMA.fullmatch(cell.strip())]
    decimal_comma = not all(_MAYBE_THOUSANDS.fullmatch(cell.strip()) for cell in with_comma)
    values, is_text = _read_numbers(cells, decimal_comma)
    numbers = values[~np.isnan(values)]
    if is_text.sum() > len(numbers) + len(with_comma):
        return _learn_categories(name, cells)
    if is_text.any():
        row = int(is_text.argmax())
        raise MolflowError(
            f"line {lines[row]}: the numeric column {name!r} holds {cells[row]!r} "
            f"({counted(int(is_text.sum()), 'such cell')} in all). Write a plain number there, or leave it empty"
        )
    if len(np.unique(values)) < 2:
        return "constant"
    if not alone and _is_serial(name, values):
        return "a row number"
    return NumericColumn(
        name=name,
        mean=numbers.mean(),
        sd=numbers.std() if np.ptp(numbers) else 1,
        marks_gaps=len(numbers) < len(values),
        decimal_comma=decimal_comma,
    )


def _learn_categories(name: str, cells: Sequence[str]) -> CategoryColumn | str:
    categories = sorted(set(map(_category, cells)))
    if len(categories) < 2:
        return "constant"
    if len(categories) > min(_MOST_CATEGORIES, len(cells) / 2):
        return "text with too many values to be a category"
    return CategoryColumn(name=name, categories=tuple(categories))


def _is_serial(name: str, values: Floats) -> bool:
    """Whether the values count the rows, in any order, or are distinct whole numbers under a name like "Sample no"."""
    if (values != values.round()).any() or len(np.unique(values)) < len(values):
        return False
    return bool(_SERIAL_NAME.fullmatch(name.strip()) or (values.min() in (0, 1) and np.ptp(values) == len(values) - 1))


def _category(cell: str) -> str:
    """The cell without padding; empty for a gap."""
    text = cell.strip()
    return "" if text.casefold() in _GAPS else text


def _read_numbers(cells: Sequence[str], decimal_comma: bool) -> tuple[Floats, Bools]:
    """The cells' values, with NaN for a gap or for text, and which of them are text."""

    def read(cell: str) -> float:
        text = cell.strip()
        if _WITH_COMMA.fullmatch(text) and (decimal_comma or not _MAYBE_THOUSANDS.fullmatch(text)):
            return float(text.replace(",", "."))
        return float(text) if _NUMBER.fullmatch(text) else np.nan if text.casefold() in _GAPS else np.inf

    try:
        # numpy is many times faster, but would read "1_2" as 12.
        values = np.array([cell.replace("_", " ") for cell in cells], dtype=float)
    except ValueError:
        values = np.array([read(cell) for cell in cells], dtype=float)
    is_text = np.isinf(values)
    return np.where(is_text, np.nan, values), is_text
