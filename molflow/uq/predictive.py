"""N distributions behind one CDF."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.distributions import Transform
from zuko.transforms import ComposedTransform

from molflow.arrays import Floats
from molflow.config.flow import FlowConfig
from molflow.uq.transforms import Flow, Mixture, log_likelihood, normal_cdf

_BLOCK = 50_000  # points evaluated at once: bounds the memory, and stays in the cache
_FAR = 1e15  # stands in for an infinite error


@dataclass(frozen=True, eq=False, repr=False)
class Predictive:
    """Each row's CDF is Phi(z), where z is an increasing map of the error (y - centre) / scale.

    Methods take and return float64 arrays. Their `y` is a number, `(N,)` or `(N, P)`.

    Attributes:
        centre: `(N,)`.
        scale: `(N,)`.
        offsets: The dropout draws as errors, `(N, S)`.
        parameters: What `flow` makes each row's map from, `(N, D)`.
        warps: Recalibrations of the normal score, the same for every row.
    """

    centre: Tensor
    scale: Tensor
    offsets: Tensor
    parameters: Tensor
    flow: Flow
    warps: tuple[Transform, ...] = ()

    @classmethod
    def normal(cls, mean: ArrayLike, sd: ArrayLike) -> Self:
        centre, scale = torch.broadcast_tensors(_tensor(mean).reshape(-1), _tensor(sd))
        zeros = centre.new_zeros(len(centre), 2)
        return cls(centre, scale, zeros, zeros, Flow(FlowConfig(heavy_tails=False, splines=0)))

    @property
    def draws(self) -> Floats:
        """The dropout draws, `(N, S)`."""
        return (self.centre[:, None] + self.scale[:, None] * self.offsets).numpy()

    def median(self) -> Floats:
        return self.quantile(0.5)

    def quantile(self, q: ArrayLike) -> Floats:
        """`(N,)` for one probability, `(N, Q)` for several."""
        scores = torch.special.ndtri(_tensor(q))
        return self.at_scores(scores.reshape(1, -1)).reshape(len(self), *scores.shape)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        lower, upper = self.quantile([(1 - level) / 2, (1 + level) / 2]).T
        return lower, upper

    def cdf(self, y: ArrayLike) -> Floats:
        return normal_cdf(self.scores(y)[0]).numpy()

    def sf(self, y: ArrayLike) -> Floats:
        return normal_cdf(-self.scores(y)[0]).numpy()

    def log_prob(self, y: ArrayLike) -> Floats:
        return log_likelihood(*self.scores(y)).numpy()

    def sample(self, n: int, seed: int | None = None) -> Floats:
        """`(N, n)`."""
        return self.at_scores(np.random.default_rng(seed).standard_normal((len(self), n)))

    def mean(self) -> Floats:
        return self._moments[0].copy()

    def sd(self) -> Floats:
        return self._moments[1].copy()

    def sd_model(self) -> Floats:
        """The part of `sd` that the draws show."""
        return np.minimum(self.draws.std(axis=1), self.sd())

    def scores(self, y: ArrayLike) -> tuple[Tensor, Tensor]:
        """The normal score of `y`, and the log of its slope in y."""

        def score(part: Self, points: Tensor) -> Tensor:
            z, slope = part._transform.call_and_ladj(((points - part.centre) / part.scale).clamp(-_FAR, _FAR))
            return torch.stack([z, slope - part.scale.log()])

        points = _tensor(y)
        both = self._by_block(score, points if points.ndim == 2 else points.reshape(-1, 1))
        z, slope = both if points.ndim == 2 else both.squeeze(-1)
        return z, slope

    def at_scores(self, z: ArrayLike) -> Floats:
        """The values, `(N, P)`, whose normal scores are `z`, `(N, P)` or `(1, P)`."""
        return self._by_block(lambda part, z: part.centre + part.scale * part._transform.inv(z), _tensor(z)).numpy()

    def moved(self, start: ArrayLike, end: ArrayLike, stretch: ArrayLike) -> Self:
        """The distributions of end + stretch * (Y - start). Each is a number or `(N,)`, and `stretch` is positive."""
        factor = _tensor(stretch)
        return replace(self, centre=_tensor(end) + factor * (self.centre - _tensor(start)), scale=factor * self.scale)

    def warped(self, warp: Transform) -> Self:
        return replace(self, warps=(*self.warps, warp))

    def folded(self) -> Self:
        """The same flow around the draws' mean, with no mixture: the paper's NF."""
        return replace(self, flow=Flow(self.flow.config.model_copy(update={"mixture": False})))

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: Any) -> Self:
        """Rows by position: a number, a slice, an array of numbers or a mask."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        return self._take(torch.from_numpy(chosen.copy()))

    def _take(self, rows: Tensor | slice) -> Self:
        per_row = ("centre", "scale", "offsets", "parameters")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_row})

    @cached_property
    def _transform(self) -> ComposedTransform:
        error = self.flow(self.parameters, free=self.parameters.any(0))
        return ComposedTransform(Mixture(error, self.offsets) if self.flow.config.mixture else error, *self.warps)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        scores, weights = normal_quadrature(41)
        values = self.at_scores(scores[None])
        mean = values @ weights
        return mean, np.sqrt((values - mean[:, None]) ** 2 @ weights)

    def _by_block(self, function: Callable[[Self, Tensor], Tensor], points: Tensor) -> Tensor:
        """Apply a function of points `(P, n)` to `points`, `(N, P)` or `(1, P)`, a few rows at a time."""
        cost = max(points.shape[1], 1) * (self.offsets.shape[1] if self.flow.config.mixture else 1)
        size = max(_BLOCK // cost, 1)
        if len(self) <= size:
            return function(self, points.T).mT
        blocks = (slice(start, start + size) for start in range(0, len(self), size))
        results = [function(self._take(rows), (points if len(points) == 1 else points[rows]).T) for rows in blocks]
        return torch.cat(results, dim=-1).mT


def normal_quadrature(count: int) -> tuple[Floats, Floats]:
    """Evenly spaced normal scores, and the weights that average over them."""
    scores = np.linspace(-5.0, 5.0, count)
    density = np.exp(-0.5 * scores**2)
    return scores, density / density.sum()


def _tensor(values: ArrayLike) -> Tensor:
    return torch.tensor(np.asarray(values, dtype=np.float64).copy())
