"""The network for molecules."""

from itertools import accumulate
from types import ModuleType

import torch
from torch import Tensor, nn

from molflow.backbones import light
from molflow.backbones.dropout import FixedDropout
from molflow.backbones.network import Network
from molflow.chem.graphs import ATOM_CODES, DESCRIPTOR_COUNT, Graphs
from molflow.config.network import GNNConfig

_CODE_STARTS = torch.tensor([0, *accumulate(ATOM_CODES.values())][:-1])
_TYPICAL_ATOMS = 20  # keeps the summed readout of order one


class Layer(nn.Module):
    """One residual round of message passing. Bond orders need no messages: each atom's codes count them."""

    def __init__(self, config: GNNConfig, operators: ModuleType) -> None:
        super().__init__()
        width = config.width
        self.norm = nn.LayerNorm(width)
        self.conv = operators.GraphConv(width, width)
        self.dropout = (
            FixedDropout(width, config.trunk_dropout, config.draws) if config.trunk_dropout else nn.Identity()
        )

    def forward(self, atoms: Tensor, edge_index: Tensor) -> Tensor:
        return atoms + self.dropout(nn.functional.silu(self.conv(self.norm(atoms), edge_index)))


class GNN(Network):
    """A message-passing network on `Graphs`, built on torch-geometric. With `quick_start`, on its light stand-ins."""

    def __init__(self, config: GNNConfig, targets: int, *, quick_start: bool = False) -> None:
        operators = light if quick_start else _geometric()
        self.pool = operators.global_add_pool
        self.full_readout = config.readout == "full"
        super().__init__(config, 2 * config.width + DESCRIPTOR_COUNT if self.full_readout else config.width, targets)
        self.embed = nn.EmbeddingBag(sum(ATOM_CODES.values()), config.width, mode="sum")
        nn.init.normal_(self.embed.weight, std=0.15)
        self.layers = nn.ModuleList(Layer(config, operators) for _ in range(config.layers))
        self.final_norm = nn.LayerNorm(config.width)

    def atom_states(self, graphs: Graphs) -> Tensor:
        """Each atom after message passing, `(A, W)`."""
        device = self.centre.device
        atoms = self.embed((torch.from_numpy(graphs.atoms) + _CODE_STARTS).to(device))
        edge_index = torch.from_numpy(graphs.edge_index()).to(device)
        for layer in self.layers:
            atoms = layer(atoms, edge_index)
        return self.final_norm(atoms)

    def read_out(self, atoms: Tensor, graphs: Graphs) -> Tensor:
        """From the atoms' states, `(A, W)`, to the molecules' features, `(N, F)`."""
        sizes = torch.from_numpy(graphs.sizes).to(atoms.device)
        total = self.pool(atoms, torch.repeat_interleave(sizes), size=len(graphs))
        mean = total / sizes.unsqueeze(1)
        if not self.full_readout:
            return mean
        descriptors = self.describe(graphs).to(atoms.device).expand(*mean.shape[:-1], -1)
        return torch.cat([total / _TYPICAL_ATOMS, mean, descriptors], dim=-1)

    def encode(self, inputs: Graphs) -> Tensor:
        return self.read_out(self.atom_states(inputs), inputs)

    def describe(self, inputs: Graphs) -> Tensor:
        return torch.from_numpy(inputs.descriptors)


def _geometric() -> ModuleType:
    import torch_geometric.nn

    return torch_geometric.nn
