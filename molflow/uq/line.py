"""A robust straight line from predictions to measurements, some of which are bounds."""

import math
from typing import NamedTuple

import numpy as np

from molflow.arrays import Floats, Ints
from molflow.labels import ABOVE, BELOW, EXACT, Labels

QUANTILES = (0.1, 0.5, 0.9)
_LOGISTIC_RANGE = 2 * math.log(9)  # between those outer quantiles
_EVIDENCE = 3.84 / 2  # the gain in log likelihood that one more parameter gives by chance, one time in twenty
_LEAST_SPREAD = 1e-3  # even a perfect fit must leave a distribution
_RIDGE = 1e-6  # keeps the fit finite when it is perfect, or when all medians are equal


class Line(NamedTuple):
    """A measurement is offset + slope * median + spread * (the model's error)."""

    offset: float
    slope: float
    spread: float


def fit_line(quantiles: Floats, labels: Labels) -> Line:
    """From each row's predicted `QUANTILES`, `(N, 3)`. The slope stays 1 unless the data show that it is not.

    Errors are taken to be logistic: a wild one has a bounded pull, and a bound has a likelihood in closed form.
    """
    lower, median, upper = quantiles.T
    gaps = labels.values - median
    usual_gap, pivot = np.median(gaps), median.mean()
    columns = np.stack([gaps - usual_gap, -np.ones(len(gaps)), pivot - median], axis=1) / (upper - lower)[:, None]
    units = np.abs(columns).mean(0).clip(1e-12 * np.abs(columns[:, 1]).mean())
    columns /= units

    level, level_fit = _logistic_fit(columns[:, :2], labels.relations)
    sloped, sloped_fit = _logistic_fit(columns, labels.relations)
    precision, shift, tilt = (sloped if sloped_fit - level_fit > _EVIDENCE else np.append(level, 0)) / units
    spread = max(_LOGISTIC_RANGE / precision, _LEAST_SPREAD)
    return Line(usual_gap + (shift - tilt * pivot) / precision, 1 + tilt / precision, spread)


def _logistic_fit(columns: Floats, relations: Ints) -> tuple[Floats, float]:
    """The weights under which `columns @ weights` is most like a standard logistic, and their log likelihood.

    The first column holds the labels. The likelihood is concave in these weights, so Newton's method finds the top.
    """
    not_above, not_below = 1.0 * (relations != ABOVE), 1.0 * (relations != BELOW)
    sides, exact, first = not_above + not_below, (relations == EXACT).sum(), np.eye(columns.shape[1])[0]

    def fit(weights: Floats) -> float:
        if weights[0] <= 0:
            return -np.inf
        t = columns @ weights
        return exact * np.log(weights[0]) + not_above @ t - sides @ np.logaddexp(0, t) - _RIDGE * weights @ weights / 2

    weights, best = first, fit(first)
    for _ in range(100):
        cdf = (1 + np.tanh(columns @ weights / 2)) / 2
        gradient = (not_above - sides * cdf) @ columns + exact / weights[0] * first - _RIDGE * weights
        curvature = (columns.T * sides * cdf * (1 - cdf)) @ columns + np.diag(exact / weights[0] ** 2 * first + _RIDGE)
        step = np.linalg.solve(curvature, gradient)
        while gradient @ step > 1e-8 and (better := fit(weights + step)) < best:
            step /= 2
        if not gradient @ step > 1e-8:
            break
        weights, best = weights + step, better
    return weights, best
