"""A chunk of input, made ready for a backbone."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

import numpy as np

from molflow.arrays import Bools, Floats

Status = Literal["ok", "warning", "error"]


class Rows(Protocol):
    """What a backbone reads: a matrix of features, or molecular graphs. Indexed by a slice or an array of rows."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


RowsT = TypeVar("RowsT", bound=Rows)


@dataclass(frozen=True)
class Featurized(Generic[RowsT]):
    """Flat arrays for the usable rows of a chunk, and a verdict on every row.

    Attributes:
        inputs: The rows whose status is not `error`, in order.
        status: One for each row of the chunk.
        notes: The reason for each warning or error; empty for a row that is `ok`.
        smiles: The structure that is scored, for each row; empty for an error. None for a table.
        weights: Molar mass in g/mol of that structure, `(N,)`; NaN for an error. None for a table.
    """

    inputs: RowsT
    status: list[Status]
    notes: list[str]
    smiles: list[str] | None = None
    weights: Floats | None = None

    @property
    def usable(self) -> Bools:
        return np.array([status != "error" for status in self.status], dtype=bool)
