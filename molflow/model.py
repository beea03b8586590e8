"""A trained model: what the commands and notebooks both call."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch

from molflow import store
from molflow.arrays import Bools, Floats, Ints
from molflow.backbones.devices import choose_device
from molflow.backbones.ensemble import Ensemble, Member
from molflow.backbones.gnn import GNN
from molflow.backbones.mlp import MLP
from molflow.backbones.network import Network
from molflow.chem.featurizer import GraphFeaturizer
from molflow.console import track
from molflow.domain import domains
from molflow.errors import MolflowError
from molflow.featurized import Featurized
from molflow.identity import row_keys
from molflow.inputs import index_of, structures_of
from molflow.labels import Labels
from molflow.manifest import SHIPPED, Manifest, locate, read_model_file
from molflow.memory import Memory
from molflow.prediction import Prediction
from molflow.tabular import TableFeaturizer
from molflow.target import Target
from molflow.uq.correction import Correction
from molflow.uq.draws import Draws
from molflow.uq.head import FlowHead

if TYPE_CHECKING:
    from molflow.explanation import Explanation

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `molflow.load` or `molflow.train`.

    Its public part is `predict`, `embed`, `calibrate`, `explain`, `save` and `target`.
    """

    manifest: Manifest
    backbone: Ensemble
    head: FlowHead
    memory: Memory

    @property
    def target(self) -> Target:
        return self.manifest.targets[0]

    def predict(self, inputs: Any, *, parent: bool = False) -> Prediction:
        """A distribution for each row. A row that cannot be read keeps its place, with a reason.

        Args:
            inputs: SMILES or RDKit molecules (one, a list or a Series), or a DataFrame that has a column of them.
                For a tabular model, a DataFrame or an array.
            parent: Strip known counter-ions and solvents, and neutralise.
        """
        return replace(self.score(self.featurize(inputs, parent=parent)), index=index_of(inputs))

    def embed(self, inputs: Any, *, parent: bool = False) -> Floats:
        """h(x), as the flow sees it, `(N, H)`; NaN in a row that cannot be read."""
        featurized = self.featurize(inputs, parent=parent)
        embedding = self._draw(featurized.inputs)[0].embedding.numpy()
        placed = np.full((len(featurized.status), embedding.shape[1]), np.nan, dtype=embedding.dtype)
        placed[featurized.usable] = embedding
        return placed

    def calibrate(
        self,
        inputs: Any,
        y: Any,
        unit: str | None = None,
        *,
        level: float | Iterable[float] = 0.9,
        parent: bool = False,
    ) -> "Model":
        """A copy that is corrected for your own assay. The `molflow` logger gets the figures before and after.

        Args:
            y: A value or a bound, such as `">200"`, for each row; or the name of a column of `inputs`.
            unit: Their unit, if it is not the model's own.
            level: The intervals that get a conformal step.
        """
        from molflow.calibration import calibrate_values

        return calibrate_values(self, inputs, y, unit, level, parent)

    def explain(self, inputs: Any, *, above: Any = (), below: Any = (), parent: bool = False) -> "Explanation":
        """A card for each of the first 100 molecules: its atoms coloured, its distribution and its neighbours.

        `above` and `below` are thresholds, such as `"100uM"`. The rest is as for `predict`.
        """
        from molflow.explanation import explain

        return explain(self, inputs, above=above, below=below, parent=parent)

    def save(self, path: str | Path) -> None:
        store.write(path, self.manifest.model_dump(mode="json"), self._arrays())

    @property
    def is_molecular(self) -> bool:
        return isinstance(self.manifest.featurizer, GraphFeaturizer)

    @property
    def training_structures(self) -> tuple[list[str], Labels] | None:
        return self.memory.measured

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that `save` writes."""
        return store.digest(json.dumps(self.manifest.model_dump(mode="json")), self._arrays())

    def featurize(self, inputs: Any, *, parent: bool = False) -> Featurized:
        featurizer = self.manifest.featurizer
        if isinstance(featurizer, GraphFeaturizer):
            return featurizer(structures_of(inputs), parent=parent)
        if parent:
            raise MolflowError("this model reads a numeric table, which has no parent structures: leave out --parent")
        return featurizer(inputs)

    def score(self, featurized: Featurized) -> Prediction:
        draws, novelty = self._draw(featurized.inputs)
        predictive = self.head(draws)
        for correction in self.manifest.corrections:
            predictive = correction.apply(predictive)
        return Prediction(
            predictive,
            self.target,
            status=featurized.status,
            notes=featurized.notes,
            domain=domains(novelty.numpy(), self.manifest.domain_limits, featurized.usable),
            smiles=featurized.smiles,
            weights=featurized.weights,
        )

    def keys(self, featurized: Featurized) -> Ints:
        """A hash for each usable row, which copies of the row share."""
        return row_keys(featurized)

    def has_seen(self, featurized: Featurized) -> Bools:
        """Whether the model learnt from a measurement of its property on each usable row."""
        targets = self.manifest.targets
        same = [0, *(i for i, target in enumerate(targets) if target.is_concentration and self.target.is_concentration)]
        return self.memory.has_seen(row_keys(featurized), same)

    def with_correction(self, correction: Correction, keys: Ints) -> Self:
        """A copy that applies one more correction, which was fitted on the rows with these keys."""
        manifest = self.manifest.model_copy(update={"corrections": (*self.manifest.corrections, correction)})
        return replace(self, manifest=manifest, memory=self.memory.including(keys))

    def __repr__(self) -> str:
        return f"<molflow.Model of {self.target}>"

    def _draw(self, inputs: Any) -> tuple[Draws, torch.Tensor]:
        starts: Iterable[int] = range(0, max(len(inputs), 1), _ROWS_AT_ONCE)
        if len(inputs) > 4 * _ROWS_AT_ONCE:
            starts = track(starts, "scoring")
        parts = [self.backbone.draw_with_novelty(inputs[start : start + _ROWS_AT_ONCE]) for start in starts]
        return Draws.concatenate([draws for draws, _ in parts]), torch.cat([novelty for _, novelty in parts])

    def _arrays(self) -> dict[str, Any]:
        modules = {**self.backbone.state_dict(), **self.head.state_dict(prefix="head.")}
        return {name: tensor.cpu() for name, tensor in modules.items()} | self.memory.arrays()


def load(model: str | Path = SHIPPED, *, device: str = "auto") -> Model:
    """The shipped solubility model, or the one in a file. `device` is `auto`, `cpu` or `cuda`."""
    manifest, arrays = read_model_file(model)
    place = choose_device(device)

    def state(prefix: str) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(array) for name, array in store.section(arrays, prefix).items()}

    # New layers draw random weights, which must not move the caller's generator.
    with store.interpreting(locate(model)), torch.random.fork_rng(devices=[]):
        members = [
            Member.restore(_network(manifest).to(place), state(f"members.{i}.")) for i in range(manifest.members)
        ]
        head = FlowHead(manifest.flow, manifest.context_size)
        head.load_state_dict(state("head."))
        memory = Memory.from_arrays(arrays, len(manifest.targets))
    return Model(manifest, Ensemble(members, bare=manifest.bare), head.eval(), memory)


def _network(manifest: Manifest) -> Network:
    targets = len(manifest.targets)
    match manifest:
        case Manifest(featurizer=GraphFeaturizer(), gnn=config) if config:
            return GNN(config, targets, quick_start=True)
        case Manifest(featurizer=TableFeaturizer(width=width), mlp=config) if config:
            return MLP(config, width, targets)
    raise ValueError("its network does not suit its featuriser")
