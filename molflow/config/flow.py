"""The flow head's shape, and how it is fitted."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from molflow.config.base import Settings
from molflow.config.network import Width


class FlowConfig(Settings):
    """
    Attributes:
        mixture: Learn the error of a single draw and mix over the draws, as published. Otherwise the flow learns the
            error of their mean, and a quantile has a closed form.
        standardize: Bring the context and the errors to unit size. Otherwise both are only put in units of the mean
            size of the labels, as published.
        affine: Start with a shift and a scale that depend on the context.
        heavy_tails: Then draw the tails in with an inverse sinh, which can also skew them. A spline cannot shape them.
        splines: How many rational-quadratic splines follow, each of `bins` bins.
        trainable_base: Learn the mean and the scale of the normal at the end.
        hidden: Widths of the conditioner's hidden layers.
        tau: Within a batch, rows weigh softmax(log p / tau), p being the draws' normal. A small tau mutes outliers.
        folds: Conditioners, each fitted without one fold and then averaged. The rows left out decide when to stop,
            whether the shift and the splines help, and how to recalibrate. With 1,
            all rows are fitted for all `epochs` and nothing is recalibrated.
    """

    mixture: bool = False
    standardize: bool = True
    affine: bool = True
    heavy_tails: bool = True
    splines: Annotated[int, Field(ge=0, le=16)] = 1
    bins: Annotated[int, Field(ge=2, le=256)] = 16
    trainable_base: bool = False
    hidden: Annotated[tuple[Width, ...], Field(max_length=12)] = (64, 64)
    tau: PositiveFloat = 1e10
    folds: Annotated[int, Field(ge=1, le=20)] = 5
    epochs: PositiveInt = 300
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 1e-2
    weight_decay: NonNegativeFloat = 0.6

    @model_validator(mode="after")
    def _has_a_step(self) -> Self:
        if not (self.affine or self.heavy_tails or self.splines):
            raise ValueError("the flow needs a step: set affine, heavy_tails or splines")
        return self


PUBLISHED_FLOW = {
    "mixture": True,
    "standardize": False,
    "affine": False,
    "heavy_tails": False,
    "splines": 2,
    "bins": 16,
    "trainable_base": True,
    "hidden": (64, 64, 64),
    "folds": 1,
    "epochs": 100,
    "batch_size": 32,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
}
