"""What the flow head relies on, for every kind of backbone."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.nn import GIN, MLP, AttentiveFP, global_mean_pool

import molflow
from molflow.backbones.protocol import Backbone
from molflow.chem.featurizer import GraphFeaturizer
from molflow.config.benchmark import BenchmarkConfig
from molflow.config.recipe import Recipe
from molflow.labels import Labels
from molflow.training.recipe import fit

ROWS = 24
NUMBERS = np.random.default_rng(0).normal(size=(ROWS, 4)).astype(np.float32)
Y = NUMBERS.sum(1)
QUICK = {"epochs": 2, "min_steps": 0, "head_width": 32}


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = nn.Linear(4, 32), nn.Linear(32, 1)

    def forward(self, x):
        return self.out(F.dropout(self.hidden(x).tanh(), 0.2, self.training))


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.out = nn.GRU(1, 8, num_layers=2, dropout=0.3, batch_first=True), nn.Linear(8, 1)

    def forward(self, x):
        return self.out(self.gru(x[..., None])[0][:, -1])


class TakesBatches(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk, self.head = GIN(4, 16, 2, norm="batch_norm"), MLP([16, 16, 1], dropout=0.2)

    def forward(self, data):
        return self.head(global_mean_pool(self.trunk(data.x, data.edge_index), data.batch))


def graphs():
    def chain(size):
        edges = torch.stack([torch.arange(size - 1), torch.arange(1, size)])
        return Data(torch.randn(size, 4), torch.cat([edges, edges.flip(0)], 1), torch.randn(2 * size - 2, 2))

    return [chain(2 + row % 5) for row in range(ROWS)]


def molecules():
    return GraphFeaturizer()([f"{'C' * size}{end}" for size in range(1, 7) for end in ("O", "N", "Cl", "C#N")]).inputs


def trained(inputs, published):
    settings = {"mlp": QUICK, "gnn": QUICK | {"width": 16, "layers": 2}, "flow": {"epochs": 1}}
    recipe = BenchmarkConfig(data="", published=settings).published if published else Recipe(folds=2, **settings)
    return fit(inputs, Labels.exact(Y), recipe).backbone, inputs


def wrapped(embedding, *layers):
    return molflow.wrap(nn.Sequential(*layers), embedding=embedding), NUMBERS


BACKBONES = {
    "mlp": lambda: trained(NUMBERS, published=False),
    "published mlp": lambda: trained(NUMBERS, published=True),
    "gnn": lambda: trained(molecules(), published=False),
    "published gnn": lambda: trained(molecules(), published=True),
    "module dropout": lambda: wrapped("1", nn.Linear(4, 32), nn.BatchNorm1d(32), nn.Dropout(0.2), nn.Linear(32, 1)),
    "alpha dropout": lambda: wrapped("0", nn.Linear(4, 32), nn.SELU(), nn.AlphaDropout(0.2), nn.Linear(32, 1)),
    "transformer": lambda: wrapped(
        "1",
        nn.Unflatten(1, (2, 2)),
        nn.TransformerEncoderLayer(2, 2, 8, batch_first=True, norm_first=True),
        nn.Flatten(),
        nn.Linear(4, 1),
    ),
    "functional dropout": lambda: (molflow.wrap(Functional().double(), embedding="hidden"), NUMBERS),
    "recurrent dropout": lambda: (molflow.wrap(Recurrent(), embedding="gru"), NUMBERS),
    "graph batches": lambda: (molflow.wrap(TakesBatches(), embedding="trunk", draws=8), graphs()),
    "graph tensors": lambda: (molflow.wrap(AttentiveFP(4, 8, 1, 2, 1, 1, 0.2), embedding="lin1", draws=8), graphs()),
}


@pytest.mark.parametrize("kind", BACKBONES)
def test_the_contract(kind):
    torch.manual_seed(0)
    backbone, inputs = BACKBONES[kind]()
    state, modes = copy.deepcopy(backbone.state_dict()), [layer.training for layer in backbone.modules()]
    random_state = torch.get_rng_state()

    draws = backbone.draw(inputs)
    assert isinstance(backbone, Backbone)
    assert [(len(part), part.ndim) for part in vars(draws).values()] == [(ROWS, 3), (ROWS, 2), (ROWS, 2)]
    assert all(part.isfinite().all() and not part.requires_grad for part in vars(draws).values())
    assert (draws.samples.std(-1) > 1e-4).all()
    assert (draws.embedding.std(0) > 1e-4).any()

    for rows in [5], [7, 3, 20, 3]:
        some = [inputs[row] for row in rows] if isinstance(inputs, list) else inputs[np.array(rows)]
        torch.testing.assert_close(vars(backbone.draw(some)), vars(draws[rows]), atol=2e-4, rtol=1e-4)

    lower, upper = molflow.MCNF(backbone, flow={"epochs": 2}).fit(inputs, Y).predict(inputs[:3]).interval(0.9)
    assert (lower < upper).all()

    torch.testing.assert_close(backbone.state_dict(), state, atol=0, rtol=0)
    assert [layer.training for layer in backbone.modules()] == modes
    assert torch.equal(torch.get_rng_state(), random_state)
