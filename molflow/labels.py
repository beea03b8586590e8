"""Measured values, some of which may be only bounds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from molflow.arrays import Bools, Floats, Ints

BELOW, EXACT, ABOVE = -1, 0, 1


@dataclass(frozen=True)
class Labels:
    """Measurements of one target, `(N,)`, or of several, `(N, T)`.

    Attributes:
        values: The measured value or the bound; NaN where there is none.
        relations: `EXACT`, or whether the truth lies `BELOW` or `ABOVE` the value.
    """

    values: Floats
    relations: Ints

    @classmethod
    def exact(cls, values: ArrayLike) -> Self:
        array = np.asarray(values, dtype=np.float64)
        return cls(array, np.full(array.shape, EXACT, dtype=np.int8))

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def censored(self) -> Bools:
        return self.relations != EXACT

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.values[index], self.relations[index])
