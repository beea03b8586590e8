"""molflow beside ADMET-AI, on drug-like molecules that neither has learnt a solubility for.

    python -m venv /tmp/admet && /tmp/admet/bin/pip install admet-ai==2.0.1
    python benchmarks/admet.py --admet-predict /tmp/admet/bin/admet_predict

ADMET-AI has learnt all of AqSolDB, so only molecules outside it count. The shipped model has learnt Biogen's, so those
are scored by the models of solubility.py, which are trained if they are not in `--output`.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from solubility import CHALLENGE, held_out_biogen, outside_aqsoldb, trained, with_bounds

import molflow
from molflow.chem.splits import skeletons
from molflow.datasets import frames
from molflow.measured import Measured
from molflow.uq import metrics


def intrinsic(shipped: molflow.Model) -> pd.DataFrame:
    """Both Challenge sets and Lovrić's, with each compound once."""
    tables = [frames.load(name).set_axis(["SMILES", "logS"], axis=1) for name in (CHALLENGE, "lovric2021")]
    table = outside_aqsoldb(pd.concat(tables, ignore_index=True))
    table = table[~pd.Series(skeletons(table.SMILES)).duplicated().to_numpy()]
    return table[~shipped.has_seen(shipped.featurize(table))]


def ask_admet_ai(command: str, smiles: pd.Series) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "molecules.csv")
        smiles.rename("smiles").to_csv(path, index=False)
        subprocess.run([command, "--data_path", path], check=True, capture_output=True)
        return pd.read_csv(path).Solubility_AqSolDB.to_numpy()


def compare(table: pd.DataFrame, models: Sequence[molflow.Model], command: str) -> dict[str, float]:
    """A bound counts as an error only where the prediction is on its wrong side."""
    measured = [Measured.of_table(model, table, table.columns[1]) for model in models]
    labels, theirs = measured[0].labels, ask_admet_ai(command, table.SMILES)
    scores = [metrics.Scores.of(each.prediction.predictive, labels) for each in measured]
    ours = pd.DataFrame(each.summary() for each in scores).mean()
    their_errors = np.abs(metrics.errors(theirs, labels))
    gaps = np.mean([np.abs(metrics.errors(each.median, labels)) for each in scores], axis=0) - their_errors
    return {
        "rows": len(labels),
        "MAE": ours.mae,
        "ADMET-AI's MAE": their_errors.mean(),
        "standard error of their difference": gaps.std(ddof=1) / np.sqrt(len(gaps)),
        "Spearman": ours.spearman,
        "ADMET-AI's Spearman": metrics.spearman(theirs, labels),
        "coverage 90%": ours.coverage_90,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--admet-predict", required=True, help="the path of ADMET-AI's command")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--output", type=Path, default=Path("runs/solubility"))
    options = parser.parse_args()
    shipped, models = molflow.load(), [trained(options.output, "shipped", seed) for seed in options.seeds]
    results = {
        "Biogen": compare(with_bounds(held_out_biogen()), models, options.admet_predict),
        "intrinsic": compare(intrinsic(shipped), [shipped], options.admet_predict),
    }
    print(pd.DataFrame(results).round(3).to_string())


if __name__ == "__main__":
    main()
