import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.stats import kstest

from molflow import datasets
from molflow.datasets.frames import load
from molflow.datasets.synthetic import SYNTHETIC


@pytest.mark.filterwarnings("ignore:superconductivity")
@pytest.mark.parametrize(
    ("name", "shape", "mean"),
    [
        ("boston", (506, 14), 22.53),
        ("concrete", (1030, 9), 35.82),
        ("abalone", (4177, 9), 9.93),
        ("protein", (45730, 10), 7.75),
        ("superconductivity", (21263, 82), 34.42),
        ("lovric2021", (829, 2), None),
    ],
)
def test_the_papers_sets_end_in_their_target(public_data, name, shape, mean):
    frame = load(name)
    assert frame.shape == shape
    assert frame.columns[-1] == datasets.describe(name).target
    assert mean is None or frame.iloc[:, -1].mean() == pytest.approx(mean, abs=0.01)


def test_every_pinned_hash_is_that_of_the_published_file(public_data):
    pinned = [(name, file.name) for name, entry in datasets.registry().items() for file in entry.files if file.sha256]
    assert len(pinned) == 16
    assert all(datasets.path(*file).is_file() for file in pinned)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_a_synthetic_set_follows_its_stated_density(name):
    grid = np.concatenate([np.linspace(-150, -1.1, 150), np.linspace(-1, 20, 2000), np.linspace(20.1, 150, 150)])
    x, y = SYNTHETIC[name].sample(300)
    levels = [
        np.interp(own_y, grid, cumulative_trapezoid(SYNTHETIC[name].density(grid, own_x), grid, initial=0))
        for own_x, own_y in zip(x[x > 0.5], y[x > 0.5], strict=True)
    ]
    assert kstest(levels, "uniform").pvalue > 0.01
