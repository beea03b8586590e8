"""Metrics as tables, the same in a terminal and on a page."""

import math
from collections.abc import Mapping
from typing import Any

Table = list[list[str]]  # the first row is the header

BOUNDS_NOTE = (
    "For a bound, each error is the least that the bound allows, and coverage is the chance that the interval holds "
    "the value, given the bound."
)
_NAMES = {
    "n": "rows",
    "mae": "MAE",
    "rmse": "RMSE",
    "spearman": "Spearman",
    "coverage_90": "coverage of 90% interval",
    "width_90": "median width",
    "interval_score_90": "interval score",
    "crps": "CRPS",
    "nll": "NLL",
}


def compared(columns: Mapping[str, Mapping[str, Any]]) -> Table:
    """A row for each metric, and a column for each set of figures or of their ranges."""
    rows = [[name, *(shown(figures.get(key)) for figures in columns.values())] for key, name in _NAMES.items()]
    return [["", *columns], *rows]


def shown(figure: Any) -> str:
    if isinstance(figure, list | tuple):
        return "" if None in figure else " to ".join(map(shown, figure))
    if figure is None or math.isnan(figure):
        return ""
    return f"{figure:,.0f}" if isinstance(figure, int) or 99.95 <= abs(figure) < 1e9 else f"{figure:#.3g}"


def as_text(table: Table) -> str:
    first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ("   ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in table)
    return "\n".join(line.rstrip() for line in lines)
