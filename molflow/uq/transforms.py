"""Increasing maps from an error to its normal score. Points are `(..., N)`, with the rows on the last axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.distributions import Transform, constraints
from zuko.transforms import ComposedTransform, IdentityTransform, MonotonicRQSTransform

from molflow.config.flow import FlowConfig
from molflow.uq.spline import SplineWithGradient

_NEWTON_STEPS = 100
_NEWTON_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Flow:
    """The steps that a config asks for. Zero parameters give the identity, or tails of middling weight."""

    config: FlowConfig

    @cached_property
    def steps(self) -> list[tuple[Callable[[Tensor], Transform], int]]:
        """Each step, and how many parameters it takes."""
        config = self.config
        return [
            *[(Affine, 2)] * config.affine,
            *[(InverseSinh, 2)] * config.heavy_tails,
            *[(Spline, 3 * config.bins - 1)] * config.splines,
            *[(Affine, 2)] * config.trainable_base,
        ]

    @property
    def sizes(self) -> list[int]:
        return [size for _, size in self.steps]

    def stages(self) -> list[Tensor]:
        """Masks that free more and more parameters: those of spread, tails and skew; the shift; the splines'."""
        stage = torch.cat([torch.full((size,), 2 * (step is Spline)) for step, size in self.steps])
        stage[0] += self.config.affine
        return [stage <= last for last in stage.unique()]

    def __call__(self, parameters: Tensor, free: Tensor | None = None) -> ComposedTransform:
        """The map for `parameters`, `(..., D)`. Those that are not `free`, `(D,)`, count as zero."""
        pieces = (parameters if free is None else parameters * free).split(self.sizes, dim=-1)
        steps = [step(piece) for (step, _), piece in zip(self.steps, pieces, strict=True)]
        if free is not None:  # a spline of zeros is the identity, at a price
            used = (mask.any() for mask in free.split(self.sizes))
            steps = [step for step, needed in zip(steps, used, strict=True) if needed or not isinstance(step, Spline)]
        return ComposedTransform(*steps or [IdentityTransform()])


class _Increasing(Transform):
    domain = codomain = constraints.real
    bijective = True
    sign = +1

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The image of `x`, and the log of the slope there."""
        raise NotImplementedError

    def _call(self, x: Tensor) -> Tensor:
        return self.call_and_ladj(x)[0]


class Affine(_Increasing):
    """(x - shift) / scale, from a shift and the log of 1 / scale."""

    def __init__(self, parameters: Tensor) -> None:
        super().__init__()
        self.shift, log_slope = parameters.unbind(-1)
        self.log_slope = log_slope.clamp(-10, 10)

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        y = (x - self.shift) * self.log_slope.exp()
        return y, self.log_slope.expand_as(y)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.shift + y / self.log_slope.exp()


class Spline(_Increasing):
    """A rational-quadratic spline of K bins, from K widths, K heights and K - 1 slopes."""

    def __init__(self, parameters: Tensor) -> None:
        super().__init__()
        self.parameters = parameters

    @cached_property
    def _spline(self) -> MonotonicRQSTransform:
        return MonotonicRQSTransform(*self.parameters.tensor_split(3, dim=-1))

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.parameters.requires_grad and self.parameters.ndim > 1:
            return SplineWithGradient.apply(x.expand(self.parameters.shape[:-1]), self.parameters)
        return self._spline.call_and_ladj(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._spline.inv(y)


class InverseSinh(_Increasing):
    """Makes a normal of Johnson's SU, from the weight of its tails and its skew. It keeps 0, and the slope there."""

    def __init__(self, parameters: Tensor) -> None:
        super().__init__()
        weight, skew = parameters.unbind(-1)
        self.weight, self.skew = 0.05 + 0.9 * weight.sigmoid(), 1.5 * skew.tanh()

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        slope = self.skew.cosh()
        inner = self.weight * slope * x + self.skew.sinh()
        return (inner.asinh() - self.skew) / self.weight, slope.log() - 0.5 * inner.square().log1p()

    def _inverse(self, y: Tensor) -> Tensor:
        return ((self.weight * y + self.skew).sinh() - self.skew.sinh()) / (self.weight * self.skew.cosh())


class Polyline(_Increasing):
    """An odd map, straight from the origin through the knots (x, y), and in proportion beyond the last."""

    def __init__(self, knots: Sequence[tuple[float, float]]) -> None:
        super().__init__()
        self.knots = knots

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        last_x, last_y = self.knots[-1]
        xs, ys = x.new_tensor([(0, 0), *self.knots, (2 * last_x, 2 * last_y)]).T.contiguous()
        piece = torch.bucketize(x.abs().contiguous(), xs[1:-1])
        slope = (ys.diff() / xs.diff())[piece]
        return x.sign() * (ys[piece] + slope * (x.abs() - xs[piece])), slope.log()

    def _inverse(self, y: Tensor) -> Tensor:
        return Polyline([knot[::-1] for knot in self.knots])(y)


class Mixture(_Increasing):
    """The normal score under an equal mixture of one error distribution, moved by each of `offsets`, `(N, S)`."""

    def __init__(self, error: ComposedTransform, offsets: Tensor) -> None:
        super().__init__()
        self.error, self.offsets = error, offsets.T

    def call_and_ladj(self, x: Tensor) -> tuple[Tensor, Tensor]:
        scores, slopes = self.error.call_and_ladj(x.unsqueeze(-2) - self.offsets)
        below, above = normal_cdf(scores).mean(-2), normal_cdf(-scores).mean(-2)
        z = (below - above).sign() * -torch.special.ndtri(torch.minimum(below, above))
        z = z.clamp(scores.amin(-2), scores.amax(-2))  # finite even where the tail underflows
        density = (slopes - 0.5 * scores.square()).logsumexp(-2) - math.log(len(self.offsets))
        return z, density + 0.5 * z.square()

    def _inverse(self, y: Tensor) -> Tensor:
        """Newton's method, which bisects whenever a step would leave the bracket or fail to halve."""
        error = self.error.inv(y)
        low, high = error + self.offsets.amin(0), error + self.offsets.amax(0)
        x, last_step = error + self.offsets.mean(0), high - low
        for _ in range(_NEWTON_STEPS):
            z, slope = self.call_and_ladj(x)
            unsettled = ((z - y).abs() > _NEWTON_TOLERANCE) & (high - low > _NEWTON_TOLERANCE)
            if not unsettled.any():
                break
            low, high = x.where(z < y, low), x.where(z > y, high)
            newton = x - (z - y) * (-slope).exp()
            trusted = (low < newton) & (newton < high) & (2 * (newton - x).abs() < last_step)
            following = newton.where(trusted, (low + high) / 2).where(unsettled, x)
            x, last_step = following, (following - x).abs()
        return x


def normal_cdf(z: Tensor) -> Tensor:
    """Unlike `ndtr`, it keeps its precision in the lower tail."""
    return 0.5 * torch.erfc(-z / math.sqrt(2))


def log_likelihood(z: Tensor, log_slope: Tensor, relations: Tensor | None = None) -> Tensor:
    """The log density at points with normal scores `z`; for a bound, the log probability of its side."""
    density = log_slope - 0.5 * (z.square() + math.log(2 * math.pi))
    if relations is None:
        return density
    return density.where(relations == 0, torch.special.log_ndtr(-relations * z))
