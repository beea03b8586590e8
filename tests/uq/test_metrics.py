import numpy as np
import pytest
import scoringrules
from scipy import stats

from molflow.labels import ABOVE, BELOW, EXACT, Labels
from molflow.uq import metrics
from molflow.uq.metrics import Pit, Scores
from molflow.uq.predictive import Predictive

RANDOM = np.random.default_rng(0)
MEAN, SD = RANDOM.normal(0, 2, 4000), RANDOM.uniform(0.5, 2, 4000)
Y = RANDOM.normal(MEAN, SD)
TRUE, LABELS = Predictive.normal(MEAN, SD), Labels.exact(Y)
CENSORED = Labels(np.clip(Y, -2, 1), np.select([Y < -2, Y > 1], [BELOW, ABOVE], EXACT))


def test_scores_agree_with_scoringrules():
    lower, upper = TRUE.interval(0.8)
    expected = scoringrules.interval_score(Y, lower, upper, 0.2, backend="numpy")
    assert metrics.interval_score(lower, upper, LABELS, 0.8) == pytest.approx(expected)
    expected = scoringrules.crps_normal(Y, MEAN, SD, backend="numpy")
    assert metrics.crps(TRUE, LABELS) / SD == pytest.approx(expected / SD, abs=1e-3)
    assert metrics.nll(TRUE, LABELS) == pytest.approx(scoringrules.logs_normal(Y, MEAN, SD, backend="numpy"))


def test_summary_of_a_standard_normal_has_its_closed_forms():
    y = stats.norm.ppf((np.arange(5000) + 0.5) / 5000)
    z = stats.norm.ppf(0.95)
    expected = {
        "n": 5000,
        "mae": np.sqrt(2 / np.pi),
        "rmse": 1,
        "spearman": np.nan,
        "coverage_90": 0.9,
        "width_90": 2 * z,
        "interval_score_90": 40 * stats.norm.pdf(z),
        "crps": 1 / np.sqrt(np.pi),
        "nll": stats.norm.entropy(),
    }
    summary = Scores.of(Predictive.normal(np.zeros(5000), 1), Labels.exact(y)).summary()
    assert summary == pytest.approx(expected, rel=1e-3, nan_ok=True)


def test_spearman_agrees_with_scipy_even_with_ties():
    tied = Y.round()
    assert metrics.spearman(MEAN, Labels.exact(tied)) == pytest.approx(stats.spearmanr(MEAN, tied).statistic)
    assert metrics.spearman(MEAN, CENSORED) == pytest.approx(stats.spearmanr(MEAN, Y.clip(-2, 1)).statistic)


@pytest.mark.parametrize("labels", [LABELS, CENSORED], ids=["exact", "censored"])
def test_only_the_right_width_passes_the_coverage_check(labels):
    narrow, right, wide = (Pit.of(Predictive.normal(MEAN, factor * SD), labels) for factor in (0.6, 1, 1.6))
    assert narrow.covered().mean() < 0.8
    assert right.covered().mean() == pytest.approx(0.9, abs=0.01)
    assert wide.covered().mean() > 0.94
    assert right.histogram(10) == pytest.approx(0.1, abs=0.012)
    assert narrow.histogram(10).sum() == pytest.approx(1)
    assert narrow.histogram(10)[[0, -1]].min() > 0.14


def test_a_bound_counts_only_for_what_it_proves():
    labels = Labels(np.array([-3.0, 3, -3, 3]), np.array([ABOVE, ABOVE, BELOW, BELOW]))
    standard, zeros = Predictive.normal(np.zeros(4), 1), np.zeros(4)
    assert metrics.errors(zeros, labels).tolist() == [0, 3, -3, 0]
    assert metrics.interval_score(zeros - 1, zeros + 1, labels) == pytest.approx([2, 42, 42, 2])
    assert metrics.crps(standard, labels) == pytest.approx(metrics.crps(standard, Labels.exact([0, 3, -3, 0])))
    assert metrics.nll(standard, labels) == pytest.approx(-stats.norm.logcdf([3, -3, -3, 3]))
    assert Pit.of(standard, labels).covered() == pytest.approx(np.array([0.9, 0, 0, 0.9]) / stats.norm.cdf(3))


def test_bootstrap_ranges_have_the_binomial_size_and_copies_do_not_narrow_them():
    scores, copies = Scores.of(TRUE[:400], LABELS[:400]), np.tile(np.arange(400), 3)
    low, high = scores.ranges(np.arange(400))["coverage_90"]
    assert low < scores.covered.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * scores.covered.std() / 20, rel=0.15)
    assert scores[copies].ranges(copies)["coverage_90"] == pytest.approx((low, high))
