"""All that a model file says about its model, besides the arrays."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from molflow import store
from molflow.chem.featurizer import GraphFeaturizer
from molflow.config.base import Settings
from molflow.config.flow import FlowConfig
from molflow.config.mlp import MLPConfig
from molflow.config.network import GNNConfig
from molflow.errors import MolflowError
from molflow.tabular import TableFeaturizer
from molflow.target import Target
from molflow.uq.correction import Correction

SHIPPED = "solubility"
_PRETRAINED = Path(__file__).parent / "pretrained"


class DataRecord(Settings):
    """A file or table that went into the model."""

    name: str
    use: str
    rows: int
    sha256: str
    credit: str | None = None
    licence: str | None = None


class Provenance(Settings):
    """How the model was made. Nothing here changes a prediction.

    Attributes:
        recipe: The whole training config.
        figures: The metrics on out-of-fold rows, before any `calibrate`.
        start: The fingerprint of the model that was fine-tuned, if one was.
    """

    description: str
    data: tuple[DataRecord, ...]
    recipe: dict[str, Any]
    seed: int
    libraries: dict[str, str]
    figures: dict[str, float]
    start: str | None = None


class Manifest(Settings):
    """
    Attributes:
        targets: What the networks' outputs learnt. The first is the one predicted.
        gnn, mlp: The networks' architecture; the one that suits the featuriser is set.
        bare: The flow sees only one network's draws and hidden layer, as published.
        domain_limits: The novelty above which a row is `edge`, and that above which it is `out`.
        corrections: One for each `calibrate`, applied in order.
    """

    kind: Literal["model"] = "model"
    targets: Annotated[tuple[Target, ...], Field(min_length=1, max_length=1000)]
    featurizer: Annotated[GraphFeaturizer | TableFeaturizer, Field(discriminator="kind")]
    gnn: GNNConfig | None = None
    mlp: MLPConfig | None = None
    members: Annotated[int, Field(ge=1, le=20)]
    bare: bool
    flow: FlowConfig
    context_size: PositiveInt
    domain_limits: tuple[float, float]
    corrections: tuple[Correction, ...] = ()
    provenance: Provenance


def locate(model: str | Path) -> Path:
    """The file that a `--model` means."""
    return _PRETRAINED / f"{SHIPPED}.safetensors" if model == SHIPPED else Path(model)


def read_model_file(model: str | Path) -> tuple[Manifest, store.Arrays]:
    path = locate(model)
    content, arrays = store.read(path)
    if content.get("kind") == "head":
        raise MolflowError(f"{path} holds a flow for a network of your own: open it with molflow.MCNF")
    return Manifest.from_mapping(content, f"{path} is not a model that this molflow can read"), arrays
