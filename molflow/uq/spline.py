"""zuko's rational-quadratic spline with its gradient written out, for training.

On a small batch the time goes into dispatching the spline's many tensor operations, and their gradients', not into
arithmetic. NumPy dispatches them several times faster. Predictions use zuko's own spline.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

_BOUND = 5.0  # zuko's: the spline is the identity beyond it
_LOG_SLOPE = -math.log(1e-3)  # zuko's: the logs of slopes are squashed to within it


class SplineWithGradient(torch.autograd.Function):
    """From points `(...)` and parameters `(..., 3 K - 1)` to their images and the logs of the slopes there.

    In a point's bin, t runs from 0 to 1, s is the mean slope, and d0 and d1 are the slopes at the ends.
    """

    @staticmethod
    def forward(ctx: Any, points: Tensor, parameters: Tensor) -> tuple[Tensor, Tensor]:
        x = points.detach().numpy().ravel()
        raw = np.ascontiguousarray(parameters.detach().numpy().reshape(len(x), -1).T)
        bins, rows, inside = (len(raw) + 1) // 3, np.arange(len(x)), np.abs(x) < _BOUND

        squash = np.abs(raw) / _LOG_SLOPE
        squash[: 2 * bins] *= 2
        squash = 1 / (1 + squash)
        positive = np.exp(raw * squash)
        sizes = positive[: 2 * bins].reshape(2, bins, -1)  # widths, then heights
        sizes *= 2 * _BOUND / sizes.sum(1, keepdims=True)
        slopes = np.ones_like(raw[: bins + 1])
        slopes[1:-1] = positive[2 * bins :]

        ends = np.tri(bins, dtype=raw.dtype) @ sizes  # from -_BOUND
        k = (ends[0, :-1] < x + _BOUND).sum(0)
        size, d0, d1 = sizes[:, k, rows], slopes[k, rows], slopes[k + 1, rows]
        start = ends[:, k, rows] - size
        width, height = size
        s, t = height / width, np.minimum(np.maximum((x + _BOUND - start[0]) / width, 0), 1)
        tt, u, vv, bend = t * t, t * (1 - t), (1 - t) ** 2, d0 + d1 - 2 * s
        denominator, rise = s + bend * u, d1 * tt + 2 * s * u + d0 * vv
        share = (s * tt + d0 * u) / denominator
        y = np.where(inside, start[1] - _BOUND + height * share, x)
        log_slope = inside * np.log(rise * (s / denominator) ** 2)

        def gradients(by_image: Tensor, by_log_slope: Tensor) -> tuple[Tensor, Tensor]:
            passed = by_image.numpy().ravel()
            by_y, by_log = passed * inside, by_log_slope.numpy().ravel() * inside
            by_numerator, by_rise = by_y * height / denominator, by_log / rise
            by_denominator = -by_numerator * share - 2 * by_log / denominator
            by_s = by_numerator * tt + by_denominator * (1 - 2 * u) + 2 * (by_rise * u + by_log / s)
            by_u = by_numerator * d0 + by_denominator * bend + 2 * by_rise * s
            by_t = by_u * (1 - 2 * t) + 2 * (t * by_numerator * s + by_rise * (t * d1 - (1 - t) * d0))
            by_x = by_t / width
            by_start = np.array([-by_x, by_y])
            by_size = np.array([-by_s * s / width - by_x * t, by_y * share + by_s / width])

            by_sizes = by_start[:, None] * (np.arange(bins)[:, None] < k)
            by_sizes[:, k, rows] = by_size
            by_sizes -= (by_start * start + by_size * size)[:, None] / (2 * _BOUND)  # they sum to a constant
            by_slopes = np.zeros_like(slopes)
            by_slopes[k, rows] = (by_numerator + by_denominator) * u + by_rise * vv
            by_slopes[k + 1, rows] = by_denominator * u + by_rise * tt
            by_raw = np.concatenate([by_sizes.reshape(2 * bins, -1), by_slopes[1:-1]]) * positive * squash * squash
            return _like(np.where(inside, by_x, passed), points), _like(by_raw.T, parameters)

        ctx.gradients = gradients
        return _like(y, points), _like(log_slope, points)

    @staticmethod
    def backward(ctx: Any, *by_outputs: Tensor) -> Any:
        return ctx.gradients(*by_outputs)


def _like(values: np.ndarray, tensor: Tensor) -> Tensor:
    return torch.from_numpy(values.reshape(tensor.shape))
