"""`calibrate` and `evaluate`, from the command line and from Python."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import molflow
from molflow import MolflowError, MolflowWarning

pytestmark = pytest.mark.filterwarnings("ignore::molflow.MolflowWarning")

TAILS = ["C(=O)NC1CC1", "S(=O)(=O)N1CCC1", "OCC1CCO1", "NC(=O)C1(F)CC1", "C1=NOC(C)=N1", "N1CC(F)(F)C1"]
SMILES = [
    f"{'C' * (chain + 1)}Oc1nc({side})ccc1{tail}" for chain in range(5) for side in ("F", "C#N") for tail in TAILS
]


@pytest.fixture(scope="module")
def assay(model):
    """Sixty new molecules, in an assay that reads one log unit above the model."""
    noise = np.random.default_rng(0).normal(0, 0.2, len(SMILES))
    return pd.DataFrame({"smiles": SMILES, "logS": model.predict(SMILES).median() + 1 + noise})


@pytest.fixture
def file(assay, tmp_path):
    assay.to_csv(tmp_path / "assay.csv", index=False)
    return tmp_path / "assay.csv"


def test_calibrate_saves_a_corrected_model_that_can_be_calibrated_again(run_cli, model, assay, file, tmp_path):
    once, twice = tmp_path / "once.safetensors", tmp_path / "twice.safetensors"
    result = run_cli("calibrate", file, "--target", "logS", "-o", once)
    before, after = map(float, re.search(r"MAE +(\S+) +(\S+)", result.stdout).groups())
    assert (before, after) == pytest.approx((1, 0.16), abs=0.05)
    assert "cross-fitted" in result.stdout
    assert "warning" not in result.stderr
    calibrated = molflow.load(once)
    assert calibrated.predict(SMILES).median() == pytest.approx(model.predict(SMILES).median() + 1, abs=0.15)
    assert (calibrated.embed(SMILES) == model.embed(SMILES)).all()
    in_python = model.calibrate(SMILES, assay.logS).predict(SMILES).quantile([0.05, 0.95])
    assert calibrated.predict(SMILES).quantile([0.05, 0.95]) == pytest.approx(in_python)

    result = run_cli("calibrate", file, "--target", "logS", "--model", once, "-o", twice, "--level", 0.8)
    assert "calibrated on 60 of the 60 rows (lines 2, 3, " in result.stderr
    lower, upper = molflow.load(twice).predict(SMILES).interval(0.8)
    assert assay.logS.between(lower, upper).mean() == pytest.approx(0.83, abs=0.07)


def test_units_and_bounds_reach_the_correction(model, assay):
    micromolar = 10 ** (assay.logS + 6)
    ceiling = micromolar.median()
    values = [f">{ceiling}" if value > ceiling else value for value in micromolar]
    top = assay.nlargest(15, "logS")
    calibrated = model.calibrate(["not a molecule", "CCO", *SMILES], [1, None, *values], unit="uM")
    assert np.mean(calibrated.predict(top.smiles).median() - top.logS) == pytest.approx(0, abs=0.3)
    assert calibrated.manifest.corrections[0].rows == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--level", 0.99], "needs at least 99 distinct rows"),
        (["--level", 90], "for 90% write 0.9"),
        (["--target", "logD"], "logD"),
        (["-o", "FILE"], "never overwritten"),
    ],
)
def test_calibrate_refuses_and_writes_nothing(run_cli, file, tmp_path, options, message):
    options = [file if option == "FILE" else option for option in options]
    result = run_cli("calibrate", file, "--target", "logS", "-o", tmp_path / "new.safetensors", *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == [file]


def test_python_calibration_checks_that_rows_and_values_belong_together(model, assay):
    with pytest.raises(MolflowError, match="60 structures but 59 values"):
        model.calibrate(SMILES, assay.logS[1:])
    with pytest.raises(MolflowError, match="different orders"):
        model.calibrate(assay.smiles, assay.logS.sort_values())
    with pytest.warns(MolflowWarning, match="hardly rise"):
        model.calibrate(assay.assign(logS=-8 - assay.logS), "logS")


def test_evaluate_agrees_with_predict(run_cli, model, assay, file):
    figures = json.loads(run_cli("evaluate", file, "--target", "logS", "--json").stdout)
    prediction = model.predict(SMILES)
    lower, upper = prediction.interval(0.9)
    assert figures["n"] == sum(part["n"] for part in figures["by_domain"].values()) == 60
    assert figures["mae"] == pytest.approx(np.abs(prediction.median() - assay.logS).mean())
    assert figures["coverage_90"] == pytest.approx(assay.logS.between(lower, upper).mean())
    assert figures["width_90"] == pytest.approx(np.median(upper - lower))
    assert figures["nll"] == pytest.approx(-prediction.log_prob(assay.logS).mean())
    assert figures["ranges"]["mae"][0] < figures["mae"] < figures["ranges"]["mae"][1]
    guess = figures["baselines"]["predict_median"]
    assert (guess["mae"], guess["coverage_90"]) == pytest.approx(
        ((assay.logS - assay.logS.median()).abs().mean(), 55 / 60)
    )
    assert guess["spearman"] is None
    assert "The predictions run low: 100% of the measurements lie above them." in figures["verdict"]


@pytest.mark.parametrize(("stretch", "verdict"), [(3, "too narrow"), (1, "about right"), (0.2, "wider than")])
def test_the_verdict_follows_the_coverage(model, stretch, verdict):
    prediction = model.predict(SMILES)
    evenly = np.diagonal(prediction.quantile((np.arange(60) + 0.5) / 60))
    y = prediction.median() + stretch * (evenly - prediction.median())
    evaluation = molflow.evaluate(model, pd.DataFrame({"smiles": SMILES, "y": y.clip(-13, 2)}), target="y", unit="logS")
    assert verdict in evaluation.figures["verdict"][0]


def test_rows_that_the_model_has_seen_are_counted_apart(model, assay):
    calibrated = model.calibrate(assay[:55], "logS")
    evaluation = molflow.evaluate(calibrated, assay, target="logS")
    assert {name: part["n"] for name, part in evaluation.figures["by_overlap"].items()} == {"seen": 55, "unseen": 5}
    assert "A verdict needs 10 distinct unseen rows, and there are 5." in " ".join(str(evaluation).split())


def test_one_row_gives_valid_json(run_cli, tmp_path):
    (tmp_path / "one.csv").write_text(f"smiles,logS\n{SMILES[0]},>-3\n")
    output = run_cli("evaluate", tmp_path / "one.csv", "--target", "logS", "--json").stdout
    figures = json.loads(output, parse_constant=pytest.fail)
    assert (figures["n"], figures["n_bounds"], figures["spearman"], figures["ranges"]) == (1, 1, None, {})


def test_the_report_is_self_contained_and_draws_the_worst_miss(run_cli, assay, file, tmp_path):
    assay.assign(logS=assay.logS.astype(str).mask(assay.index == 7, "<-11")).to_csv(file, index=False)
    assert run_cli("evaluate", file, "--target", "logS", "--report", tmp_path / "page.html").exit_code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == 4
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:"}
    assert re.search(r"<b>(.*?)</b>: measured (.*?)</p>", page).groups() == ("Line 9", "&lt; −11.00")
    assert run_cli("evaluate", file, "--target", "logS", "--report", file).exit_code == 2


def test_a_tabular_model_with_an_awkward_name(tiny_recipe, tmp_path):
    x = np.random.default_rng(0).normal(size=(120, 3))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x[:, 0] + 0.3 * x[:, 2]})
    model = molflow.train(table[:60], "y", unit="<i>$\\bad{$", config=tiny_recipe)
    shifted = table[60:].assign(y=table.y + 5)
    calibrated = model.calibrate(shifted[:30], "y")
    assert molflow.evaluate(model, shifted[30:], target="y", report=tmp_path / "page.html").figures["mae"] > 4
    assert molflow.evaluate(calibrated, shifted[30:], target="y").figures["mae"] < 1
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;" in page
    assert "<i>" not in page
