import numpy as np
import pandas as pd
import pytest
import torch

import molflow

TARGET = "Solubility (µM)"
TINY = "folds = 2\n[gnn]\nwidth = 16\nlayers = 1\nepochs = 2\nmin_steps = 0\n[flow]\nepochs = 3\nfolds = 2\n"
TUNING = {"folds": 2, "gnn": {"epochs": 1, "min_steps": 0}, "flow": {"epochs": 3, "folds": 2}}


@pytest.fixture(scope="module")
def assay(root):
    return pd.read_csv(root / "data/example_assay.csv")


@pytest.fixture(scope="module")
def series():
    """Sixty ethers whose value is their number of atoms."""
    rows = [("C" * a + "O" + "C" * b + "c1ccco1", a + b + 6.0) for a in range(1, 7) for b in range(1, 11)]
    return pd.DataFrame(rows, columns=["smiles", "size"])


@pytest.fixture(scope="module")
def first_half_model(series, tiny_recipe):
    network = tiny_recipe["gnn"] | {"min_steps": 100, "learning_rate": 0.01}
    return molflow.train(series[:30], "size", config=tiny_recipe | {"gnn": network})


def test_train_info_and_predict_from_the_command_line(run_cli, root, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY)
    output = tmp_path / "assay.safetensors"
    options = "--target", TARGET, "--config", tmp_path / "tiny.toml", "-o", output
    trained = run_cli("train", root / "data/example_assay.csv", *options)
    assert trained.exit_code == 0
    assert "out of fold, 90 rows" in trained.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["assay.safetensors", "tiny.toml"]

    card = run_cli("info", output).stdout
    assert "logS (log10 mol/L)" in card
    assert "HOLDS ITS TRAINING STRUCTURES" in card
    assert "example_assay.csv: 90 rows" in card
    assert str(root) not in output.read_bytes().decode("latin-1")
    assert run_cli("predict", "CCO", "--model", output).stdout.startswith("smiles,logS_pred,logS_lo90")


def test_info_credits_the_shipped_models_data(run_cli):
    card = " ".join(run_cli("info").stdout.split())
    assert all(words in card for words in ("Sorkun", "CC0", "no set pH", "holds no training rows"))


def test_the_input_is_never_overwritten(run_cli, assay, tmp_path):
    assay.to_csv(tmp_path / "a.csv", index=False)
    result = run_cli("train", tmp_path / "a.csv", "--target", TARGET, "-o", tmp_path / "a.csv")
    assert result.exit_code == 2
    assert "never overwritten" in result.stderr


def test_it_learns(first_half_model, series):
    predicted = first_half_model.predict(series[:30]).median()
    assert np.abs(predicted - series["size"][:30]).mean() < 1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"fold": 3}, "unknown setting 'fold'; did you mean 'folds'"),
        ({"gnn": {"epoch": 3}}, "gnn: unknown setting 'epoch'; did you mean 'epochs'"),
        ({"split": "scafold"}, "split: .*'scaffold'"),
        ({"folds": 1, "teaching": {}}, "a student needs at least 2 folds"),
        ({"split": "date"}, "no column 'date'"),
        ({"exclude": ["absent.csv"]}, "absent.csv"),
        ("absent.toml", "cannot read absent.toml"),
    ],
)
def test_a_fault_in_the_config_is_named(series, config, message):
    with pytest.raises(molflow.MolflowError, match=message):
        molflow.train(series, "size", config=config)


def test_too_few_rows_are_refused_with_the_number_needed(series):
    with pytest.raises(molflow.MolflowError, match=r"at least 20 .* and has 8"):
        molflow.train(pd.concat([series[:8]] * 3), "size")


def test_an_ambiguous_date_is_refused(series):
    with pytest.raises(molflow.MolflowError, match=r"line 1: .*'01/02/2025'"):
        molflow.train(series.assign(date="01/02/2025"), "size", config={"split": "date"})


@pytest.mark.parametrize("split", ["scaffold", "date"])
def test_other_splits_hold_every_row_out_once(assay, tiny_recipe, split):
    dated = assay.assign(date=pd.date_range("2025-01-01", periods=len(assay)))
    model = molflow.train(dated, TARGET, config=tiny_recipe | {"split": split})
    assert model.manifest.provenance.figures["n"] == len(assay)


def test_further_targets_may_have_gaps(series, tiny_recipe):
    frame = series.assign(size=series["size"].where(series.index < 40), twice=2 * series["size"].iloc[20:])
    with pytest.warns(molflow.MolflowWarning, match="20 rows cannot be used for size"):
        model = molflow.train(frame, ["size", "twice"], config=tiny_recipe)
    assert [target.name for target in model.manifest.targets] == ["size", "twice"]
    assert model.manifest.provenance.figures["n"] == 40
    assert [len(seen) for seen in model.memory.seen] == [40, 40]


