"""Knowledge that costs nothing at prediction time: descriptors teach the trunk, and the ensemble one student."""

import copy
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from molflow.arrays import Floats
from molflow.backbones.alignment import fit_projection
from molflow.backbones.ensemble import Ensemble, Member, project
from molflow.backbones.gnn import GNN
from molflow.backbones.network import Network
from molflow.backbones.training import train_network
from molflow.chem.graphs import Graphs
from molflow.config.network import GNNConfig, NetworkConfig
from molflow.config.recipe import Teaching
from molflow.labels import Labels
from molflow.store import Arrays
from molflow.training.checkpoints import Checkpoints, state_of
from molflow.training.corpus import Corpus
from molflow.training.descriptor_models import predict_from_descriptors
from molflow.training.members import Examples, best_guess, build_index, seeded

ConfigT = TypeVar("ConfigT", bound=NetworkConfig)
_ALIGNMENT_ROWS = 5000
_SIDE_OUTPUT_SCALE = 3  # or a kernel would overlook them among 200 descriptors


@dataclass(frozen=True)
class Student:
    """It has seen every label through its teachers, so the flow learns from their out-of-fold draws, not from it.

    Attributes:
        shifts: How far the descriptor models move each example's out-of-fold prediction, `(N,)`.
        novelty_gap: Its log distances less theirs, on unlabelled molecules. Its axes are smoother and its clusters
            denser, so every molecule seems nearer, and a flow that was not told would give it too narrow intervals.
    """

    member: Member
    shifts: Floats
    novelty_gap: float


@dataclass(frozen=True)
class Tutor:
    corpus: Corpus
    settings: Teaching
    checkpoints: Checkpoints
    device: torch.device

    def pretrain(self, config: GNNConfig) -> Network:
        """A network that predicts RDKit's descriptors. It sees no label, so every fold and seed can share it."""
        labels = Labels.exact(self.corpus.descriptors)
        changes = {"head_width": 256, "dropout": 0.02, "huber": 0.5, "epochs": self.settings.pretraining_epochs}
        config = self._for_corpus(config).model_copy(update=changes)
        with seeded(0):
            network = GNN(config, labels.values.shape[1]).to(self.device)
            self._train("pretraining", network, labels, config, side_weight=1)
        return network

    def distil(self, ensemble: Ensemble, examples: Examples, seed: int) -> Student:
        """One network that predicts what the members and the descriptor models do together."""
        outputs = np.stack([self._answers(network) for network in ensemble.networks])
        answers, held_out = outputs.mean(0), outputs[examples.folds, np.arange(len(examples.folds))]
        others = self._ask_descriptor_models(examples, answers, held_out, seed)
        share = self.settings.descriptor_share
        answers[:, 0] += share * (others["all"] - answers[:, 0])

        network = copy.deepcopy(ensemble.networks[0])
        config = self._for_corpus(network.config).model_copy(update={"epochs": self.settings.student_epochs})
        with seeded(seed, 0, 2):
            self._train("student", network, Labels.exact(answers), config, side_weight=0.2)
        with seeded(seed, 0, 3):
            member = _as_member(network, ensemble, examples, self._sample(start=0))
            novelty_gap = _novelty_gap(member, ensemble, self._sample(start=len(examples.folds)))
        return Student(member, share * (others["held_out"] - held_out[:, 0]), novelty_gap)

    def _answers(self, network: Network) -> Floats:
        graphs, weights = self.corpus.graphs, state_of(network)
        return self.checkpoints.arrays("answers", lambda: {"all": network.predict(graphs)}, graphs, weights)["all"]

    def _ask_descriptor_models(self, examples: Examples, answers: Floats, held_out: Floats, seed: int) -> Arrays:
        """Beside the descriptors they read the members' side outputs, such as logD, which RDKit cannot compute.

        Args:
            answers: The members' mean outputs for the corpus, `(M, T)`.
            held_out: Each example's outputs from the member that left it out, `(N, T)`.
        """
        labels = examples.labels[:, 0]
        values = np.where(labels.known, best_guess(labels, held_out[:, 0]), np.nan)
        side = np.concatenate([held_out, answers[len(held_out) :]])[:, 1:]
        side = _SIDE_OUTPUT_SCALE * (side - side.mean(0)) / (side.std(0) + 1e-9)
        data = np.hstack([self.corpus.descriptors, side]), values, examples.folds, seed
        return self.checkpoints.arrays("descriptor models", lambda: predict_from_descriptors(*data), *data)

    def _sample(self, start: int) -> Graphs:
        """Random molecules of the corpus, from row `start` on."""
        graphs = self.corpus.graphs[start:]
        return graphs[torch.randperm(len(graphs))[:_ALIGNMENT_ROWS].numpy()]

    @staticmethod
    def _for_corpus(config: ConfigT) -> ConfigT:
        """Its labels have no noise, so there is little to overfit."""
        return config.model_copy(update={"batch_size": 128, "learning_rate": 3e-3, "weight_decay": 0.01})

    def _train(self, name: str, network: Network, labels: Labels, config: NetworkConfig, side_weight: float) -> None:
        data = self.corpus.graphs, labels, config, side_weight
        self.checkpoints.train(name, network, lambda: train_network(network, *data, name), *data)


def _as_member(student: Network, ensemble: Ensemble, examples: Examples, graphs: Graphs) -> Member:
    """Match the student's axes and spread on `graphs` to its teachers', so that the flow fitted to them suits it."""
    points, log_spreads = [], []
    for member in ensemble:
        draws, features = member.network.draw_with_features(graphs)
        points.append(project(features, member.projection))
        log_spreads.append(_log_spread(draws.pooled))
    draws, features = student.draw_with_features(graphs)
    projection = fit_projection(features, torch.stack(points).mean(0))
    spread = (torch.stack(log_spreads).mean() - _log_spread(draws.pooled)).exp().item()
    index = build_index(student, projection, examples, np.flatnonzero(examples.scored))
    return Member(student, projection, index, spread)


def _novelty_gap(student: Member, ensemble: Ensemble, unlabelled: Graphs) -> float:
    if not len(unlabelled):
        return 0.0
    ours, theirs = (backbone.draw_with_novelty(unlabelled)[1] for backbone in (Ensemble([student]), ensemble))
    return (ours - theirs).mean().item()


def _log_spread(samples: Tensor) -> Tensor:
    return samples.std(1).clamp_min(1e-12).log().mean()
