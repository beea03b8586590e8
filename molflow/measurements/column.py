"""A column of measurements, joined with the columns that qualify it."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError, MolflowWarning
from molflow.measurements.cells import Cell, read_cells
from molflow.measurements.headings import Heading, find_qualifier
from molflow.units import Unit

if TYPE_CHECKING:
    from molflow.tables import Chunk

_SPLIT = Cell(problem="the row has too many cells, so an unquoted comma may have split its value")


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        heading: From the column's name; or from a `Standard Type` beside a `Standard Value`.
        line_word: What `lines` count, for messages.
    """

    name: str
    heading: Heading
    cells: list[Cell]
    lines: Sequence[int]
    line_word: str = "line"
    unit_column: str | None = None
    relation_column: str | None = None

    @classmethod
    def of_table(cls, chunk: "Chunk", name: str) -> Self:
        name = chunk.find(name)
        heading = Heading.parse(name)
        units, relations, types = (find_qualifier(chunk.columns, name, kind) for kind in ("unit", "relation", "type"))
        if types and not heading.about:
            heading = _heading_of(chunk.column(types), types) or heading
        cells = read_cells(chunk.column(name), _places(chunk.lines, "line"), logarithms=bool(heading.log))
        later = chunk.columns[chunk.columns.index(name) + 1 :]
        cells = [_SPLIT if _spills(note, later) else cell for cell, note in zip(cells, chunk.notes, strict=True)]
        if relations:
            cells = list(map(Cell.with_relation, cells, chunk.column(relations)))
        if units:
            cells = list(map(Cell.with_unit, cells, chunk.column(units)))
        return cls(name, heading, cells, chunk.lines, "line", units, relations)

    @classmethod
    def of_values(cls, values: Iterable[Any]) -> Self:
        name = given if isinstance(given := getattr(values, "name", None), str) else "y"
        array = np.asarray(values if hasattr(values, "__len__") else list(values), dtype=object)
        if array.ndim != 1 and array.shape[1:] != (1,):
            raise MolflowError(f"the measured values must be one for each row, but their shape is {array.shape}")
        heading, rows = Heading.parse(name), range(len(array))
        # Only text is open to doubt: a float 1.234 beside the text "2,5" is not 1234.
        texts = [item if isinstance(item, str) else "" for item in array.flat]
        cells = read_cells(texts, _places(rows, "position"), logarithms=bool(heading.log))
        cells = [cell if isinstance(item, str) else _number(item) for item, cell in zip(array.flat, cells, strict=True)]
        return cls(name, heading, cells, rows, "position")

    @cached_property
    def values(self) -> Floats:
        return np.array([cell.value for cell in self.cells])

    @cached_property
    def places(self) -> list[str]:
        return _places(self.lines, self.line_word)

    @cached_property
    def commonest_unit(self) -> str:
        """The unit that most of the values carry, as it is written; empty if most carry none."""
        counts = Counter(cell.unit for cell in self.cells if not cell.problem)
        without = counts.pop("", 0)
        return counts.most_common(1)[0][0] if counts.total() >= max(without, 1) else ""

    def units(self, default: Unit | None) -> list[Unit | None]:
        """Each row's concentration: its own, else the default. None where it has no such unit."""
        # A unit column gives the base of a logarithm; `5 mg/mL` in a cell means just that.
        log = (default or self.heading).log if self.unit_column else None
        found = {text: Unit.find(text) for text in {cell.unit for cell in self.cells} if text}
        own = {text: unit.with_log(unit.log or log) for text, unit in found.items() if unit}
        if self.unit_column and default and own and not any(map(default.same_amount, own.values())):
            raise MolflowError(
                f"{self.name!r} is said to be in {default}, but column {self.unit_column!r} says {min(own)}. "
                "Correct one of the two, or remove that column if it describes other values"
            )
        return [own.get(cell.unit) if cell.unit else default for cell in self.cells]

    def problems(self, cells: Sequence[Cell]) -> list[tuple[int, str]]:
        return [(line, cell.problem) for line, cell in zip(self.lines, cells, strict=True) if cell.problem]


def _places(lines: Iterable[int], word: str) -> list[str]:
    return [f"{word} {line}" for line in lines]


def _spills(note: str, columns: Iterable[str]) -> bool:
    """Whether the note on a ragged row says that its extra text went into one of these columns."""
    return bool(note) and note.endswith(tuple(map(repr, columns)))


def _number(item: Any) -> Cell:
    try:
        value = float(item)
    except (TypeError, ValueError):
        value = math.nan
    return Cell(value) if math.isfinite(value) else Cell(problem="no value")


def _heading_of(types: Iterable[str], column: str) -> Heading | None:
    counts = Counter(filter(None, map(str.strip, types)))
    headings = [Heading.parse(text) for text, _ in counts.most_common()]
    listing = ", ".join(f"{text!r} ({count})" for text, count in counts.most_common(5))
    if len({(heading.about, heading.log) for heading in headings}) > 1:
        raise MolflowError(f"column {column!r} shows different properties: {listing}. Keep the rows of one")
    if len(headings) > 1:
        warnings.warn(
            f"rows of different {column!r} are taken as one property: {listing}", MolflowWarning, stacklevel=2
        )
    return headings[0] if headings else None
