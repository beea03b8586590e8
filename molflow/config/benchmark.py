"""What `molflow benchmark` compares, and on which data."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from molflow.config.base import Settings
from molflow.config.flow import PUBLISHED_FLOW
from molflow.config.recipe import Recipe

Group = Literal["published", "default", "mapie"]
Share = Annotated[float, Field(gt=0, lt=1)]

_PUBLISHED_NETWORK = {
    "head_layers": 2,
    "draws": 50,
    "batch_norm": True,
    "quantiles": True,
    "centred": False,
    "schedule": "constant",
    "muon": False,
    "learning_rate": 5e-4,
    "weight_decay": 1e-6,
    "batch_size": 32,
    "epochs": 100,
    "min_steps": 0,
}
_PUBLISHED_TRUNK = {"layers": 3, "width": 64, "trunk_dropout": 0.15, "readout": "mean"}
# The paper gives the width of neither its tabular network nor its message passing: 64 is our choice.
PUBLISHED: dict[str, Any] = {
    "folds": 1,
    "mlp": {**_PUBLISHED_NETWORK, "head_width": 64, "dropout": 0.1},
    "gnn": {**_PUBLISHED_NETWORK, **_PUBLISHED_TRUNK, "head_width": 300, "dropout": 0.15},
    "flow": PUBLISHED_FLOW,
}


class BenchmarkConfig(Settings):
    """
    Attributes:
        data: A public or synthetic set, or a file. A relative path starts at the config's folder.
        target, unit: The file's column of measured values, and their unit if the file does not say.
        calibration_share: Of the test rows. They conformalise the baselines, and no method is scored on them.
        group_copies: Keep rows with equal inputs on one side of the split. The paper does not.
        relative: Divide the target by its mean absolute value in the training rows, as the paper does.
        compare: `published` is the paper's MCNF and its baselines, `default` is the recipe of `molflow train`,
            and `mapie` is MAPIE's conformalised quantile regression with gradient boosting.
        taus: Fit the published flow again with each of these.
        published, default: Changes to the two recipes.
    """

    data: str
    target: str | None = None
    unit: str | None = None
    runs: PositiveInt = 10
    seed: NonNegativeInt = 0
    test_share: Share = 0.2
    calibration_share: Share = 0.2
    group_copies: bool = True
    relative: bool = False
    compare: Annotated[tuple[Group, ...], Field(min_length=1)] = ("published", "default", "mapie")
    taus: tuple[PositiveFloat, ...] = ()
    published: Recipe = Field(default={}, validate_default=True)
    default: Recipe = Recipe()

    @field_validator("published", mode="before")
    @classmethod
    def _start_from_the_paper(cls, changes: Any) -> Any:
        return _overlay(PUBLISHED, changes)

    @field_validator("published")
    @classmethod
    def _suit_the_baselines(cls, recipe: Recipe) -> Recipe:
        if recipe.folds != 1 or not (recipe.mlp.quantiles and recipe.gnn.quantiles):
            raise ValueError("the baselines need one quantile network, so leave folds and quantiles as they are")
        return recipe

    @field_validator("published", "default")
    @classmethod
    def _learn_from_the_split_alone(cls, recipe: Recipe) -> Recipe:
        if unused := recipe.model_dump(exclude_defaults=True).keys() - {"folds", "mlp", "gnn", "flow"}:
            raise ValueError(
                f"a benchmark can change only folds, mlp, gnn and flow: remove {', '.join(sorted(unused))}"
            )
        return recipe


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(changes, Mapping):
        return {**base, **{key: _overlay(base.get(key), value) for key, value in changes.items()}}
    return changes
