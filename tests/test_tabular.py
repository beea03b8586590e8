import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import molflow
from molflow import MolflowError, MolflowWarning
from molflow.tables import as_chunk
from molflow.tabular import TableFeaturizer

ROWS = 200
RECIPE = {"folds": 2, "mlp": {"min_steps": 150, "head_width": 32}, "flow": {"epochs": 20, "folds": 2}}


@pytest.fixture(scope="module")
def mixes():
    random = np.random.default_rng(0)
    water, age, kind = random.uniform(100, 200, ROWS), random.uniform(1, 30, ROWS), random.choice(list("MFI"), ROWS)
    strength = 60 - 0.2 * water + 10 * (kind == "I") + random.normal(size=ROWS)
    age[::10] = np.nan
    columns = {"Batch ID": 1000 + strength.argsort().argsort(), "water": water, "age": age, "kind": kind, "site": 3}
    return pd.DataFrame(columns | {"strength": strength})


@pytest.fixture(scope="module")
def trained(mixes):
    with pytest.warns(MolflowWarning, match=r"'Batch ID' \(an identifier\); 'site' \(constant\)"):
        return molflow.train(mixes, target="strength", config=RECIPE)


def featurizer(**columns):
    return TableFeaturizer.fit(as_chunk(pd.DataFrame(columns), structures=False))


def test_numbers_and_categories_are_learnt(trained):
    new = pd.DataFrame({"water": [120, 180, 180], "age": 10, "kind": ["M", "M", "I"]})
    assert trained.predict(new).median() == pytest.approx([36, 24, 34], abs=2)


def test_order_other_columns_and_other_rows_change_nothing(trained, mixes):
    expected = trained.predict(mixes).median()[:5]
    shuffled = mixes[["kind", "strength", "age", "water"]].rename(columns={"age": " Age "})[:5]
    for same in shuffled, mixes[["water", "age", "kind"]].to_numpy()[:5]:
        assert trained.predict(same).median() == pytest.approx(expected, abs=1e-4)
    with pytest.raises(MolflowError, match=r"shape \(rows, 3\)"):
        trained.predict(np.zeros((2, 5)))


def test_the_command_keeps_every_row_and_names_each_fault(trained, run_cli, tmp_path):
    trained.save(model := tmp_path / "model.safetensors")
    table = "id,kind,water,age\na,M,150,7\nb,M,wet,7\nc,X,150,7\nd,M,,7\ne,,,\nf,M,1e30,7\ng,M,1,50,7\nh,M,1_5,7\n"
    result = run_cli("predict", "-", "--model", model, stdin=table)
    frame = pd.read_csv(io.StringIO(result.stdout)).fillna({"note": ""})
    outputs = [f"strength_{name}" for name in ("pred", "lo90", "hi90", "sd", "sd_model")]
    assert list(frame.columns)[4:] == [*outputs, "domain", "status", "note"]
    assert list(frame["status"]) == ["ok", "error", "warning", "warning", "error", "error", "error", "error"]
    assert list(frame["strength_pred"].isna()) == list(frame["status"] == "error")
    notes = ["", "line 3: 'water' holds 'wet'", "not a category", "'water' is missing", "empty", "too far", "line up"]
    assert all(part in note for part, note in zip(notes, frame["note"], strict=False))

    result = run_cli("predict", "-", "--model", model, stdin="kind,age\nM,7\n")
    assert result.exit_code == 2
    assert "the header lacks 'water'" in result.stderr


def test_training_names_the_line_of_text_in_a_numeric_column(mixes, run_cli, tmp_path):
    faulty = mixes.astype({"water": object})
    faulty.loc[40, "water"] = "n.a.!"
    faulty.to_csv(table := tmp_path / "mixes.csv", index=False)
    result = run_cli("train", table, "--target", "strength", "-o", tmp_path / "model.safetensors")
    assert result.exit_code == 2
    assert "line 42: the numeric column 'water' holds 'n.a.!'" in result.stderr


def test_the_commands_load_neither_rdkit_nor_torch_geometric(mixes, root, tmp_path):
    mixes[:60].to_csv(tmp_path / "mixes.csv", index=False)
    script = """
import sys
from molflow.cli.app import app
app(["train", "mixes.csv", "--target", "strength", "-o", "model", "--config", sys.argv[1]], standalone_mode=False)
app(["predict", "mixes.csv", "--model", "model", "-o", "out.csv"], standalone_mode=False)
print(sorted({"rdkit", "torch", "torch_geometric"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, root / "configs/quick.toml"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout == "['torch']\n"
    assert pd.read_csv(tmp_path / "out.csv")["strength_pred"].notna().sum() == 60


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", [5.5, 1.5, 9.5, 1.5]),
        ("sampleID", [40, 7, 19, 3]),
        ("Unnamed: 0", [0, 2, 5, 9]),
        ("Sample no.", [40, 7, 19, 3]),
        ("n", [3, 1, 2, 4]),
        ("label", ["A-1", "A-2", "B-7", "C-3"]),
        ("empty", [None] * 4),
    ],
)
def test_what_only_names_a_row_is_no_feature(name, values):
    with pytest.warns(MolflowWarning, match="not taken as features"):
        assert [column.name for column in featurizer(x=[0.1, 0.7, 0.2, 0.4], **{name: values}).columns] == ["x"]


def test_what_merely_resembles_an_identifier_is_a_feature():
    columns = {
        "acid": [40, 7, 19, 3],
        "LIPID": [1, 5, 2, 8],
        "year": [2001, 2002, 2003, 2004],
        "index": [1.3, 1.5, 1, 2],
    }
    assert [column.name for column in featurizer(**columns).columns] == list(columns)


def test_a_comma_is_a_decimal_mark_only_where_the_column_proves_it():
    assert featurizer(x=["1,5", "2,250", "3"]).columns[0].mean == 2.25
    with pytest.raises(MolflowError, match="line 1: the numeric column 'x' holds '1,500'"):
        featurizer(x=["1,500", "2,250", "3,000"])


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(MolflowError, match=r"Left out: 'x' \(constant\)"):
        featurizer(x=[1, 1, 1])


@pytest.mark.parametrize(
    "use",
    [
        lambda model, rows: molflow.evaluate(model, rows, target="strength"),
        lambda model, rows: model.calibrate(rows, "strength"),
    ],
    ids=["evaluate", "calibrate"],
)
def test_measured_rows_with_an_unknown_category_are_listed(trained, mixes, use):
    rows = mixes.dropna()[:30].reset_index(drop=True)
    rows["water"] += 0.01  # new to the model
    rows.loc[2, "kind"] = "m"
    with pytest.warns(MolflowWarning, match=r"1 row will be used despite a warning:\n  \w+ 3: 'kind' holds 'm'"):
        use(trained, rows)
