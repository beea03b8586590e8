"""Fitting each group of methods on one split. What they predict is kept row by row, as `METHOD/FIELD` arrays."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from molflow.config.benchmark import BenchmarkConfig, Group
from molflow.config.recipe import Recipe
from molflow.labels import Labels
from molflow.store import Arrays
from molflow.training.recipe import Fitted, fit
from molflow.uq.baselines import Intervals, network_baselines
from molflow.uq.head import fit_head
from molflow.uq.metrics import LEVEL, crps
from molflow.uq.predictive import Predictive
from molflow.workflows.benchmark.problem import Split

_BASELINE_DRAWS = 1000
_CRPS_ROWS = 200  # the CRPS of a mixture costs milliseconds a row
_SHOWN_QUANTILES = (0.15, 0.4, 0.8)


def run_group(group: Group, split: Split, config: BenchmarkConfig) -> Arrays:
    match group:
        case "published":
            methods = _published(split, config)
        case "default":
            fitted = _fit(split, config.default)
            draws = fitted.backbone.draw(split.problem.inputs[split.scored])
            methods = {"molflow": _of_distributions(fitted.head(draws), split)}
        case "mapie":
            methods = {"MAPIE": vars(_mapie(split))}
    return {f"{method}/{field}": array for method, fields in methods.items() for field, array in fields.items()}


def _fit(split: Split, recipe: Recipe) -> Fitted:
    problem, rows = split.problem, split.train
    return fit(problem.inputs[rows], Labels.exact(split.y(rows)), recipe, groups=problem.keys[rows], seed=split.seed)


def _published(split: Split, config: BenchmarkConfig) -> dict[str, Arrays]:
    """The paper's MCNF, and all that is compared with it, on one network."""
    fitted = _fit(split, config.published)
    (network,) = fitted.backbone.networks
    tested = split.problem.inputs[np.concatenate([split.calibration, split.scored])]
    outputs, samples = network.predict(tested).numpy(), network.sample(tested, _BASELINE_DRAWS).numpy()
    baselines = network_baselines(outputs, samples, split.y(split.calibration))

    draws = fitted.backbone.draw(split.problem.inputs[split.scored])
    flows = {"MCNF": fitted.head(draws), "NF": fitted.head(draws).folded()}
    labels = Labels.exact(split.y(split.train[fitted.rows]))
    for tau in config.taus:
        flow = config.published.flow.model_copy(update={"tau": tau})
        flows[f"MCNF tau={tau:g}"] = fit_head(fitted.draws, labels, flow, seed=split.seed).head(draws)
    return {name: vars(intervals) for name, intervals in baselines.items()} | {
        name: _of_distributions(predictive, split) for name, predictive in flows.items()
    }


@contextmanager
def _root_logger_kept() -> Iterator[None]:
    """MAPIE would set up the root logger, and every later message would show twice. It spares one with a handler."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


@_root_logger_kept()
def _mapie(split: Split) -> Intervals:
    """It trains on four fifths of the training rows and conformalises on the rest, so it sees what molflow sees."""
    from lightgbm import LGBMRegressor
    from mapie.regression import ConformalizedQuantileRegressor

    features = split.problem.features
    held_out, trained = np.split(split.train, [len(split.train) // 5])
    trees = LGBMRegressor(objective="quantile", alpha=0.5, n_estimators=300, learning_rate=0.05, n_jobs=1, verbose=-1)
    regressor = ConformalizedQuantileRegressor(trees, confidence_level=LEVEL).fit(features[trained], split.y(trained))
    point, bounds = regressor.conformalize(features[held_out], split.y(held_out)).predict_interval(
        features[split.scored]
    )
    return Intervals.of_quantiles(np.column_stack([bounds[:, 0, 0], point, bounds[:, 1, 0]]))


def _of_distributions(predictive: Predictive, split: Split) -> Arrays:
    """The intervals, the scores that need a whole distribution, and the densities of a few rows for a picture."""
    y = split.y(split.scored)
    shown = y.argsort()[(np.array(_SHOWN_QUANTILES) * len(y)).astype(int)]
    low, high = predictive[shown].interval(0.998)
    grid = np.linspace(low, high, 400, axis=1)
    return vars(Intervals.of_distributions(predictive)) | {
        "nll": -predictive.log_prob(y),
        "pit": predictive.cdf(y),
        "crps": crps(predictive[:_CRPS_ROWS], Labels.exact(y[:_CRPS_ROWS])),
        "shown": shown,
        "grid": grid,
        "density": np.exp(predictive[shown].log_prob(grid)),
        "draws": predictive[shown].draws,
    }
