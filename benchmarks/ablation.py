"""What each part of the flow's context adds. The networks stay the same; only the head is fitted again.

python benchmarks/ablation.py
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from solubility import TDC, fit, row_scores

from molflow import datasets
from molflow.labels import Labels
from molflow.uq import metrics
from molflow.uq.draws import Draws
from molflow.uq.head import fit_head
from molflow.uq.predictive import Predictive

NEIGHBOUR_COLUMNS = 4


def without_spread(draws: Draws) -> Draws:
    """The same mean, and one spread for every row."""
    return replace(draws, samples=draws.samples.mean(2, keepdim=True) + torch.tensor([-0.1, 0.1]))


VARIANTS: dict[str, Callable[[Draws], Draws]] = {
    "flow on the mean alone": lambda draws: Draws.of_one_network(without_spread(draws).pooled, draws.embedding[:, :0]),
    "without the draws' variance": without_spread,
    "without h(x)": lambda draws: replace(draws, embedding=draws.embedding[:, :0]),
    "without neighbours": lambda draws: replace(draws, extra=draws.extra[:, NEIGHBOUR_COLUMNS:]),
    "everything": lambda draws: draws,
}


def figures(predictive: Predictive, values: np.ndarray) -> pd.Series:
    return row_scores(predictive, values).mean()[["MAE", "coverage 90%", "interval score", "CRPS"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path("runs/solubility"))
    model, fitted = fit(parser.parse_args().output, seed=0)
    test = pd.read_csv(datasets.path(TDC, "test.csv"))
    featurized = model.featurize(test.Drug)
    draws, values = model.backbone.draw(featurized.inputs), test.Y[featurized.usable].to_numpy()

    # Baselines around the draws' mean, each scaled on the out-of-fold errors.
    errors = fitted.labels.values - fitted.draws.pooled.mean(1).numpy()
    mean, sd = draws.pooled.mean(1).numpy(), draws.pooled.std(1).numpy()
    half_width = np.quantile(np.abs(errors), 0.9)
    bounds = mean - half_width, mean + half_width, Labels.exact(values)
    scale = np.sqrt(np.mean((errors / fitted.draws.pooled.std(1).numpy()) ** 2))
    results = {
        "dropout draws alone": figures(Predictive.normal(mean, sd), values),
        "constant width": {
            "MAE": np.abs(mean - values).mean(),
            "coverage 90%": (metrics.misses(*bounds) == 0).mean(),
            "interval score": metrics.interval_score(*bounds).mean(),
        },
        "normal of one width": figures(Predictive.normal(mean, np.full_like(mean, errors.std())), values),
        "normal scaled by the draws": figures(Predictive.normal(mean, scale * sd), values),
    }
    for name, keep in VARIANTS.items():
        head = fit_head(keep(fitted.draws), fitted.labels, model.manifest.flow).head
        results[name] = figures(head(keep(draws)), values)
    print(pd.DataFrame(results).T.round(3).to_string())


if __name__ == "__main__":
    main()
