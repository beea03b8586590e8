"""The tabular network."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from molflow.config.network import Depth, NetworkConfig, Rate, Width


class MLPConfig(NetworkConfig):
    """The dense head alone, on a table's standardised columns."""

    head_width: Width = 64
    head_layers: Depth = 3
    dropout: Annotated[Rate, Field(gt=0)] = 0.05
    huber: PositiveFloat = 1.0
    epochs: PositiveInt = 30
    min_steps: Annotated[int, Field(ge=0)] = 600
    batch_size: Annotated[int, Field(ge=2)] = 256
    learning_rate: PositiveFloat = 1e-2
    muon: bool = True
