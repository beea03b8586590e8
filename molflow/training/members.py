"""Training the networks of an ensemble, each without its own fold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from molflow.arrays import Bools, Floats, Ints
from molflow.backbones.alignment import common_axes, fit_projection
from molflow.backbones.ensemble import Member, project
from molflow.backbones.neighbours import ClusterIndex
from molflow.backbones.network import Network
from molflow.backbones.training import train_network
from molflow.chem.graphs import Graphs
from molflow.config.recipe import Recipe
from molflow.labels import Labels
from molflow.training.checkpoints import Checkpoints
from molflow.training.folds import NEVER_HELD_OUT


@dataclass(frozen=True)
class Examples:
    """N labelled rows.

    Attributes:
        labels: `(N, T)`. The first target is the one predicted; the others only help.
        groups: Equal for copies of one row, `(N,)`.
        folds: The member that leaves each row out, `(N,)`, or `NEVER_HELD_OUT`.
        pooled: Rows whose first target comes from another assay. The networks learn from them, and the flow does not.
    """

    inputs: Any
    labels: Labels
    groups: Ints
    folds: Ints
    pooled: Bools | np.bool_ = np.False_

    @property
    def scored(self) -> Bools:
        """Which rows have a first target of their own."""
        return self.labels.known[:, 0] & ~self.pooled

    @property
    def are_molecules(self) -> bool:
        return isinstance(self.inputs, Graphs)

    def never_held_out(self) -> Self:
        return replace(self, folds=np.full(len(self.folds), NEVER_HELD_OUT))


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Seed torch within a block, and give the caller's generator back unchanged."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        yield


def train_member(
    network: Network, examples: Examples, fold: int, recipe: Recipe, checkpoints: Checkpoints, seed: int
) -> Network:
    """The network, trained on all rows but those of `fold`."""
    rows = np.flatnonzero(examples.folds != fold)
    data = examples.inputs[rows], examples.labels[rows], network.config, recipe.side_weight
    name = f"member {fold + 1}"
    with seeded(seed, fold, 1):
        checkpoints.train(name, network, lambda: train_network(network, *data, name), *data, seed)
    return network


def align(networks: Sequence[Network], examples: Examples) -> list[Member]:
    """Give the network of each fold its map to common axes and its index, both from its own training rows alone."""
    rows = np.flatnonzero(examples.scored)
    features = [network.draw_with_features(examples.inputs[rows])[1] for network in networks]
    points = common_axes(features)
    members = []
    for fold, network in enumerate(networks):
        own = examples.folds[rows] != fold
        projection = fit_projection(features[fold][own], points[own])
        members.append(Member(network, projection, build_index(network, projection, examples, rows[own])))
    return members


def build_index(network: Network, projection: Tensor, examples: Examples, rows: Ints) -> ClusterIndex:
    draws, features = network.draw_with_features(examples.inputs[rows])
    values = best_guess(examples.labels[rows, 0], draws.pooled.mean(1).numpy())
    return ClusterIndex.build(project(features, projection), torch.tensor(values, dtype=torch.float32))


def best_guess(labels: Labels, predicted: Floats) -> Floats:
    """The labels, with the prediction in place of a gap, or of a bound that it respects."""
    return np.where(~labels.known | (labels.relations * (predicted - labels.values) > 0), predicted, labels.values)
