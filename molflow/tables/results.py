"""The columns that molflow adds to a table, and the sinks that take them."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from molflow.arrays import Floats
from molflow.tables.chunk import Chunk

Results = Mapping[str, Floats | list[str]]
Sink = Callable[[Chunk, Results], None]


def as_texts(column: Floats | list[str]) -> list[str]:
    """Numbers get four decimals, or four digits if they are small; NaN is an empty cell."""
    if not isinstance(column, np.ndarray):
        return column
    return [f"{x:.4f}" if 0.1 <= abs(x) < 1e15 else f"{x:.4g}" if math.isfinite(x) else "" for x in column.tolist()]


def as_values(column: Floats | list[str]) -> list[str] | list[float | None]:
    """For formats that have numbers: the same digits as in text, and None for NaN."""
    return [float(text) if text else None for text in as_texts(column)] if isinstance(column, np.ndarray) else column
