"""The networks, and how they are trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from molflow.config.base import Settings

# Bounded, so that neither a slip in a config nor a damaged model file can ask for all the memory.
Width = Annotated[int, Field(ge=8, le=2048)]
Depth = Annotated[int, Field(ge=1, le=12)]
Rate = Annotated[float, Field(ge=0, le=0.9)]

# The settings that fix the shapes of a graph network's weights.
ARCHITECTURE = {"width", "layers", "readout", "head_width", "head_layers", "batch_norm"}


class NetworkConfig(Settings):
    """What the graph and the tabular network share: a dense head with dropout, and its training.

    Attributes:
        draws: Fixed dropout masks that the network keeps.
        batch_norm: Normalise the head's input.
        quantiles: Learn the 0.05, 0.5 and 0.95 quantiles by the pinball loss, as the paper does.
        centred: Learn the standardised target. Otherwise it is only divided by its mean size, as in the paper.
        huber: Error, in standard deviations of the target, at which the loss turns from squared to absolute.
        min_steps: A small set gets as many more epochs as it needs to take this many steps.
        schedule: `one-cycle` also clips gradients and decouples the weight decay; `constant` is plain Adam.
        muon: Step the hidden layers' weights with Muon, and only the rest with Adam.
    """

    head_width: Width = 128
    head_layers: Depth = 2
    dropout: Annotated[Rate, Field(gt=0)] = 0.1
    draws: Annotated[int, Field(ge=2, le=1000)] = 50
    batch_norm: bool = False
    quantiles: bool = False
    centred: bool = True
    huber: PositiveFloat = 0.2
    epochs: PositiveInt = 40
    min_steps: Annotated[int, Field(ge=0)] = 0
    batch_size: Annotated[int, Field(ge=2)] = 64
    learning_rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 0.05
    schedule: Literal["one-cycle", "constant"] = "one-cycle"
    muon: bool = False


class GNNConfig(NetworkConfig):
    """The graph network.

    Attributes:
        trunk_dropout: Dropout between message-passing layers. Above 0, the trunk runs once for every draw.
        readout: `full` joins the atoms' sum and mean with a few descriptors; `mean` is the paper's.
    """

    width: Width = 128
    layers: Depth = 5
    trunk_dropout: Rate = 0.0
    readout: Literal["full", "mean"] = "full"
    min_steps: Annotated[int, Field(ge=0)] = 300
    epochs: PositiveInt = 25
    learning_rate: PositiveFloat = 3e-3
    muon: bool = True

    def for_fine_tuning(self) -> Self:
        """Gentler training, for a network that knows much already. What the user has set stays."""
        gentle = {"epochs": 12, "min_steps": 100, "learning_rate": 1e-3}
        return self.model_copy(update=gentle | self.model_dump(exclude_unset=True))
