"""Correct a model's distributions for one laboratory's assay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from molflow.arrays import Ints
from molflow.errors import MolflowError
from molflow.labels import Labels
from molflow.uq.conformal import conformal_size, rows_needed
from molflow.uq.correction import Correction, normal_score
from molflow.uq.fitting import deal_folds
from molflow.uq.line import QUANTILES, Line, fit_line
from molflow.uq.metrics import LEVEL, Scores
from molflow.uq.predictive import Predictive

_FOLDS = 10
_FEWEST_ROWS = 8  # for a line
_ROWS_TO_SPLIT = 300  # from here on, a third of the rows fit the line well enough
_LEAST_GAP = 0.25  # between the scores of two levels, relative to a normal's: a tie would be a spike in the density


def fit_correction(
    predictive: Predictive,
    labels: Labels,
    *,
    groups: ArrayLike | None = None,
    levels: Sequence[float] = (LEVEL,),
    seed: int = 0,
) -> Correction:
    """Fit a correction to labelled rows that the model did not train on. Replicates share one of `groups`."""
    groups = np.arange(len(labels)) if groups is None else np.asarray(groups)
    measured, needed = _measured(labels, groups), max(rows_needed(max(levels)), _FEWEST_ROWS)
    if measured < needed:
        lower = ", or ask for a lower level" if measured >= _FEWEST_ROWS else ""
        raise MolflowError(
            f"calibrating a {100 * max(levels):g}% interval needs at least {needed} distinct rows with exact values, "
            f"and there are {measured}. Measure more{lower}"
        )
    return _fit(predictive, labels, groups, levels, seed)


def cross_validate(
    predictive: Predictive, labels: Labels, *, groups: ArrayLike, levels: Sequence[float], seed: int
) -> Scores:
    """The rows' scores, fold by fold, each under a correction and a conformal step fitted on the other folds."""
    groups = np.asarray(groups)
    folds = _folds(labels, groups, _FOLDS, seed)
    parts = []
    for fold in np.unique(folds):
        rest, own = folds != fold, folds == fold
        correction = _fit(predictive[rest], labels[rest], groups[rest], levels, seed)
        parts.append(Scores.of(correction.apply(predictive[own]), labels[own]))
    return Scores.concatenate(parts)


def _fit(predictive: Predictive, labels: Labels, groups: Ints, levels: Sequence[float], seed: int) -> Correction:
    quantiles = predictive.quantile(QUANTILES)
    cross_fitted = _measured(labels, groups) < max(_ROWS_TO_SPLIT, 2 * rows_needed(max(levels)))
    folds = _folds(labels, groups, _FOLDS if cross_fitted else 3, seed)

    def line_of(rows: np.ndarray | slice) -> Line:
        return fit_line(quantiles[rows], labels[rows])

    if cross_fitted:
        line, scored = line_of(slice(None)), np.ones(len(labels), dtype=bool)
        lines = np.array([line_of(folds != fold) for fold in range(_FOLDS)])[folds]
    else:
        line, scored = line_of(folds == 0), folds != 0
        lines = np.array([line])
    median, (offset, slope, spread) = quantiles[:, 1], lines.T
    errors = predictive.moved(median, offset + slope * median, spread).scores(labels.values)[0].numpy()

    scores, last, last_normal = [], 0.0, 0.0
    for level in sorted(set(levels)):
        least = last + _LEAST_GAP * (normal_score(level) - last_normal)
        last = max(conformal_size(errors[scored], labels.relations[scored], level), least)
        last_normal = normal_score(level)
        scores.append((level, last))
    return Correction(**line._asdict(), scores=tuple(scores), rows=len(labels), cross_fitted=cross_fitted)


def _folds(labels: Labels, groups: Ints, count: int, seed: int) -> Ints:
    """Groups with an exact value are dealt apart from the others, so that no fold holds most of them."""
    measured = np.isin(groups, groups[~labels.censored])
    folds = np.empty(len(labels), dtype=np.int64)
    for rows in (measured, ~measured):
        folds[rows] = deal_folds(groups[rows], count, seed)
    return folds


def _measured(labels: Labels, groups: Ints) -> int:
    return len(np.unique(groups[~labels.censored]))