def test_excluded_structures_stay_out_of_every_file(series, tiny_recipe, tmp_path):
    series.assign(other=series["size"]).to_csv(tmp_path / "extra.csv", index=False)
    series[:5].to_csv(tmp_path / "test.csv", index=False)
    extra = {"data": str(tmp_path / "extra.csv"), "target": "other", "ceiling": 15}
    settings = {"extra": [extra], "exclude": [str(tmp_path / "test.csv")], "keep_structures": False}
    model = molflow.train(series, "size", config=tiny_recipe | settings)
    assert model.memory.has_seen(model.keys(model.featurize(series)), [0, 1]).tolist() == [False] * 5 + [True] * 55
    assert model.training_structures is None


def test_only_neutral_molecules_are_pooled_and_the_flow_learns_from_none(series, tiny_recipe, tmp_path):
    smiles = ["C" * length + end for end in ("Cl", "N") for length in range(1, 11)]
    pd.DataFrame({"smiles": smiles, "buffered": 30.0 + np.arange(20) % 2}).to_csv(tmp_path / "extra.csv", index=False)
    extra = {"data": str(tmp_path / "extra.csv"), "target": "buffered", "pool_neutral": True}
    network = tiny_recipe["gnn"] | {"min_steps": 100, "learning_rate": 0.01}
    model = molflow.train(series, "size", config=tiny_recipe | {"extra": [extra], "gnn": network})
    featurized = model.featurize(smiles)
    assert model.memory.has_seen(model.keys(featurized), [0]).tolist() == [True] * 10 + [False] * 10
    assert model.backbone.draw(featurized.inputs[:10]).pooled.mean() > series["size"].max()
    assert model.manifest.provenance.figures["n"] == len(model.training_structures[0]) == len(series)


def test_values_in_another_unit_are_not_pooled(series, tmp_path):
    series.to_csv(tmp_path / "extra.csv", index=False)
    extra = {"data": str(tmp_path / "extra.csv"), "target": "size", "name": "other", "unit": "uM", "pool_neutral": True}
    with pytest.raises(molflow.MolflowError, match=r"cannot convert other \(log10 mol/L\) to size"):
        molflow.train(series, "size", config={"extra": [extra]})


def test_teaching_leaves_one_student_that_has_learnt(series, tiny_recipe, tmp_path):
    teaching = {"analogues": 100, "pretraining_epochs": 1, "student_epochs": 5}
    config = tiny_recipe | {"teaching": teaching, "gnn": tiny_recipe["gnn"] | {"min_steps": 60}}
    molflow.train(series.assign(twice=2 * series["size"]), ["size", "twice"], config=config).save(tmp_path / "student")
    student = molflow.load(tmp_path / "student")
    assert student.manifest.members == 1
    assert np.corrcoef(student.predict(series).median(), series["size"])[0, 1] > 0.9


def test_new_molecules_are_as_novel_to_a_student_as_to_its_teachers(series, tiny_recipe, tmp_path):
    library = pd.DataFrame({"smiles": ["C" * a + "N" + "C" * b + "c1cccs1" for a in range(6) for b in range(6)]})
    library.to_csv(tmp_path / "library.csv", index=False)

    def novelty_beyond_the_edge(student_epochs):
        teaching = {"libraries": [str(tmp_path / "library.csv")], "analogues": 1, "student_epochs": student_epochs}
        model = molflow.train(series, "size", config=tiny_recipe | {"teaching": teaching | {"descriptor_share": 0}})
        novelty = model.backbone.draw_with_novelty(model.featurize(library).inputs)[1]
        return novelty.mean().item() - model.manifest.domain_limits[0]

    assert novelty_beyond_the_edge(student_epochs=30) == pytest.approx(novelty_beyond_the_edge(0), abs=0.02)


@pytest.mark.parametrize("column", ["size", "renamed"])
def test_fine_tuning_never_holds_out_what_the_starting_model_saw(first_half_model, series, column):
    tuned = molflow.train(series.rename(columns={"size": column}), column, start=first_half_model, config=TUNING)
    assert tuned.manifest.provenance.figures["n"] == 30
    assert tuned.has_seen(tuned.featurize(series)).all()


def test_fine_tuning_on_another_property_holds_out_every_row(first_half_model, series):
    before = first_half_model.fingerprint
    frame = series.assign(noise=np.random.default_rng(0).normal(size=60))
    tuned = molflow.train(frame, "noise", start=first_half_model, config=TUNING)
    assert tuned.manifest.provenance.figures["n"] == 60
    assert tuned.manifest.provenance.start == before
    theirs, ours = (model.backbone.networks[0].embed.weight for model in (first_half_model, tuned))
    assert torch.allclose(theirs, ours, atol=0.01)
    assert not torch.equal(theirs, ours)


def test_fine_tuning_on_seen_rows_alone_is_refused(first_half_model, series):
    with pytest.raises(molflow.MolflowError, match="has seen 30 rows"):
        molflow.train(series[:35], "size", start=first_half_model, config=TUNING)


def test_fine_tuning_cannot_change_the_architecture(first_half_model, series):
    with pytest.raises(molflow.MolflowError, match=r"gnn\.width = 16"):
        molflow.train(series, "size", start=first_half_model, config={"gnn": {"width": 32}})
