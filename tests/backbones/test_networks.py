import numpy as np
import pytest
import torch

from molflow.backbones.dropout import balanced_masks
from molflow.backbones.gnn import GNN
from molflow.backbones.mlp import MLP
from molflow.backbones.muon import orthogonalise
from molflow.backbones.neighbours import ClusterIndex
from molflow.backbones.training import train_network
from molflow.chem.featurizer import GraphFeaturizer
from molflow.config.mlp import MLPConfig
from molflow.config.network import GNNConfig
from molflow.labels import ABOVE, Labels


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_masks_drop_each_unit_equally_often():
    masks = balanced_masks(50, 64, 0.1)
    assert ((masks == 0).sum(0) == 5).all()
    torch.testing.assert_close(masks.mean(0), torch.ones(64))


@pytest.mark.parametrize(("trunk_dropout", "copies"), [(0.0, 1), (0.2, 10)])
def test_the_trunk_runs_once_unless_it_has_dropout(trunk_dropout, copies):
    network = GNN(GNNConfig(width=16, layers=2, draws=10, trunk_dropout=trunk_dropout), 1).eval()
    sizes = []
    network.final_norm.register_forward_hook(lambda _, __, atoms: sizes.append(atoms.numel()))
    draws = network.draw(GraphFeaturizer()(["CCO", "c1ccccc1"]).inputs)
    assert sizes == [copies * 9 * 16]
    assert draws.samples.shape == (2, 1, 10)
    assert (draws.pooled.std(1) > 0).all()


@pytest.mark.parametrize("trunk_dropout", [0.0, 0.2])
def test_the_light_operators_match_torch_geometric(trunk_dropout):
    config = GNNConfig(width=16, layers=3, draws=10, trunk_dropout=trunk_dropout)
    plain, quick = GNN(config, 1).eval(), GNN(config, 1, quick_start=True).eval()
    quick.load_state_dict(plain.state_dict())
    graphs = GraphFeaturizer()(["C", "CC(=O)Oc1ccccc1C(=O)O", "[Na+].[Cl-]", "C12C3C4C1C5C2C3C45"]).inputs
    assert type(plain.layers[0].conv).__module__.startswith("torch_geometric")
    torch.testing.assert_close(quick.draw(graphs).samples, plain.draw(graphs).samples)
    torch.testing.assert_close(quick.draw(graphs).embedding, plain.draw(graphs).embedding)


def test_a_bound_does_not_pull_the_prediction_down_to_it():
    x = np.linspace(-2, 2, 400, dtype=np.float32)[:, None]
    truth = np.full((400, 1), 3.0) + x
    censored = np.arange(400)[:, None] % 2 == 0
    labels = Labels(np.where(censored, -2, truth), censored * ABOVE)
    config = MLPConfig(head_width=32, epochs=60, min_steps=0, batch_size=64)
    network = MLP(config, 1, 1)
    train_network(network, x, labels, config, 1, "")
    assert np.abs(network.predict(x).numpy() - truth).mean() < 0.15


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_muon_evens_out_singular_values(shape):
    matrix = torch.randn(shape) * torch.linspace(0.1, 1, shape[1])
    values = torch.linalg.svdvals(orthogonalise(matrix))
    assert values.min() > 0.6
    assert values.max() < 1.3


def test_the_index_knows_distance_and_local_labels_but_no_single_row():
    points = torch.cat([torch.randn(200, 4), torch.full((1, 4), 30.0)])
    labels = torch.cat([points[:200, 0], torch.tensor([99.0])])
    index = ClusterIndex.build(points, labels)
    assert not torch.isin(index.means, labels).any()
    near, far = index(torch.tensor([[-1.0, 0, 0, 0], [0, -9.0, 0, 0]]), torch.zeros(2))
    assert far[0] > near[0] + 1.5
    assert near[2] == pytest.approx(-1, abs=0.5)
