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
from molflow.config.network import GNNConfig, NetworkConfig
from molflow.config.recipe import Teaching
from molflow.labels import Labels
from molflow.training.checkpoints import Checkpoints, state_of
from molflow.training.corpus import Corpus
from molflow.training.descriptor_models import predict_from_descriptors
from molflow.training.members import Examples, best_guess, build_index, seeded

ConfigT = TypeVar("ConfigT", bound=NetworkConfig)
_ALIGNMENT_ROWS = 5000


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

    def distil(self, ensemble: Ensemble, examples: Examples, seed: int) -> tuple[Member, Floats]:
        """One network that predicts what the members and the descriptor models do together.

        Returns:
            The student, and how far the descriptor models move each example's out-of-fold prediction, `(N,)`.
            The student has seen every label through its teachers, so the flow learns from those, not from it.
        """
        outputs = np.stack([self._answers(network) for network in ensemble.networks])
        answers = outputs.mean(0)
        rows = np.arange(len(examples.folds))
        members_held_out = outputs[examples.folds, rows, 0]
        values = np.where(examples.scored, best_guess(examples.labels[:, 0], members_held_out), np.nan)
        others = self.checkpoints.arrays(
            "descriptor models",
            lambda: predict_from_descriptors(self.corpus.descriptors, values, examples.folds, seed),
            *(self.corpus, values, examples.folds, seed),
        )
        share = self.settings.descriptor_share
        answers[:, 0] += share * (others["all"] - answers[:, 0])

        student = copy.deepcopy(ensemble.networks[0])
        config = self._for_corpus(student.config).model_copy(update={"epochs": self.settings.student_epochs})
        with seeded(seed, 0, 2):
            self._train("student", student, Labels.exact(answers), config, side_weight=0.2)
        with seeded(seed, 0, 3):
            return self._as_member(student, ensemble, examples), share * (others["held_out"] - members_held_out)

    def _answers(self, network: Network) -> Floats:
        graphs, weights = self.corpus.graphs, state_of(network)
        return self.checkpoints.arrays("answers", lambda: {"all": network.predict(graphs)}, graphs, weights)["all"]

    def _as_member(self, student: Network, ensemble: Ensemble, examples: Examples) -> Member:
        """Match the student's axes and spread to its teachers', so that the flow fitted to them suits it."""
        graphs = self.corpus.graphs[torch.randperm(len(self.corpus.graphs))[:_ALIGNMENT_ROWS].numpy()]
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

    @staticmethod
    def _for_corpus(config: ConfigT) -> ConfigT:
        """Its labels have no noise, so there is little to overfit."""
        return config.model_copy(update={"batch_size": 128, "learning_rate": 3e-3, "weight_decay": 0.01})

    def _train(self, name: str, network: Network, labels: Labels, config: NetworkConfig, side_weight: float) -> None:
        data = self.corpus.graphs, labels, config, side_weight
        self.checkpoints.train(name, network, lambda: train_network(network, *data, name), *data)


def _log_spread(samples: Tensor) -> Tensor:
    return samples.std(1).clamp_min(1e-12).log().mean()
