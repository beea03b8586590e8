"""What users stored with a release opens whole in every later one.

The folder `1` was written by the first format, from this project's own examples. Never write it again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import molflow

FIRST = Path(__file__).parent / "1"


def assert_as_stored(prediction, name):
    stored = pd.read_csv(FIRST / f"{name}.csv")
    frame = prediction.to_frame(level=[0.5, 0.9], above=-3)
    assert frame.domain.tolist() == stored.domain.tolist()
    numbers = stored.select_dtypes("number").columns.drop("note", errors="ignore")
    np.testing.assert_allclose(frame[numbers], stored[numbers], atol=0.002)


def test_a_calibrated_molecular_model():
    model = molflow.load(FIRST / "molecules.safetensors")
    assert_as_stored(model.predict(pd.read_csv(FIRST / "library.csv")), "molecules")
    smiles, labels = model.training_structures
    assert (len(smiles), len(labels), len(model.manifest.corrections)) == (60, 60, 1)
    assert model.has_seen(model.featurize(smiles)).all()


@pytest.mark.parametrize("name", ["table", "published"])
def test_a_tabular_model(name):
    assert_as_stored(molflow.load(FIRST / f"{name}.safetensors").predict(pd.read_csv(FIRST / "rows.csv")), name)


def test_a_head_on_a_users_network():
    network = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.ReLU(), torch.nn.Dropout(0.2), torch.nn.Linear(8, 1))
    network.load_state_dict(load_file(FIRST / "network.safetensors"))
    head = molflow.MCNF.load(FIRST / "head.safetensors", molflow.wrap(network, embedding="1"))
    assert_as_stored(head.predict(pd.read_csv(FIRST / "rows.csv")[["a", "b"]]), "head")


def test_a_screening_folder_resumes(run_cli, tmp_path):
    folder = shutil.copytree(FIRST / "screened", tmp_path / "screened")
    whole = pd.read_parquet(folder)
    for name in "part-000001.parquet", "_summary.json":
        (folder / name).unlink()
    options = "--model", FIRST / "molecules.safetensors", "--above", "100uM", "--part-rows", 4, "--workers", 1
    assert run_cli("screen", FIRST / "library.csv", "-o", folder, *options).exit_code == 0
    pd.testing.assert_frame_equal(pd.read_parquet(folder), whole, atol=0.002)
    assert json.loads((folder / "_summary.json").read_text())["rows"] == len(whole)
