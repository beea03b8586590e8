import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from molflow.errors import MolflowError
from molflow.prediction import Prediction
from molflow.target import Target
from molflow.uq.predictive import Predictive

TRUTH = norm([-4, np.nan, -2], [1, np.nan, 0.5])


@pytest.fixture
def prediction():
    return Prediction(
        Predictive.normal([-4, -2], [1, 0.5]),
        Target(name="logS", unit="log10 mol/L"),
        status=["ok", "error", "warning"],
        notes=["", "not a SMILES", "a salt"],
        domain=["in", "", "edge"],
        smiles=["CCO", "", "CCN.Cl"],
        weights=np.array([100, np.nan, 10]),
        index=pd.Index(["a", "b", "a"], name="id"),
    )


def same(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_every_method_keeps_an_error_row_in_place(prediction):
    same(prediction.median(), TRUTH.median())
    same(prediction.mean(), TRUTH.mean())
    same(prediction.sd(), TRUTH.std())
    same(prediction.interval(0.8), TRUTH.interval(0.8))
    same(prediction.quantile([0.1, 0.7]), TRUTH.ppf([[0.1], [0.7]]).T)
    same(prediction.log_prob(-3), TRUTH.logpdf(-3))
    assert np.isnan(prediction.sample(5, seed=0)).sum(axis=1).tolist() == [0, 5, 0]


def test_points_may_be_shared_or_a_row_s_own(prediction):
    same(prediction.cdf([-5, 0, -1]), TRUTH.cdf([-5, 0, -1]))
    same(prediction.cdf([[-5, -3]]), TRUTH.cdf([[-5], [-3]]).T)
    same(prediction[0].cdf([-5, -3]), [norm.cdf([-1, 1])])
    with pytest.raises(MolflowError, match="do not fit 3 rows"):
        prediction.cdf([-5, -3])


def test_a_threshold_by_mass_uses_each_molar_mass(prediction):
    same(prediction.prob_above("100uM"), TRUTH.sf(-4))
    same(prediction.prob_below("0.1mg/mL"), TRUTH.cdf([-3, 0, -2]))


def test_the_frame_has_the_commands_columns_and_the_inputs_index(prediction):
    frame = prediction.to_frame(level=[0.9, 0.975], above="100uM", below=-5, quantile=0.25, unit="ug/mL")
    marks = ["pred", "lo90", "hi90", "lo97.5", "hi97.5", "q25"]
    assert list(frame) == [
        *(f"logS_{mark}" for mark in [*marks, "sd", "sd_model"]),
        *(f"S_{mark}_ug_per_mL" for mark in marks),
        *("p_above_100uM", "p_below_-5", "domain", "status", "note", "smiles_used"),
    ]
    pd.testing.assert_index_equal(frame.index, prediction.index)
    same(frame["logS_hi97.5"], TRUTH.ppf(0.9875))
    same(frame["S_pred_ug_per_mL"], [10, np.nan, 100])
    same(frame["p_below_-5"], TRUTH.cdf(-5))


@pytest.mark.parametrize("rows", [[2, 1, 0], [1], [-1, -1], slice(1, None), slice(0), np.array([True, True, False])])
def test_picking_rows_agrees_with_the_frame(prediction, rows):
    pd.testing.assert_frame_equal(prediction[rows].to_frame(), prediction.to_frame().iloc[rows], check_dtype=False)
