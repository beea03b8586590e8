"""How near a row lies to the training data, and what was measured there."""

from typing import Self

import torch
from torch import Tensor, nn

DISTANCES = slice(2)  # the columns of an index's output that are log distances
_NEAREST = 3
_ROWS_PER_CLUSTER = 8
_MOST_CLUSTERS = 2048  # keeps the cost of building and searching linear in the rows
_ROUNDS = 8


class ClusterIndex(nn.Module):
    """Small clusters of training rows. It holds neither a single row nor a single measurement.

    Attributes:
        centres: `(C, D)`.
        means, spreads: Of the labels in each cluster, `(C,)`.
    """

    centres: Tensor
    means: Tensor
    spreads: Tensor

    def __init__(self, centres: Tensor, means: Tensor, spreads: Tensor) -> None:
        super().__init__()
        self.register_buffer("centres", centres)
        self.register_buffer("means", means)
        self.register_buffer("spreads", spreads)

    @classmethod
    def build(cls, points: Tensor, labels: Tensor) -> Self:
        """Cluster `points`, `(N, D)`, by k-means, with torch's global generator."""
        count = min(len(points) // _ROWS_PER_CLUSTER + 1, _MOST_CLUSTERS)
        centres = points[torch.randperm(len(points))[:count]]
        for _ in range(_ROUNDS):
            cluster = _nearest(points, centres)
            # The few rows of a tiny cluster join others, so that no label can be read back.
            sizes = cluster.bincount(minlength=len(centres))
            centres = _means(points, cluster, len(centres))[sizes >= min(3, int(sizes.max()))]
        cluster = _nearest(points, centres)
        sizes = cluster.bincount(minlength=len(centres))
        means = _means(labels[:, None], cluster, len(centres))[:, 0]
        spreads = _means((labels - means[cluster]).abs()[:, None], cluster, len(centres))[:, 0]
        kept = sizes >= min(2, int(sizes.max()))
        return cls(centres[kept], means[kept], spreads[kept])

    def forward(self, points: Tensor, predictions: Tensor) -> Tensor:
        """Log mean distance to the nearest clusters, log distance to the first, their labels' mean less the
        prediction, and their labels' spread, `(N, 4)`."""
        squares = torch.addmm(self.centres.square().sum(1), points, self.centres.T, alpha=-2)
        index = squares.topk(min(_NEAREST + 1, len(self.centres)), largest=False).indices
        distances = (points[:, None] - self.centres[index]).norm(dim=-1)
        # A cluster's weight falls to 0 as it leaves the nearest, so rounding cannot make the result jump.
        weights = distances.amax(1, keepdim=True) - distances + 1e-9
        weights = weights / weights.sum(1, keepdim=True)
        mean = (weights * self.means[index]).sum(1)
        spread = (weights * (self.spreads[index] + (self.means[index] - mean[:, None]).abs())).sum(1)
        floor = 0.01  # distances are of order one
        log_distances = [(distance + floor).log() for distance in (distances.mean(1), distances.amin(1))]
        return torch.stack([*log_distances, mean - predictions, spread], dim=1)


def _nearest(points: Tensor, centres: Tensor) -> Tensor:
    return torch.cat([torch.cdist(batch, centres).argmin(1) for batch in points.split(1024)])


def _means(values: Tensor, cluster: Tensor, count: int) -> Tensor:
    totals = values.new_zeros(count, values.shape[1]).index_add_(0, cluster, values)
    return totals / cluster.bincount(minlength=count).clamp(min=1)[:, None]
