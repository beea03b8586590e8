"""The paper's synthetic sets, after Romano, Patterson and Candès (2019). Their true density is known."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from molflow.arrays import Floats

_NOISE = 0.05
_OUTLIER_SD = 25
_MOST_COUNTS = 20  # a Poisson rate of at most 1.1 leaves under 1e-17 above this


@dataclass(frozen=True)
class Romano:
    """y = Poisson(sin² x + 0.1) + (slope + 0.05 e1) x + [u < outlier_rate] 25 e2, with x uniform on [0, 5].

    e1 and e2 are standard normal, and u is uniform on [0, 1].
    """

    slope: float = 0.0
    outlier_rate: float = 0.0

    def sample(self, rows: int = 3000, seed: int = 0) -> tuple[Floats, Floats]:
        """x and y, each `(rows,)`."""
        generator = np.random.default_rng(seed)
        x = generator.uniform(0, 5, rows)
        y = generator.poisson(_rate(x)) + (self.slope + _NOISE * generator.normal(size=rows)) * x
        outliers = generator.uniform(size=rows) < self.outlier_rate
        return x, y + outliers * _OUTLIER_SD * generator.normal(size=rows)

    def density(self, y: Floats, x: float) -> Floats:
        """p(y | x) at the points `y`, `(P,)`, for an x above 0."""
        counts = np.arange(_MOST_COUNTS)
        noise = y[:, None] - counts - self.slope * x
        usual, outlying = (stats.norm.pdf(noise, scale=np.hypot(_NOISE * x, sd)) for sd in (0, _OUTLIER_SD))
        return ((1 - self.outlier_rate) * usual + self.outlier_rate * outlying) @ stats.poisson.pmf(counts, _rate(x))


def _rate(x: Floats | float) -> Floats:
    return np.sin(x) ** 2 + 0.1


SYNTHETIC = {
    "romano_og": Romano(),
    "romano_mod": Romano(slope=2),
    "romano_outliers": Romano(slope=0.1, outlier_rate=0.01),
}
