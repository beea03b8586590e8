"""The network that turns a context into a flow's parameters."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Conditioners(nn.Module):
    """K perceptrons of one shape, run as one. They start out equal, and give zeros.

    Attributes:
        base: The last `unconditional` parameters, which do not depend on the context, `(K, 1, U)`.
    """

    def __init__(self, count: int, sizes: Sequence[int], unconditional: int) -> None:
        super().__init__()
        layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
        for tensor in layers[-1].parameters():
            nn.init.zeros_(tensor)
        self.weights = nn.ParameterList(layer.weight.detach().T.repeat(count, 1, 1) for layer in layers)
        self.biases = nn.ParameterList(layer.bias.detach().repeat(count, 1, 1) for layer in layers)
        self.base = nn.Parameter(torch.zeros(count, 1, unconditional))

    def forward(self, context: Tensor) -> Tensor:
        """`(N, C)` to `(K, N, D)`."""
        x = context.expand(len(self.base), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weights.parameters(), self.biases.parameters(), strict=True)):
            x = torch.baddbmm(bias, x.relu() if depth else x, weight)
        return torch.cat([x, self.base.expand(-1, len(context), -1)], dim=-1)
