import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from safetensors.numpy import save_file

import molflow
from molflow import store
from molflow.manifest import locate

TOLERANCE = 0.002


def numbers(prediction):
    return np.column_stack([prediction.median(), *prediction.interval(0.9), prediction.prob_above(-4)])


@pytest.fixture(scope="module")
def drugs(root):
    return pd.read_csv(root / "data/example_drugs.csv").smiles.tolist()


def test_a_molecule_gets_the_same_numbers_alone_and_shuffled(model, drugs):
    together = numbers(model.predict(drugs))
    alone = np.vstack([numbers(model.predict(smiles)) for smiles in drugs])
    order = random.Random(0).choices(range(len(drugs)), k=300)
    np.testing.assert_allclose(alone, together, atol=TOLERANCE)
    np.testing.assert_allclose(numbers(model.predict([drugs[row] for row in order])), together[order], atol=TOLERANCE)


@pytest.mark.parametrize(
    "respell",
    [
        lambda mol: Chem.MolToRandomSmilesVect(mol, 1, randomSeed=7)[0],
        lambda mol: Chem.MolToSmiles(mol, kekuleSmiles=True),
        lambda mol: Chem.MolToSmiles(Chem.AddHs(mol)),
        lambda mol: Chem.MolToSmiles(mol, isomericSmiles=False),
        Chem.MolToMolBlock,
        Chem.AddHs,
    ],
)
def test_spelling_does_not_change_the_numbers(model, drugs, respell):
    respelled = [respell(Chem.MolFromSmiles(smiles)) for smiles in drugs]
    np.testing.assert_allclose(numbers(model.predict(respelled)), numbers(model.predict(drugs)), atol=TOLERANCE)


def test_the_shipped_model_knows_some_chemistry(model):
    ethanol, paracetamol, naphthalene, ddt = model.predict(
        ["CCO", "CC(=O)Nc1ccc(O)cc1", "c1ccc2ccccc2c1", "Clc1ccc(C(c2ccc(Cl)cc2)C(Cl)(Cl)Cl)cc1"]
    ).median()
    assert ethanol > 0 > paracetamol > -2 > naphthalene > -5 > ddt


def test_a_peptide_is_out_of_domain_and_has_a_wider_interval(model):
    prediction = model.predict(["Cc1ccccc1O", "N" + "C(Cc1ccccc1)C(=O)NC(CO)C(=O)N" * 8])
    lower, upper = prediction.interval()
    assert list(prediction.domain) == ["in", "out"]
    assert (upper - lower)[1] > 2 * (upper - lower)[0]


def test_the_shipped_model_is_small_and_holds_no_structures(model):
    assert locate("solubility").stat().st_size < 15e6
    assert model.training_structures is None
    assert model.has_seen(model.featurize(["OCC", "FC(F)(F)C1CC1c1ncc(Br)s1"])).tolist() == [True, False]


def test_bad_rows_keep_their_place(model):
    rows = ["CCO", "c1cc", None, "CCC"]
    assert model.predict(rows).status == ["ok", "error", "error", "ok"]
    assert np.isnan(model.embed(rows)).all(axis=1).tolist() == [False, True, True, False]
    assert len(model.predict([]).to_frame()) == 0


@pytest.mark.parametrize("inputs", [{"CCO": 1}, np.array([["CCO", "CCC"]]), b"CCO"])
def test_a_container_that_would_be_misread_is_refused(model, inputs):
    with pytest.raises(molflow.MolflowError, match="cannot read molecules"):
        model.predict(inputs)


def test_saving_and_loading_change_nothing(model, drugs, tmp_path):
    model.save(tmp_path / "copy.safetensors")
    copy = molflow.load(tmp_path / "copy.safetensors")
    assert copy.fingerprint == model.fingerprint
    np.testing.assert_array_equal(numbers(copy.predict(drugs)), numbers(model.predict(drugs)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"smiles\nCCO\n",
        lambda data: data[:-100],
        lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:],
        lambda data: data.replace(b"logS", b"logP"),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "m").write_bytes(damage(locate("solubility").read_bytes()))
    with pytest.raises(molflow.MolflowError, match="damaged"):
        molflow.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({"molflow": json.dumps({"format": store.FORMAT + 1})}, "upgrade molflow"), (None, "not a molflow model")],
)
def test_a_newer_or_a_foreign_file_is_refused(metadata, message, tmp_path):
    save_file({"weight": np.zeros(1)}, tmp_path / "m", metadata)
    with pytest.raises(molflow.MolflowError, match=message):
        molflow.load(tmp_path / "m")


def test_a_file_that_lacks_an_array_is_refused(tmp_path):
    manifest, arrays = store.read(locate("solubility"))
    del arrays["members.0.network.output.weight"]
    store.write(tmp_path / "m", manifest, arrays)
    with pytest.raises(molflow.MolflowError, match="damaged"):
        molflow.load(tmp_path / "m")


def test_an_unknown_device_is_named():
    with pytest.raises(molflow.MolflowError, match="unknown device 'gpu'"):
        molflow.load(device="gpu")


@pytest.mark.parametrize(
    ("arguments", "printed", "unwanted"),
    [
        (["--help"], "predict", {"torch", "rdkit", "pandas"}),
        (["predict", "CCO"], "logS_pred", {"torch_geometric", "pandas", "matplotlib", "scipy"}),
    ],
)
def test_a_command_imports_no_more_than_it_needs(arguments, printed, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "molflow", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert printed in run.stdout
    assert "typer" in imported
    assert not imported & unwanted
