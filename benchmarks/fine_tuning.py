"""Train on 200 values of a property that the shipped model never saw, from that model and from scratch.

python benchmarks/fine_tuning.py [--seeds 3]
"""

import argparse
import time

import pandas as pd

import molflow
from molflow import datasets

COLUMN = "LOG HLM_CLint (mL/min/kg)"  # Biogen's clearance by human liver microsomes
ROWS = 200
SHOWN = ["mae", "spearman", "coverage_90", "interval_score_90", "crps", "cpu_seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", default="solubility")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    table = pd.read_csv(datasets.path("biogen_adme")).dropna(subset=COLUMN)[["SMILES", COLUMN]]
    results = []
    for seed in range(options.seeds):
        few = table.sample(ROWS, random_state=seed)
        for route, start in {"fine-tuned": options.start, "from scratch": None}.items():
            began = time.process_time()
            model = molflow.train(few, COLUMN, start=start, seed=seed)
            run = {"route": route, "seed": seed, "cpu_seconds": time.process_time() - began}
            results.append(run | molflow.evaluate(model, table.drop(few.index), target=COLUMN).figures)
            print(run | {name: round(results[-1][name], 3) for name in SHOWN}, flush=True)
    print(pd.DataFrame(results).groupby("route")[SHOWN].agg(["mean", "std"]).T.round(3))


if __name__ == "__main__":
    main()
