"""The shipped recipe on the TDC split of AqSolDB, and on the 2019 Solubility Challenge.

    python benchmarks/solubility.py --seeds 0 1 2 3 4

Each seed trains on `train_val.csv`. The test and Challenge compounds are kept out of every file, and so is a quarter of
Biogen's, for admet.py. Finished work is kept in `--output`, so the run can be stopped and resumed.
"""

import argparse
import logging
import tomllib
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import molflow
from molflow import datasets
from molflow.chem.splits import scaffolds, skeletons
from molflow.labels import Labels
from molflow.training.checkpoints import Checkpoints
from molflow.training.recipe import Fitted, Run
from molflow.uq import metrics
from molflow.uq.predictive import Predictive
from molflow.workflows.train import Job

TDC, CHALLENGE = "tdc_solubility_aqsoldb", "solubility_challenge_2019"
CONFIG = tomllib.loads((Path(__file__).parents[1] / "configs/solubility.toml").read_text())
BIOGEN = CONFIG["extra"][0]
LEVELS = (0.5, 0.8, 0.9, 0.95)


def outside_aqsoldb(table: pd.DataFrame) -> pd.DataFrame:
    known = set(skeletons(pd.read_csv(datasets.path("aqsoldb")).SMILES))
    return table[[skeleton not in known for skeleton in skeletons(table.SMILES)]]


def biogen() -> pd.DataFrame:
    return pd.read_csv(datasets.path(BIOGEN["data"]))[["SMILES", BIOGEN["target"]]].dropna()


def with_bounds(table: pd.DataFrame) -> pd.DataFrame:
    """Biogen's rows, with the values that pile up at the assay's limit written as bounds."""
    values, ceiling = table[BIOGEN["target"]], BIOGEN["ceiling"]
    return table.assign(**{BIOGEN["target"]: values.astype(str).mask(values > ceiling, f">{ceiling}")})


@cache
def held_out_biogen() -> pd.DataFrame:
    """The solubilities on a quarter of the scaffolds."""
    table = biogen()
    return outside_aqsoldb(table[[zlib.crc32(scaffold.encode()) % 4 == 0 for scaffold in scaffolds(table.SMILES)]])


def fit(output: Path, seed: int, config: dict = CONFIG) -> tuple[molflow.Model, Fitted]:
    output.mkdir(parents=True, exist_ok=True)
    if config:
        held_out_biogen().to_csv(output / "biogen.csv", index=False)
        config = config | {"exclude": [f"{TDC}/test.csv", CHALLENGE, str(output / "biogen.csv")]}
    job = Job(datasets.path(TDC, "train_val.csv"), "Y", name="logS", unit="logS", config=config)
    return job.fit(Run(seed, checkpoints=Checkpoints(output / "checkpoints")))


def trained(output: Path, name: str, seed: int, config: dict = CONFIG) -> molflow.Model:
    path = output / f"{name}-{seed}.safetensors"
    if not path.exists():
        fit(output, seed, config)[0].save(path)
    return molflow.load(path)


def row_scores(predictive: Predictive, values: np.ndarray) -> pd.DataFrame:
    labels = Labels.exact(values)
    scores = {
        "MAE": np.abs(predictive.median() - values),
        "interval score": metrics.interval_score(*predictive.interval(0.9), labels),
        "CRPS": metrics.crps(predictive, labels),
    }
    for level in LEVELS:
        scores[f"coverage {level:.0%}"] = metrics.misses(*predictive.interval(level), labels) == 0
    return pd.DataFrame(scores).astype(float)


def score_test_rows(model: molflow.Model) -> pd.DataFrame:
    """A row for each of the 1,997. The two that do not parse get a normal around the training median."""
    test, training = (pd.read_csv(datasets.path(TDC, name)) for name in ("test.csv", "train_val.csv"))
    featurized = model.featurize(test.Drug)
    prediction, usable = model.score(featurized), featurized.usable
    scored = row_scores(prediction.predictive, test.Y[usable].to_numpy()).assign(
        size=featurized.inputs.sizes,
        novelty=model.backbone.draw_with_novelty(featurized.inputs)[1],
        predicted=prediction.median()[usable],
        domain=np.array(prediction.domain)[usable],
        p_soluble=prediction.prob_above("100uM")[usable],
        soluble=test.Y[usable].to_numpy() > -4,
    )
    ones = np.ones((~usable).sum())
    guessed = row_scores(Predictive.normal(training.Y.median() * ones, training.Y.std() * ones), test.Y[~usable].values)
    return pd.concat([scored, guessed], ignore_index=True)


def score_challenge(model: molflow.Model) -> pd.DataFrame:
    figures = {}
    for name in ("set1_logS0.csv", "set2_logS0.csv"):
        frame = pd.read_csv(datasets.path(CHALLENGE, name))
        scores = row_scores(model.predict(frame.SMILES).predictive, frame["log S0"].to_numpy())
        figures[name] = {"rows": len(frame), "RMSE": np.sqrt((scores.MAE**2).mean()), **scores.mean()}
    return pd.DataFrame(figures).T[["rows", "MAE", "RMSE", "coverage 90%", "interval score"]]


def tables(model: molflow.Model) -> dict[str, pd.DataFrame]:
    rows = score_test_rows(model)
    thirds = {
        by: rows.groupby(pd.qcut(rows[by], 3, labels=["low", "middle", "high"]))["coverage 90%"].mean()
        for by in ("size", "novelty", "predicted")
    }
    by_domain = rows.groupby("domain").agg(rows=("MAE", "size"), MAE=("MAE", "mean"), coverage=("coverage 90%", "mean"))
    bins = rows.groupby(pd.cut(rows.p_soluble, [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], include_lowest=True))
    return {
        "All test rows": rows.loc[:, :"coverage 95%"].mean().to_frame("value"),
        "90% coverage in each third": pd.DataFrame(thirds).T,
        "By domain": by_domain,
        "P(S > 100 µM)": bins.agg(rows=("soluble", "size"), said=("p_soluble", "mean"), found=("soluble", "mean")),
        "Solubility Challenge 2019": score_challenge(model),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--output", type=Path, default=Path("runs/solubility"))
    parser.add_argument(
        "--recipe",
        choices=["shipped", "members", "default"],
        default="shipped",
        help="members: the shipped recipe without its student\ndefault: no config, and no data beyond the split",
    )
    options = parser.parse_args()
    logging.basicConfig(level="INFO", format="%(asctime)s %(message)s")
    config = {
        "shipped": CONFIG,
        "members": CONFIG | {"teaching": CONFIG["teaching"] | {"student_epochs": 0}},
        "default": {},
    }[options.recipe]

    runs = [tables(trained(options.output, options.recipe, seed, config)) for seed in options.seeds]
    for title in runs[0]:
        cells = pd.concat([run[title].astype(float) for run in runs]).groupby(level=0, sort=False, observed=True)
        text = cells.mean().map("{:.3f}".format) + (cells.std().map(" ± {:.3f}".format) if len(runs) > 1 else "")
        print(f"\n{title}\n{text.to_string()}")


if __name__ == "__main__":
    main()
