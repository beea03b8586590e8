"""The flow head on a network that someone has already trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import PositiveInt
from torch import nn

from molflow import store
from molflow.arrays import Bools, Floats
from molflow.backbones.protocol import Backbone
from molflow.config.base import Settings
from molflow.config.flow import FlowConfig
from molflow.console import counted
from molflow.domain import domain_limits, domains
from molflow.errors import MolflowError
from molflow.inputs import index_of
from molflow.measurements import read_values
from molflow.prediction import Prediction
from molflow.tables.names import listed
from molflow.target import Target
from molflow.uq.draws import Draws
from molflow.uq.head import FlowHead, context_of, fit_head

_ROUNDING = 1e-6  # relative spread that copies of one row show without any dropout
_NOT_FINITE = "the network gives no finite prediction: look for a gap in this row"


class HeadManifest(Settings):
    """
    Attributes:
        columns: Of the DataFrame that the head was fitted on, if it was one.
        backbone: A hash of the network that the head belongs to.
    """

    kind: Literal["head"] = "head"
    target: Target
    flow: FlowConfig
    context_size: PositiveInt
    domain_limits: tuple[float, float]
    columns: tuple[str, ...] | None
    backbone: str


class MCNF:
    """Predictive distributions for a frozen network.

    Args:
        backbone: From `molflow.wrap`.
        flow: Settings of the flow, as in the `[flow]` table of a training config.
    """

    def __init__(self, backbone: Backbone, *, flow: Mapping[str, Any] | None = None, seed: int = 0) -> None:
        if not isinstance(backbone, Backbone):
            raise MolflowError('MCNF needs a backbone: pass molflow.wrap(network, embedding="layer.name")')
        self._backbone, self._flow, self._seed = backbone, FlowConfig.from_mapping(flow or {}, "flow"), seed
        self._fitted: tuple[HeadManifest, FlowHead] | None = None

    def fit(self, inputs: Any, y: Any) -> Self:
        """Learn the network's errors on rows that it did **not** train on. `y` may hold gaps, and bounds like ">5"."""
        reading = read_values(y.tolist() if isinstance(y, torch.Tensor) else y, unit="none")
        draws = self._backbone.draw(inputs)
        if len(reading.labels) != len(draws):
            raise MolflowError(f"there are {counted(len(draws), 'row')} but {counted(len(reading.labels), 'value')}")
        if not (usable := _finite(draws)).all():
            raise MolflowError(f"row {usable.argmin()}, counting from 0: {_NOT_FINITE}")
        if draws.pooled.std(1).max() <= _ROUNDING * draws.pooled.abs().max():
            raise MolflowError(
                "the network's draws show no spread, so it has no dropout that molflow can turn on. Train it with "
                "nn.Dropout or F.dropout at a rate above 0, and do not put that call under `if self.training`"
            )
        reading.announce()

        head = fit_head(draws, reading.labels, self._flow, seed=self._seed).head
        manifest = HeadManifest(
            target=reading.target,
            flow=self._flow,
            context_size=head.context_size,
            domain_limits=domain_limits(_novelty(head, draws)),
            columns=tuple(map(str, inputs.columns)) if hasattr(inputs, "columns") else None,
            backbone=_fingerprint(self._backbone),
        )
        self._fitted = manifest, head
        return self

    def predict(self, inputs: Any) -> Prediction:
        """A distribution for each row."""
        manifest, head = self._require_fitted()
        draws = self._backbone.draw(_in_order(inputs, manifest.columns))
        usable = _finite(draws)
        draws = draws[usable]
        return Prediction(
            head(draws),
            manifest.target,
            status=np.where(usable, "ok", "error").tolist(),
            notes=np.where(usable, "", _NOT_FINITE).tolist(),
            domain=domains(_novelty(head, draws), manifest.domain_limits, usable),
            index=index_of(inputs),
        )

    def save(self, path: str | Path) -> None:
        """Write the fitted head. The network is not in the file: save it as you usually do."""
        manifest, head = self._require_fitted()
        store.write(path, manifest.model_dump(mode="json"), head.state_dict())

    @classmethod
    def load(cls, path: str | Path, backbone: Backbone) -> Self:
        """A saved head, on the same network, wrapped in the same way."""
        content, arrays = store.read(path)
        if content.get("kind") == "model":
            raise MolflowError(f"{path} holds a whole model: open it with molflow.load")
        manifest = HeadManifest.from_mapping(content, f"{path} is not a head that this molflow can read")
        with store.interpreting(path), torch.random.fork_rng(devices=[]):
            head = FlowHead(manifest.flow, manifest.context_size)
            head.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        loaded = cls(backbone, flow=manifest.flow.model_dump())
        loaded._fitted = manifest, head.eval()
        loaded._require_fitted()
        return loaded

    def _require_fitted(self) -> tuple[HeadManifest, FlowHead]:
        if self._fitted is None:
            raise MolflowError("the head is not fitted yet: call fit(inputs, y) first")
        if self._fitted[0].backbone != _fingerprint(self._backbone):
            raise MolflowError(
                "the network's weights, or the arguments of wrap, differ from those that the head was fitted on: "
                "restore them, or fit the head again"
            )
        return self._fitted


def _in_order(inputs: Any, columns: tuple[str, ...] | None) -> Any:
    """A DataFrame's columns as they were in `fit`; anything else as it is."""
    if columns is None or not hasattr(inputs, "columns"):
        return inputs
    named = inputs.rename(columns=str)
    if missing := [name for name in columns if name not in named]:
        raise MolflowError(f"the table lacks {listed(missing)}, which the head was fitted with")
    return named[list(columns)]


def _finite(draws: Draws) -> Bools:
    return context_of(draws).isfinite().all(1).numpy()


def _novelty(head: FlowHead, draws: Draws) -> Floats:
    """How far each row's context lies from those that the head was fitted on, in standard deviations."""
    mean, sd = head.context_moments
    return ((context_of(draws) - mean) / sd).square().mean(1).sqrt().numpy()


def _fingerprint(backbone: Backbone) -> str:
    """A hash of the backbone's settings and weights, as far as they can be seen."""
    if not isinstance(backbone, nn.Module):
        return ""
    state = backbone.state_dict().items()
    weights = {name: value.cpu().float().numpy() for name, value in state if isinstance(value, torch.Tensor)}
    return store.digest(backbone.extra_repr(), weights)
