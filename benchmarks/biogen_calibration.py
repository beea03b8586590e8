"""Calibrate on 60 of Biogen's solubilities and score the rest, with a model that has seen none of them.

python benchmarks/biogen_calibration.py [--model FILE]
"""

import argparse
import time

import numpy as np
import pandas as pd
from solubility import BIOGEN, biogen, with_bounds

import molflow
from molflow import datasets
from molflow.calibration import calibrate
from molflow.measured import Measured
from molflow.uq.assay import fit_correction
from molflow.uq.metrics import Scores, misses

COLUMN, CEILING = BIOGEN["target"], BIOGEN["ceiling"]
ROWS = 60
SMALL = {"folds": 2, "gnn": {"epochs": 5, "width": 64, "layers": 3}}  # the shipped model has learnt Biogen's values


def figures(scores: Scores) -> dict[str, float]:
    not_missed = misses(scores.lower, scores.upper, scores.labels) == 0
    return scores.summary() | {"not_known_to_miss": not_missed.mean()}


def before_and_after(measured: Measured, repeats: int) -> pd.DataFrame:
    predictive, labels, results = measured.prediction.predictive, measured.labels, []
    for seed in range(repeats):
        few, rest = np.split(np.random.default_rng(seed).permutation(len(labels)), [ROWS])
        correction = fit_correction(predictive[few], labels[few], groups=measured.keys[few], seed=seed)
        results.append(figures(Scores.of(correction.apply(predictive[rest]), labels[rest])))
    after = pd.DataFrame(results)
    return pd.DataFrame({"before": figures(Scores.of(predictive, labels)), "after": after.mean(), "sd": after.std()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="by default, a small one is trained on the TDC split of AqSolDB")
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    if options.model:
        model = molflow.load(options.model)
    else:
        model = molflow.train(datasets.path("tdc_solubility_aqsoldb", "train_val.csv"), "Y", unit="logS", config=SMALL)

    table = biogen()
    table = table[~model.has_seen(model.featurize(table))]
    capped = with_bounds(table)
    for title, rows in {f"values above {CEILING} as bounds": capped, "all values as exact": table}.items():
        print(f"{title}\n{before_and_after(Measured.of_table(model, rows, COLUMN), options.repeats).round(3)}\n")

    for count in (ROWS, len(capped)):
        start = time.process_time()
        calibrate(model, Measured.of_table(model, capped[:count], COLUMN), levels=[0.9])
        print(f"calibrating on {count:,} rows, with cross-validation: {time.process_time() - start:.2f} s of CPU")


if __name__ == "__main__":
    main()
