"""The network for numeric tables."""

import torch
from torch import Tensor

from molflow.arrays import Floats
from molflow.backbones.network import Network

_MOST_DESCRIBED = 16


class MLP(Network):
    """The dense head alone. Its inputs are standardised columns, `(N, F)`."""

    def encode(self, inputs: Floats) -> Tensor:
        return torch.tensor(inputs, dtype=torch.float32, device=self.centre.device)

    def describe(self, inputs: Floats) -> Tensor:
        """The columns themselves, unless there are so many that the flow would overfit them."""
        columns = torch.tensor(inputs, dtype=torch.float32)
        return columns if columns.shape[1] <= _MOST_DESCRIBED else columns[:, :0]
