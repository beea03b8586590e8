"""How good points, intervals and distributions are, against labels that may be bounds.

A bound is never dropped, and never taken as exact. An error or a score is the least that the bound allows. In the
likelihood it counts by the probability of its side, and in coverage and PIT by how the distribution spreads over that
side, so that a calibrated model shows as calibrated however many labels are bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from molflow.arrays import Floats, Ints
from molflow.labels import ABOVE, BELOW, Labels
from molflow.uq.predictive import Predictive, normal_quadrature
from molflow.uq.transforms import log_likelihood, normal_cdf

LEVEL = 0.9


def errors(point: Floats, labels: Labels) -> Floats:
    """Label minus prediction; zero where the prediction is on the right side of a bound."""
    return np.clip(point, *_limits(labels)) - point


def misses(lower: Floats, upper: Floats, labels: Labels) -> Floats:
    """How far each label is known to lie outside its interval."""
    least, most = _limits(labels)
    return np.maximum(lower - most, 0) + np.maximum(least - upper, 0)


def interval_score(lower: Floats, upper: Floats, labels: Labels, level: float = LEVEL) -> Floats:
    """Width, plus 2 / (1 - level) times the miss."""
    return upper - lower + 2 / (1 - level) * misses(lower, upper, labels)


def crps(predictive: Predictive, labels: Labels) -> Floats:
    """Twice the pinball loss, averaged over all quantiles. The quadrature is good to 0.1% of the spread."""
    scores, weights = normal_quadrature(101)
    quantiles = predictive.at_scores(scores[None])
    nearest = np.clip(quantiles[:, len(scores) // 2], *_limits(labels))
    gaps = nearest[:, None] - quantiles
    return 2 * (gaps * (normal_cdf(torch.tensor(scores)).numpy() - (gaps < 0))) @ weights


def nll(predictive: Predictive, labels: Labels) -> Floats:
    return -log_likelihood(*predictive.scores(labels.values), torch.tensor(labels.relations)).numpy()


def spearman(point: Floats, labels: Labels) -> float:
    """Rank correlation; NaN if either side has no order."""
    ours, theirs = _ranks(Labels.exact(point)), _ranks(labels)
    spread = ours.std() * theirs.std()
    return float((ours * theirs).mean() / spread) if spread else np.nan


@dataclass(frozen=True)
class Pit:
    """The CDF at each label, which is uniform under a calibrated model. For a bound it is a range."""

    least: Floats
    most: Floats

    @classmethod
    def of(cls, predictive: Predictive, labels: Labels) -> Self:
        return cls.of_probabilities(predictive.cdf(labels.values), labels.relations)

    @classmethod
    def of_probabilities(cls, cdf: Floats, relations: Ints) -> Self:
        return cls(np.where(relations == BELOW, 0.0, cdf), np.where(relations == ABOVE, 1.0, cdf))

    def below(self, share: float) -> Floats:
        """How much of each row lies at or below `share`."""
        span = self.most - self.least
        within = np.clip(share - self.least, 0, span)
        return np.divide(within, span, out=(self.least <= share).astype(float), where=span > 0)

    def covered(self, level: float = LEVEL) -> Floats:
        """Whether the central interval holds each label: 0 or 1, or for a bound the chance that it does."""
        return self.below((1 + level) / 2) - self.below((1 - level) / 2)

    def histogram(self, bins: int) -> Floats:
        """The share of the rows in each of equal bins."""
        return np.diff([0.0, *(self.below(edge / bins).mean() for edge in range(1, bins + 1))])


@dataclass(frozen=True)
class Scores:
    """Each row's figures, `(N,)`, with the 90% interval's."""

    labels: Labels
    median: Floats
    lower: Floats
    upper: Floats
    covered: Floats
    crps: Floats
    nll: Floats

    @classmethod
    def of(cls, predictive: Predictive, labels: Labels) -> Self:
        covered, bounds = Pit.of(predictive, labels).covered(), predictive.interval(LEVEL)
        return cls(labels, predictive.median(), *bounds, covered, crps(predictive, labels), nll(predictive, labels))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        def joined(name: str) -> Any:
            return np.concatenate([attrgetter(name)(part) for part in parts])

        labels = Labels(joined("labels.values"), joined("labels.relations"))
        return cls(labels, *(joined(field.name) for field in fields(cls)[1:]))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def summary(self) -> dict[str, float]:
        error = errors(self.median, self.labels)
        figures = {
            "mae": np.abs(error).mean(),
            "rmse": np.sqrt(np.square(error).mean()),
            "spearman": spearman(self.median, self.labels),
            "coverage_90": self.covered.mean(),
            "width_90": np.median(self.upper - self.lower),
            "interval_score_90": interval_score(self.lower, self.upper, self.labels).mean(),
            "crps": self.crps.mean(),
            "nll": self.nll.mean(),
        }
        return {"n": len(self)} | {name: float(value) for name, value in figures.items()}

    def ranges(self, groups: ArrayLike, *, resamples: int = 500, seed: int = 0) -> dict[str, tuple[float, float]]:
        """The 95% bootstrap range of each figure. The rows of a group are drawn together."""
        names, group = np.unique(np.asarray(groups), return_inverse=True)
        random, rows = np.random.default_rng(seed), np.arange(len(self))
        counts = (
            np.bincount(random.integers(len(names), size=len(names)), minlength=len(names)) for _ in range(resamples)
        )
        summaries = [self[np.repeat(rows, count[group])].summary() for count in counts]
        return {name: _middle_95([summary[name] for summary in summaries]) for name in summaries[0] if name != "n"}


def _middle_95(values: list[float]) -> tuple[float, float]:
    low, high = np.quantile([value for value in values if not np.isnan(value)] or [np.nan], [0.025, 0.975])
    return float(low), float(high)


def _limits(labels: Labels) -> tuple[Floats, Floats]:
    """The least and the most that each true value can be."""
    values, relations = labels.values, labels.relations
    return np.where(relations == BELOW, -np.inf, values), np.where(relations == ABOVE, np.inf, values)


def _ranks(labels: Labels) -> Ints:
    """How many labels are surely smaller, less how many are surely larger: centred ranks, if exact."""
    least, most = _limits(labels)
    return np.sort(most).searchsorted(least) - (len(labels) - np.sort(least).searchsorted(most, side="right"))
