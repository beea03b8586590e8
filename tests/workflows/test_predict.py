import csv
import gc
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import molflow
from molflow.outputs import Outputs
from molflow.tables import Chunk
from molflow.workflows import predict, scoring
from molflow.workflows.scoring import Scorer

EXPORTS = Path(__file__).parents[1] / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())
NUMBERS = ["logS_pred", "logS_lo90", "logS_hi90"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def numbers(row):
    return [float(row[name]) for name in NUMBERS]


@pytest.fixture(scope="module")
def reference(run_cli):
    return {row["name"]: numbers(row) for row in rows_of(run_cli("predict", EXPORTS / "plain.csv").stdout)}


@pytest.mark.parametrize("name", EXPECTED)
def test_exports(run_cli, reference, name):
    run = run_cli("predict", EXPORTS / name)
    assert run.exit_code == (0 if EXPECTED[name] else 2)
    for row, verdict in zip(rows_of(run.stdout), EXPECTED[name], strict=True):
        assert bool(row["note"]) == (row["status"] != "ok")
        assert all(row[column] for column in NUMBERS) == (row["status"] != "error")
        if verdict in reference:
            assert numbers(row) == pytest.approx(reference[verdict], abs=0.002)
        else:
            assert row["status"] in {"reject": "error", "flag": "warning error", "any": "ok warning error"}[verdict]


@pytest.mark.parametrize("name", ["ids.csv", "measured_column.csv"])
def test_cells_come_back_as_typed(run_cli, name):
    lines = zip(
        run_cli("predict", EXPORTS / name).stdout.splitlines(), (EXPORTS / name).read_text().splitlines(), strict=True
    )
    assert all(written.startswith(f"{typed},") for written, typed in lines)


def test_columns_are_those_of_the_contract_and_of_the_library(run_cli, model):
    options = "--level 0.9 --level 0.95 --above 100uM --below -5 --quantile 0.25 --unit uM"
    [row] = rows_of(run_cli("predict", "Oc1ccccc1", *options.split()).stdout)
    frame = model.predict(["Oc1ccccc1"]).to_frame(
        level=[0.9, 0.95], above="100uM", below="-5", quantile=0.25, unit="uM"
    )
    assert list(row) == ["smiles", *frame.columns]
    assert {"logS_lo95", "logS_sd", "logS_sd_model", "p_above_100uM", "p_below_-5", "domain", "smiles_used"} < set(row)
    for name in frame.select_dtypes("number"):
        assert float(row[name]) == pytest.approx(frame[name].item(), rel=1e-3)


@pytest.mark.parametrize("name", ["plain.csv", "plain.csv.gz", "v2000.sdf.gz", "title_row.xlsx"])
def test_standard_input(run_cli, name):
    assert (
        run_cli("predict", "-", stdin=(EXPORTS / name).read_bytes()).stdout == run_cli("predict", EXPORTS / name).stdout
    )


def test_parent(run_cli, reference):
    [row] = rows_of(run_cli("predict", "CC(C)Cc1ccc(cc1)C(C)C(=O)[O-].[Na+]", "--parent").stdout)
    assert numbers(row) == pytest.approx(reference["ibuprofen"], abs=0.002)
    assert "Na" not in row["smiles_used"]


def test_a_tabular_model_reads_its_columns_by_name(run_cli, tmp_path, tiny_recipe):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "y"])
    model = molflow.train(frame, target="y", config=tiny_recipe)
    model.save(tmp_path / "m.safetensors")
    rows = rows_of(run_cli("predict", "-", "--model", tmp_path / "m.safetensors", stdin="b;a\n0,5;1\nx;1\n").stdout)
    assert [(row["b"], row["status"]) for row in rows] == [("0,5", "ok"), ("x", "error")]
    assert float(rows[0]["y_pred"]) == pytest.approx(model.predict([[1, 0.5]]).median()[0], abs=0.002)


