"""Stand-ins for the two torch-geometric operators that the graph network uses, with the same weights and results.

Importing torch-geometric takes longer than all the rest of a small prediction, so a loaded model runs on these.
"""

from torch import Tensor, nn


class GraphConv(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin_rel = nn.Linear(in_channels, out_channels)
        self.lin_root = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        source, target = edge_index
        return self.lin_rel(global_add_pool(x.index_select(-2, source), target, x.shape[-2])) + self.lin_root(x)


def global_add_pool(x: Tensor, batch: Tensor, size: int) -> Tensor:
    """Sum the rows of `x`, `(..., A, W)`, into the `size` rows that `batch` names."""
    return x.new_zeros(*x.shape[:-2], size, x.shape[-1]).index_add_(-2, batch, x)
