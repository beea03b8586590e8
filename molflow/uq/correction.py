"""What `calibrate` learnt about an assay. It is part of a manifest, so reading it needs no torch."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from molflow.config.base import Settings

if TYPE_CHECKING:
    from molflow.uq.predictive import Predictive

Level = Annotated[float, Field(gt=0, lt=1)]


class Correction(Settings):
    """The median m becomes offset + slope * m, and the spread around it grows by the factor `spread`.

    Attributes:
        scores: For each level, the normal score that its interval must then reach out to.
        cross_fitted: Whether the scores come from lines fitted on the other folds, which makes their coverage
            approximate, or from rows that the line did not fit at all.
    """

    offset: float
    slope: float
    spread: PositiveFloat
    scores: Annotated[tuple[tuple[Level, PositiveFloat], ...], Field(min_length=1)]
    rows: PositiveInt
    cross_fitted: bool

    def apply(self, predictive: "Predictive") -> "Predictive":
        from molflow.uq.transforms import Polyline

        median = predictive.median()
        knots = [(score, normal_score(level)) for level, score in self.scores]
        return predictive.moved(median, self.offset + self.slope * median, self.spread).warped(Polyline(knots))

    def __str__(self) -> str:
        return f"offset {self.offset:+.3g}, slope {self.slope:.3g}, spread ×{self.spread:.3g}, from {self.rows:,} rows"


def normal_score(level: float) -> float:
    """Half the width of a standard normal's central interval."""
    return NormalDist().inv_cdf((1 + level) / 2)
