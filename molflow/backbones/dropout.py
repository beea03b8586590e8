"""Dropout whose Monte Carlo masks are stored with the network.

A seed cannot make a row's draws independent of its batch. Masks that all rows share can.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_active_masks: ContextVar[dict[nn.Module, Tensor] | None] = ContextVar("active_masks", default=None)


class FixedDropout(nn.Module):
    """Ordinary dropout in training. Within `drawing`, it turns `(N, W)` into `(S, N, W)`, one copy for each mask."""

    masks: Tensor

    def __init__(self, width: int, rate: float, draws: int) -> None:
        super().__init__()
        self.rate = rate
        self.register_buffer("masks", balanced_masks(draws, width, rate))

    def forward(self, x: Tensor) -> Tensor:
        if (active := _active_masks.get()) is not None:
            return x * active[self].unsqueeze(1)
        return nn.functional.dropout(x, self.rate, self.training)


def balanced_masks(draws: int, width: int, rate: float, generator: torch.Generator | None = None) -> Tensor:
    """Scaled masks, `(draws, width)`, that drop every unit equally often, so that few draws have an unbiased mean."""
    dropped = min(max(round(rate * draws), 1), draws - 1)
    kept = torch.rand(draws, width, generator=generator).argsort(dim=0) >= dropped
    return kept * (draws / (draws - dropped))


@contextmanager
def drawing(network: nn.Module, draws: int | None = None) -> Iterator[None]:
    """Make the network's dropout layers draw: with their stored masks, or with `draws` others, the same each time."""
    generator = torch.Generator().manual_seed(0)
    masks: dict[nn.Module, Tensor] = {}
    for layer in network.modules():
        if isinstance(layer, FixedDropout):
            stored = layer.masks
            masks[layer] = balanced_masks(draws, stored.shape[1], layer.rate, generator).to(stored) if draws else stored
    token = _active_masks.set(masks)
    try:
        yield
    finally:
        _active_masks.reset(token)
