"""The size of error that a share of new rows will stay within."""

import math

import numpy as np
import torch

from molflow.arrays import Floats, Ints
from molflow.labels import EXACT
from molflow.uq.correction import normal_score
from molflow.uq.metrics import Pit
from molflow.uq.transforms import normal_cdf

_BISECTIONS = 50
_BEYOND = 2.0  # an error is taken to be at most this many times what its bound proves
_ROUNDING = 1e-9


def rows_needed(level: float) -> int:
    """With fewer rows, not even the largest error is large enough."""
    return math.ceil(level / (1 - level) - _ROUNDING)


def conformal_size(errors: Floats, relations: Ints, level: float) -> float:
    """The smallest size that level * (N + 1) of the errors lie within, or else the largest of them.

    With exact labels this is split conformal's order statistic. A bound counts by the chance that its error lies within
    the size, under the normal which has that size as its interval.
    """
    exact = relations == EXACT
    sizes, bounds, sides = np.abs(errors[exact]), torch.tensor(errors[~exact]), relations[~exact]
    low, high = 0.0, max(sizes.max(initial=_ROUNDING), _BEYOND * (errors * relations).max())
    for _ in range(_BISECTIONS):
        size = (low + high) / 2
        chances = Pit.of_probabilities(normal_cdf(bounds * (normal_score(level) / size)).numpy(), sides).covered(level)
        enough = (sizes <= size).sum() + chances.sum() >= level * (len(errors) + 1) - _ROUNDING
        low, high = (low, size) if enough else (size, high)
    return float(high)
