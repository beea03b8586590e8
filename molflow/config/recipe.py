"""How a model is trained: all that a training config can set."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from molflow.config.base import Settings
from molflow.config.flow import FlowConfig
from molflow.config.mlp import MLPConfig
from molflow.config.network import GNNConfig

Share = Annotated[float, Field(ge=0, le=1)]


class Extra(Settings):
    """A further labelled file, learnt by an output of its own to help the first target.

    Attributes:
        data: A file, or the name of a public data set.
        ceiling: The assay's limit, in the column's own unit. A value above it counts as "at least this".
        pool_neutral: It measures the first target at a set pH, to which a neutral molecule is indifferent. So the
            networks also learn the first target from its neutral molecules. The intervals do not: one laboratory's
            errors are smaller than those between laboratories.
    """

    data: str
    target: str
    name: str | None = None
    unit: str | None = None
    ceiling: float | None = None
    pool_neutral: bool = False


class Teaching(Settings):
    """Knowledge that costs nothing at prediction time, passed on through unlabelled molecules.

    The trunk first learns RDKit's descriptors. Then each member is joined by models fitted on those descriptors, and
    one student network learns what they all predict together.

    Attributes:
        libraries: Files or public data sets of unlabelled molecules; `library_rows` are taken from each.
        analogues: How many more are made by swapping substituents between the training molecules.
        pretraining_epochs, student_epochs: With 0, that step is left out. Without a student, the members stay.
        descriptor_share: The descriptor models' weight in the teacher; the members have the rest.
    """

    libraries: tuple[str, ...] = ()
    library_rows: PositiveInt = 4000
    analogues: PositiveInt = 36_000
    pretraining_epochs: NonNegativeInt = 5
    student_epochs: NonNegativeInt = 5
    descriptor_share: Share = 0.4


class Recipe(Settings):
    """
    Attributes:
        folds: Members, each trained without one fold. With 1, the flow fits the network's own training rows, as
            published, and its intervals come out too narrow.
        split: What shares a fold, besides copies of one row: nothing else, a scaffold, or a period of `date_column`.
        side_weight: Weight in the loss of every target but the first.
        exclude: Files or public data sets whose structures stay out of all training.
        keep_structures: Store the training structures and their values, to show neighbours.
        description: What the target means and where not to trust the model; `molflow info` prints it.
    """

    folds: Annotated[int, Field(ge=1, le=20)] = 5
    split: Literal["random", "scaffold", "date"] = "random"
    date_column: str = "date"
    side_weight: PositiveFloat = 0.5
    extra: tuple[Extra, ...] = ()
    exclude: tuple[str, ...] = ()
    keep_structures: bool = True
    description: str = ""
    gnn: GNNConfig = GNNConfig()
    mlp: MLPConfig = MLPConfig()
    flow: FlowConfig = FlowConfig()
    teaching: Teaching | None = None

    @model_validator(mode="after")
    def _check_student(self) -> Self:
        if self.teaching and self.teaching.student_epochs and (self.folds == 1 or self.gnn.quantiles):
            raise ValueError("a student needs at least 2 folds, and gnn.quantiles = false")
        return self