def test_a_ragged_row_is_a_warning_with_its_line(run_cli):
    run = run_cli("predict", EXPORTS / "unquoted_comma.csv")
    row = rows_of(run.stdout)[1]
    assert (row["name"], row["status"]) == ("1,3,7-trimethylxanthine", "warning")
    assert "line 3" in row["note"]
    assert "line 3" in run.stderr


def test_strict_fails_on_an_error_but_still_writes(run_cli, tmp_path):
    assert run_cli("predict", EXPORTS / "salts_forms.csv", "--strict").exit_code == 0
    run = run_cli("predict", EXPORTS / "invalid.csv", "--strict", "-o", tmp_path / "a.csv")
    assert (run.exit_code, run.stdout, len(rows_of((tmp_path / "a.csv").read_text()))) == (1, "", 7)
    assert "7 rows: 2 ok, 0 warnings, 5 errors" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.csv -o in.csv", "never overwritten"),
        ("in.csv -o nowhere/out.csv", "no folder nowhere"),
        ("in.csv -o out.docx", "format"),
        ("in.csv --level 90", "0.9"),
        ("in.csv --above lots", "threshold"),
        ("in.csv --device tpu", "device"),
        ("in.csv --model in.csv", "not a molflow model"),
        ("in.csv --smiles-column \x1b[2J", r"'\x1b[2J'"),
        ("\x1b[2J.csv", r"cannot read \x1b[2J.csv"),
        ("cut.csv -o out.csv", "cut off"),
    ],
)
def test_unusable_requests_exit_2_and_leave_nothing(run_cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 40)
    files = {"in.csv": "smiles\nCCO\n", "cut.csv": "smiles\n" + "CCO\n" * 150 + '"CC'}
    for name, text in files.items():
        Path(name).write_text(text)
    run = run_cli("predict", *arguments.split(), "--workers", 1)
    assert (run.exit_code, run.stdout, run.stderr.count("error: ")) == (2, "", 1)
    assert message in run.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_workers_and_chunks_change_nothing(run_cli, tmp_path, monkeypatch):
    lines = [
        line for name in ("invalid", "spellings") for line in (EXPORTS / f"{name}.csv").read_text().splitlines()[1:]
    ]
    (path := tmp_path / "a.csv").write_text("\n".join(["smiles,name", *lines * 8]))
    alone = rows_of(run_cli("predict", path).stdout)
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 10)
    shared = rows_of(run_cli("predict", path, "--workers", 2).stdout)
    assert [(row["name"], row["note"]) for row in shared] == [(row["name"], row["note"]) for row in alone]
    assert len(alone) == 8 * len(lines)
    np.testing.assert_allclose(
        *([numbers(row) for row in rows if row["logS_pred"]] for rows in (alone, shared)), atol=0.002
    )


@pytest.mark.parametrize(
    ("chunks", "asked", "workers"), [(1, None, 1), (7, None, 2), (900, None, 4), (1, 3, 1), (5, 3, 3)]
)
def test_workers_start_only_where_they_pay(monkeypatch, chunks, asked, workers):
    monkeypatch.setattr(predict, "cores", lambda: 4)
    same, chosen = predict._choose_workers(iter(range(chunks)), asked, is_heavy=True)
    assert (list(same), chosen) == (list(range(chunks)), workers)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"torch", "rdkit", "pandas", "numpy"}),
        (["predict", str(EXPORTS / "header_only.csv")], {"torch", "rdkit", "pandas", "scipy", "pyarrow"}),
    ],
)
def test_help_and_refusals_load_nothing_heavy(arguments, unwanted):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from molflow.cli import main; main()"
    loaded = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stdout.split()
    assert "molflow.cli.app" in loaded
    assert not unwanted & set(loaded)


def test_scoring_many_chunks_leaves_no_more_garbage_than_one():
    scorer, chunk = Scorer.prepare("solubility", Outputs.parse()), Chunk([], [], [], ["CCO"], [""])

    def garbage_after(chunks):
        gc.collect()
        for _ in range(chunks):
            scorer(chunk)
        return gc.collect()

    scorer(chunk)
    gc.disable()
    try:
        assert garbage_after(5) == garbage_after(1)
    finally:
        gc.enable()
