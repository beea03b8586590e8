"""Common axes for networks whose features have axes of their own. No label is used."""

from collections.abc import Sequence

import torch
from torch import Tensor

_AXES = 32
_RIDGE = 1e-2


def common_axes(features: Sequence[Tensor]) -> Tensor:
    """The principal components of several networks' features of the same rows, `(N, 32)`, of mean length 1."""
    joined = torch.cat([_standardise(own)[0] for own in features], dim=1)
    variances, axes = torch.linalg.eigh((joined.T @ joined).double() / len(joined))
    variances, axes = variances.flip(0)[:_AXES].clamp(min=1e-6), axes.flip(1)[:, :_AXES]
    # Half-way to whitening, or the first axis, which is nearly the prediction itself, would decide every distance.
    points = joined @ (axes / variances**0.25).float()
    return points / points.norm(dim=1).mean().clamp(min=1e-6)


def fit_projection(features: Tensor, points: Tensor) -> Tensor:
    """The ridge regression from `features`, `(N, F)`, to `points`, `(N, D)`, as `(F + 1, D)`: the offset is last."""
    standard, mean, scale = _standardise(features)
    gram = (standard.T @ standard).double() / len(standard) + _RIDGE * torch.eye(standard.shape[1])
    weights = torch.linalg.solve(gram, (standard.T @ points).double() / len(standard)).float() / scale[:, None]
    return torch.cat([weights, (points.mean(0) - mean @ weights)[None]])


def _standardise(features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    mean, spread = features.mean(0), features.std(0)
    scale = spread + 0.1 * spread.mean() + 1e-6  # a unit that is nearly dead must not be blown up
    return (features - mean) / scale, mean, scale
