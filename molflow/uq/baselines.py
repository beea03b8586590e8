"""The intervals that MCNF is compared with. Every method, MCNF too, ends in the same `Intervals`."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from molflow.arrays import Floats
from molflow.errors import MolflowError
from molflow.uq.predictive import Predictive

LEVEL = 0.9
FEWEST_CALIBRATION_ROWS = 9
_QUANTILES = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class Intervals:
    """A 90% interval and a point prediction for each of N rows."""

    lower: Floats
    point: Floats
    upper: Floats

    @classmethod
    def of_quantiles(cls, quantiles: Floats) -> Self:
        """From the 0.05, 0.5 and 0.95 quantiles, `(N, 3)`. Bounds that cross are swapped."""
        first, point, last = np.asarray(quantiles, dtype=np.float64).T
        return cls(np.minimum(first, last), point, np.maximum(first, last))

    @classmethod
    def of_distributions(cls, predictive: Predictive) -> Self:
        return cls.of_quantiles(predictive.quantile(np.array(_QUANTILES)))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.lower[rows], self.point[rows], self.upper[rows])

    def conformalized(self, y: Floats) -> Self:
        """The rows after the first `len(y)`, widened or narrowed by the margin that those first rows need.

        If the rows are exchangeable, the result covers with a probability of at least 90%.
        """
        if len(y) < FEWEST_CALIBRATION_ROWS:
            raise MolflowError(f"a conformal 90% interval needs {FEWEST_CALIBRATION_ROWS} rows, not {len(y)}")
        rank = math.ceil(LEVEL * (len(y) + 1))
        calibration, rest = self[: len(y)], self[len(y) :]
        margin = np.sort(np.maximum(calibration.lower - y, y - calibration.upper))[rank - 1]
        middle = (rest.lower + rest.upper) / 2
        return type(self)(np.minimum(rest.lower - margin, middle), rest.point, np.maximum(rest.upper + margin, middle))


def network_baselines(outputs: Floats, samples: Floats, calibration_y: Floats) -> dict[str, Intervals]:
    """What a quantile network gives without a flow, for the rows after the calibration rows.

    Args:
        outputs: Its 0.05, 0.5 and 0.95 outputs without dropout, `(C + N, 3)`.
        samples: The same in S dropout draws, `(C + N, S, 3)`.
        calibration_y: The labels of the first C rows, which it did not train on.
    """
    plain = Intervals.of_quantiles(outputs)
    averaged = Intervals.of_quantiles(samples.mean(axis=1))
    spread = Intervals.of_quantiles(np.quantile(samples[..., 1], _QUANTILES, axis=1).T)
    scored = slice(len(calibration_y), None)
    return {
        "DQR": plain[scored],
        "MCD": spread[scored],
        "MCQR": averaged[scored],
        "CQR": plain.conformalized(calibration_y),
        "MCCP": averaged.conformalized(calibration_y),
        "Constant": Intervals(plain.point, plain.point, plain.point).conformalized(calibration_y),
    }
