"""The tabular network."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from molflow.config.network import NetworkConfig


class MLPConfig(NetworkConfig):
    """The dense head alone, on a table's standardised columns."""

    huber: PositiveFloat = 1.0
    min_steps: Annotated[int, Field(ge=0)] = 2000
    batch_size: Annotated[int, Field(ge=2)] = 128
    learning_rate: PositiveFloat = 5e-3
