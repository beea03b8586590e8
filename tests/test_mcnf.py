import copy

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import molflow
from molflow import MCNF, MolflowError, wrap


def sample(rows, seed):
    """The noise is five times larger where the second input is positive."""
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, 2))
    return x, 2 * x[:, 0] + np.where(x[:, 1] > 0, 0.5, 0.1) * random.normal(size=rows)


def network(dropout=0.1, outputs=1):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Dropout(dropout), nn.Linear(16, outputs))


@pytest.fixture(scope="module")
def trained():
    net = network()
    x, y = (torch.tensor(values, dtype=torch.float32) for values in sample(300, 0))
    optimizer = torch.optim.Adam(net.parameters(), 0.03)
    for _ in range(100):
        optimizer.zero_grad()
        (net(x)[:, 0] - y).square().mean().backward()
        optimizer.step()
    return net


@pytest.fixture(scope="module")
def head(trained):
    x, y = sample(600, 1)
    frame = pd.DataFrame(x, columns=["dose", "site"])
    return MCNF(wrap(trained, embedding="1"), flow={"epochs": 60}).fit(frame, pd.Series(y, name="effect"))


def test_intervals_cover_new_rows_and_follow_the_noise(head):
    x, y = sample(800, 2)
    lower, upper = head.predict(x).interval(0.9)
    assert 0.86 < np.mean((lower < y) & (y < upper)) < 0.94
    assert np.median((upper - lower)[x[:, 1] > 0.3]) > 2.5 * np.median((upper - lower)[x[:, 1] < -0.3])


def test_columns_are_matched_by_name_and_a_gap_keeps_its_place(head):
    frame = pd.DataFrame({"site": [0.5, np.nan, 40], "name": list("abc"), "dose": [-0.5, 0, 40]}, index=[7, 8, 9])
    result = head.predict(frame).to_frame()
    assert result.loc[7, "effect_pred"] == pytest.approx(head.predict([[-0.5, 0.5]]).median()[0])
    assert list(result["status"]) == ["ok", "error", "ok"]
    assert list(result["domain"]) == ["in", "", "out"]
    with pytest.raises(MolflowError, match="lacks 'dose'"):
        head.predict(frame[["site"]])


def test_a_saved_head_gives_the_same_numbers_on_its_own_network_only(head, trained, tmp_path):
    path, (x, _) = tmp_path / "head.safetensors", sample(5, 3)
    head.save(path)
    twin = copy.deepcopy(trained)
    loaded = MCNF.load(path, wrap(twin, embedding="1"))
    pd.testing.assert_frame_equal(loaded.predict(x).to_frame(), head.predict(x).to_frame(), check_exact=True)

    for other in wrap(network(), embedding="1"), wrap(trained, embedding="0"):
        with pytest.raises(MolflowError, match="differ from those that the head was fitted on"):
            MCNF.load(path, other)
    twin[0].bias.data += 0.1
    with pytest.raises(MolflowError, match="fit the head again"):
        loaded.predict(x)
    with pytest.raises(MolflowError, match=r"molflow\.MCNF"):
        molflow.load(path)


@pytest.mark.parametrize("net", [network(dropout=0), nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Linear(4, 1))])
def test_a_network_without_spread_is_told_what_to_do(net):
    with pytest.raises(MolflowError, match=r"no spread.*Train it with nn\.Dropout"):
        MCNF(wrap(net, embedding="1")).fit(*sample(30, 0))


def test_one_of_several_outputs_is_chosen():
    net, (x, _) = network(dropout=0, outputs=3), sample(4, 0)
    expected = net(torch.tensor(x, dtype=torch.float32))[:, 2]
    torch.testing.assert_close(wrap(net, embedding="1", output=2).draw(x).pooled[:, 0], expected)
    for output in None, 3:
        with pytest.raises(MolflowError, match="output=0 to 2"):
            wrap(net, embedding="1", output=output).draw(x)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda head, x, y: wrap(network(), embedding="hidden"), "no layer 'hidden'; its layers include"),
        (lambda head, x, y: MCNF(network()), r"pass molflow\.wrap"),
        (lambda head, x, y: head.predict(x), "not fitted yet"),
        (lambda head, x, y: head.fit(x, y[:-1]), "30 rows but 29 values"),
        (lambda head, x, y: head.fit(x[:, :1], y), "cannot read these inputs"),
        (lambda head, x, y: head.fit([["a", "b"]] * 30, y), "rows of numbers"),
        (lambda head, x, y: head.fit(np.where(np.arange(30)[:, None] == 4, np.nan, x), y), "row 4"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(MolflowError, match=message):
        misuse(MCNF(wrap(network(), embedding="1")), *sample(30, 0))
