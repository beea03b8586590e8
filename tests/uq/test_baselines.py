import numpy as np
import pytest

from molflow import MolflowError
from molflow.uq.baselines import Intervals, network_baselines
from molflow.uq.predictive import Predictive


def test_each_baseline_has_its_closed_form():
    outputs = np.tile([-1.0, 0.0, 2.0], (20, 1))
    samples = outputs[:, None] + 0.5 + np.linspace(-1, 1, 101)[:, None]
    y = np.arange(1.0, 20.0)  # of 19 rows, the 18th largest miss is the margin
    found = {name: (*own.lower, *own.point, *own.upper) for name, own in network_baselines(outputs, samples, y).items()}
    expected = {
        "DQR": (-1, 0, 2),
        "MCD": (-0.4, 0.5, 1.4),
        "MCQR": (-0.5, 0.5, 2.5),
        "CQR": (-17, 0, 18),
        "MCCP": (-16, 0.5, 18),
        "Constant": (-18, 0, 18),
    }
    assert found == {name: pytest.approx(values) for name, values in expected.items()}


@pytest.mark.parametrize("sd", [0.2, 5.0])
def test_conformalizing_mends_intervals_that_are_too_narrow_or_too_wide(sd):
    intervals, covered = Intervals.of_distributions(Predictive.normal(np.zeros(119), sd)), []
    assert intervals.upper == pytest.approx(1.644854 * sd)
    for y in np.random.default_rng(0).normal(size=(500, 119)):
        mended = intervals.conformalized(y[:19])
        covered.append((mended.lower <= y[19:]) & (y[19:] <= mended.upper))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.01)


def test_bounds_never_cross():
    intervals = Intervals.of_quantiles(np.array([[-10.0, 0, 10]] * 9 + [[1, 0, -1]]))
    assert (intervals.lower[-1], intervals.upper[-1]) == (-1, 1)
    narrowed = intervals.conformalized(np.zeros(9))
    assert narrowed.lower == narrowed.upper == 0


def test_too_few_rows_cannot_conformalize():
    with pytest.raises(MolflowError, match="needs 9 rows, not 8"):
        Intervals.of_quantiles(np.zeros((10, 3))).conformalized(np.zeros(8))
