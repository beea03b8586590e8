"""Predictions as a table for a person to read, with a bar for each interval."""

import math
import re
import shutil
import sys
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from rich.cells import cell_len, set_cell_size

from molflow.console import printable
from molflow.tables.chunk import Chunk
from molflow.tables.results import Results, Sink
from molflow.tables.table import Table

_GAP = "  "
_BAR_WIDTHS = (12, 24)
_NARROWEST_LABEL, _WIDEST_LABEL = 12, 44
_IN_ASCII = str.maketrans("●━…↳", "o-~>")


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    width: int

    @classmethod
    def around(cls, lower: Any, upper: Any, width: int) -> Self:
        """Round limits that hold every finite bound."""
        bounds = np.concatenate([lower, upper])
        bounds = bounds[np.isfinite(bounds)]
        low, high = (float(bounds.min()), float(bounds.max())) if len(bounds) else (0.0, 1.0)
        step = 10.0 ** math.floor(math.log10((high - low or 1) / 2))
        return cls(math.floor(low / step) * step, (math.floor(high / step) + 1) * step, width)

    def heading(self) -> str:
        low, high = f"{self.low:g}", f"{self.high:g}"
        return low + f" {high}".rjust(self.width - len(low))

    def bar(self, median: float, lower: float, upper: float) -> str:
        """Arrows show an interval that runs off the axis."""
        if math.isnan(median):
            return " " * self.width
        shares = (np.array([lower, median, upper]) - self.low) / (self.high - self.low)
        first, middle, last = np.rint(shares.clip(0, 1) * (self.width - 1)).astype(int)
        cells = ["━" if first <= cell <= last else " " for cell in range(self.width)]
        cells[middle] = "●"
        if lower < self.low:
            cells[0] = "<"
        if upper > self.high:
            cells[-1] = ">"
        return "".join(cells)


@dataclass(frozen=True)
class _Layout:
    """Fixed by the first chunk, so that later ones line up with it."""

    labels: dict[str, int]
    numbers: dict[str, int]
    axis: _Axis

    @classmethod
    def fit(cls, labels: dict[str, list[str]], results: Results) -> Self:
        shown = [name for name, column in results.items() if isinstance(column, np.ndarray)]
        shown = [name for name in shown if not re.search(r"_sd(_model)?\Z", name)]
        numbers = {name: max(cell_len(name), *map(len, _rounded(name, results[name]))) for name in shown}
        room = shutil.get_terminal_size().columns - sum(numbers.values()) - len(_GAP) * (len(numbers) + 1) - 6
        widths: dict[str, int] = {}
        for name, cells in labels.items():
            free = room - _BAR_WIDTHS[0] - len(_GAP)
            if free >= _NARROWEST_LABEL or not widths:
                wanted = max(map(cell_len, [printable(name), *cells]))
                widths[name] = min(wanted, _WIDEST_LABEL, max(free, _NARROWEST_LABEL))
                room -= widths[name] + len(_GAP)
        _, lower, upper = _interval(results)
        return cls(widths, numbers, _Axis.around(lower, upper, int(np.clip(room, *_BAR_WIDTHS))))

    def line(self, labels: list[str], numbers: list[str], bar: str, domain: str) -> str:
        left = [_fitted(text, width) for text, width in zip(labels, self.labels.values(), strict=True)]
        right = [text.rjust(width) for text, width in zip(numbers, self.numbers.values(), strict=True)]
        return _GAP.join([*left, *right, bar, domain]).rstrip()


def terminal_sink(table: Table) -> Sink:
    layout = None

    def write(chunk: Chunk, results: Results) -> None:
        nonlocal layout
        labels, lines = _labels(table, chunk, results), []
        if layout is None:
            layout = _Layout.fit(labels, results)
            names = [[printable(name) for name in names] for names in (layout.labels, layout.numbers)]
            lines.append(layout.line(names[0], names[1], layout.axis.heading(), "domain"))
        numbers = [_rounded(name, results[name]) for name in layout.numbers]
        for row, interval in enumerate(zip(*_interval(results), strict=True)):
            own = [labels[name][row] for name in layout.labels]
            bar = layout.axis.bar(*interval)
            lines.append(layout.line(own, [cells[row] for cells in numbers], bar, results["domain"][row]))
            if note := results["note"][row]:
                lines.append(f"  ↳ {results['status'][row]}: {printable(note)}")
        _show("\n".join(lines))

    return write


def _labels(table: Table, chunk: Chunk, results: Results) -> dict[str, list[str]]:
    """What tells the rows apart, the most useful first."""
    labels: dict[str, Any] = {}
    if table.label_column:
        labels[table.label_column] = chunk.column(table.label_column)
    if table.structure_column:
        labels[table.structure_column] = chunk.structures
    elif "smiles_used" in results:
        labels["smiles_used"] = results["smiles_used"]
    else:
        labels["line"] = chunk.lines
    return {name: [printable(str(cell)[:200]) for cell in cells] for name, cells in labels.items()}


def _interval(results: Results) -> list[Any]:
    """The median and the first pair of bounds."""
    return list(results.values())[:3]


def _rounded(name: str, values: Any) -> list[str]:
    """Two decimals for logarithms and probabilities, and three digits for anything else."""
    fixed = name.startswith(("log", "p_"))
    return [
        "" if math.isnan(x) else f"{x:.2f}" if fixed else f"{x:,.0f}" if 100 <= abs(x) < 1e9 else f"{x:#.3g}"
        for x in values
    ]


def _fitted(text: str, width: int) -> str:
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def _show(text: str) -> None:
    encoding = sys.stdout.encoding
    if not encoding.lower().startswith("utf"):
        text = text.translate(_IN_ASCII).encode(encoding, "replace").decode(encoding)
    print(text, flush=True)
