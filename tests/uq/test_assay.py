import numpy as np
import pytest

from molflow.errors import MolflowError
from molflow.labels import ABOVE, BELOW, EXACT, Labels
from molflow.uq.assay import cross_validate, fit_correction
from molflow.uq.conformal import conformal_size
from molflow.uq.metrics import Pit
from molflow.uq.predictive import Predictive


def assay(rows, seed, offset=1.0, slope=0.7, spread=1.5):
    """A model's distributions, and measurements from an assay that is shifted, rescaled and heavier in its tails."""
    random = np.random.default_rng(seed)
    median, sd = random.normal(-4, 1.5, rows), random.uniform(0.4, 1.2, rows)
    return Predictive.normal(median, sd), offset + slope * median + spread * sd * random.standard_t(8, rows)


def censor(y, below, above):
    floor, ceiling = np.quantile(y, [below, 1 - above])
    return Labels(y.clip(floor, ceiling), np.select([y < floor, y > ceiling], [BELOW, ABOVE], EXACT))


def coverage(predictive, y, level=0.9):
    return Pit.of(predictive, Labels.exact(y)).covered(level).mean()


@pytest.mark.parametrize("censoring", [0, 0.3])
def test_sixty_rows_restore_the_coverage(censoring):
    before, after = [], []
    for seed in range(200):
        predictive, y = assay(560, seed)
        correction = fit_correction(predictive[:60], censor(y, 0, censoring)[:60], seed=seed)
        before.append(coverage(predictive[60:], y[60:]))
        after.append(coverage(correction.apply(predictive[60:]), y[60:]))
    print(f"coverage {np.mean(before):.3f} before, {np.mean(after):.3f} ± {np.std(after):.3f} after")
    assert np.mean(before) < 0.5
    assert 0.89 <= np.mean(after) <= 0.93


def test_the_line_is_recovered_through_bounds_on_both_sides():
    predictive, y = assay(6000, seed=0)
    correction = fit_correction(predictive, censor(y, 0.2, 0.3), levels=(0.95, 0.5, 0.8))
    assert correction.offset - 4 * correction.slope == pytest.approx(1 - 4 * 0.7, abs=0.08)
    assert (correction.slope, correction.spread) == pytest.approx((0.7, 1.6), rel=0.1)
    assert not correction.cross_fitted
    fresh, y = assay(6000, seed=1)
    for level in (0.5, 0.8, 0.95):
        assert coverage(correction.apply(fresh), y, level) == pytest.approx(level, abs=0.02)


def test_the_slope_stays_one_without_evidence():
    slopes = [fit_correction(p, Labels.exact(y)).slope for p, y in (assay(40, seed, slope=1) for seed in range(30))]
    assert slopes.count(1) >= 25


def test_a_second_correction_finds_nothing_left():
    predictive, y = assay(3000, seed=0)
    once = fit_correction(predictive[:1500], Labels.exact(y[:1500])).apply(predictive[1500:])
    second = fit_correction(once, Labels.exact(y[1500:]))
    assert np.abs(second.apply(once).median() - once.median()).mean() < 0.15
    assert coverage(second.apply(once), y[1500:]) == pytest.approx(0.9, abs=0.02)


def test_one_slip_of_unit_hardly_moves_the_offset():
    predictive, y = assay(60, seed=0, slope=1, spread=0.5)
    y[0] += 6
    assert fit_correction(predictive, Labels.exact(y)).offset == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(("rows", "rank"), [(9, 9), (19, 18), (60, 55), (99, 90)])
def test_exact_errors_give_the_conformal_order_statistic(rows, rank):
    errors = np.arange(1.0, rows + 1) * (-1) ** np.arange(rows)
    assert conformal_size(errors, np.zeros(rows, dtype=int), 0.9) == pytest.approx(rank)


@pytest.mark.parametrize(("level", "needed"), [(0.5, 8), (0.9, 9), (0.95, 19), (0.99, 99)])
def test_too_few_rows_are_refused_with_the_number_needed(level, needed):
    predictive, y = assay(needed, seed=0)
    labels, twins = Labels.exact(y), np.arange(needed).clip(1)
    assert len(cross_validate(predictive, labels, groups=np.arange(needed), levels=[level], seed=0)) == needed
    assert fit_correction(predictive, labels, levels=[level]).cross_fitted
    with pytest.raises(MolflowError, match=f"at least {needed} distinct rows .* there are {needed - 1}"):
        fit_correction(predictive, labels, levels=[level], groups=twins)


@pytest.mark.parametrize("case", ["perfect", "equal labels", "equal predictions"])
def test_degenerate_data_still_give_a_distribution(case):
    predictive, y = assay(20, seed=0)
    y = {"perfect": predictive.median(), "equal labels": np.full(20, -3.0)}.get(case, y)
    predictive = Predictive.normal(np.full(20, -4.1), 1) if case == "equal predictions" else predictive
    corrected = fit_correction(predictive, Labels.exact(y), levels=(0.89, 0.9)).apply(predictive)
    lower, upper = corrected.interval(0.9)
    assert (lower < upper).all()
    assert np.abs(corrected.median() - y).mean() < (1.5 if case == "equal predictions" else 1e-3)


def test_cross_validation_is_not_flattered_by_its_own_rows():
    def gap(seed):
        predictive, y = assay(15, seed)
        labels = Labels.exact(y)
        held_out = cross_validate(predictive, labels, groups=np.arange(15), levels=[0.9], seed=0).summary()["mae"]
        return held_out - np.abs(fit_correction(predictive, labels).apply(predictive).median() - y).mean()

    assert min(map(gap, range(3))) > 0
