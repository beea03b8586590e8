import pickle

import numpy as np
import pytest
import torch
from scipy import stats

from molflow.config.flow import PUBLISHED_FLOW, FlowConfig
from molflow.uq import predictive as module
from molflow.uq.correction import Correction
from molflow.uq.predictive import Predictive
from molflow.uq.recalibration import SIZE, recalibration
from molflow.uq.spline import SplineWithGradient
from molflow.uq.transforms import Flow, Spline

ROWS = 4
SHARES = np.array([1e-6, 0.01, 0.05, 0.3, 0.5, 0.9, 0.999, 1 - 1e-6])


def normal(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


@pytest.fixture(params=["default", "published", "mixed and corrected"])
def predictive(request):
    """Distributions with random, lumpy shapes."""
    settings = {"default": {}, "published": PUBLISHED_FLOW}.get(request.param, {"mixture": True})
    flow = Flow(FlowConfig(**settings))
    parameters = 0.4 * normal(ROWS, sum(flow.sizes))
    lumpy = Predictive(normal(ROWS, seed=1), normal(ROWS, seed=2).mul(0.2).exp(), normal(ROWS, 5), parameters, flow)
    if request.param == "published":
        return lumpy
    lumpy = lumpy.warped(recalibration(0.1 * normal(SIZE)))
    correction = Correction(offset=1, slope=0.8, spread=1.5, scores=[(0.5, 0.8), (0.9, 1.6)], rows=9, cross_fitted=True)
    return lumpy if request.param == "default" else correction.apply(lumpy)


def test_density_integrates_to_one_and_to_the_moments(predictive):
    y = predictive.median()[:, None] + np.sinh(np.linspace(-6, 6, 12_001))
    density = np.exp(predictive.log_prob(y))

    def integral(values):
        return np.sum((values[:, 1:] + values[:, :-1]) / 2 * np.diff(y), axis=1)

    mean = integral(y * density)
    sd = np.sqrt(integral((y - mean[:, None]) ** 2 * density))
    assert integral(density) == pytest.approx(1, abs=1e-3)
    assert (predictive.mean() - mean) / sd == pytest.approx(0, abs=0.01)
    assert predictive.sd() == pytest.approx(sd, rel=0.01)


def test_cdf_undoes_quantile(predictive):
    quantiles = predictive.quantile(SHARES)
    assert (np.diff(quantiles) > 0).all()
    assert predictive.cdf(quantiles) == pytest.approx(np.tile(SHARES, (ROWS, 1)), rel=1e-6)
    assert predictive.sf(quantiles) == pytest.approx(np.tile(1 - SHARES, (ROWS, 1)), rel=1e-6)


def test_samples_match_the_cdf(predictive):
    samples = predictive.sample(2000, seed=0)
    assert min(stats.kstest(row, "uniform").pvalue for row in predictive.cdf(samples)) > 0.01
    assert (samples == predictive.sample(2000, seed=0)).all()


def test_infinite_and_missing_points(predictive):
    points = [[-np.inf, -1e9, 1e9, np.inf, np.nan]]
    np.testing.assert_allclose(predictive.cdf(points), [[0, 0, 1, 1, np.nan]] * ROWS, atol=1e-15)
    assert (predictive.log_prob(points)[:, :4] < -50).all()


def test_a_row_is_the_same_alone_in_blocks_and_pickled(predictive, monkeypatch):
    quantiles, y = predictive.quantile(SHARES), np.arange(ROWS)
    densities = predictive.log_prob(y)
    assert predictive[2].quantile(SHARES) == pytest.approx(quantiles[2:3])
    assert predictive[::-1].log_prob(y[::-1]) == pytest.approx(densities[::-1])
    assert pickle.loads(pickle.dumps(predictive)).quantile(SHARES) == pytest.approx(quantiles)
    monkeypatch.setattr(module, "_BLOCK", 1)
    assert predictive.quantile(SHARES) == pytest.approx(quantiles)
    assert predictive.log_prob(y) == pytest.approx(densities)


def test_no_rows(predictive):
    empty = predictive[:0]
    assert empty.median().shape == empty.sd_model().shape == empty.cdf(0).shape == (0,)
    assert empty.quantile(SHARES).shape == (0, len(SHARES))


def test_mixture_is_the_mean_over_the_draws():
    flow, offsets = Flow(FlowConfig(**PUBLISHED_FLOW)), 3 * normal(1, 6)
    one = torch.ones(1, dtype=torch.float64)
    mixture = Predictive(one, 2 * one, offsets, torch.zeros(1, sum(flow.sizes), dtype=torch.float64), flow)
    y = np.linspace(-12, 12, 25)[None]
    parts = stats.norm(mixture.draws.T, 2)
    assert mixture.cdf(y)[0] == pytest.approx(parts.cdf(y).mean(0))
    assert np.exp(mixture.log_prob(y))[0] == pytest.approx(parts.pdf(y).mean(0))
    assert mixture.folded().cdf(y) == pytest.approx(stats.norm(1, 2).cdf(y))


def test_tails_keep_their_precision():
    assert Predictive.normal(0, 1).sf(20) == pytest.approx(stats.norm.sf(20), rel=1e-9, abs=0)


def test_the_training_spline_is_zukos_and_its_gradient_is_right():
    points, parameters = 4 * normal(2, 9), normal(2, 9, 11)
    assert (points.abs() > 5).any()
    torch.testing.assert_close(SplineWithGradient.apply(points, parameters), Spline(parameters).call_and_ladj(points))
    assert torch.autograd.gradcheck(SplineWithGradient.apply, (points.requires_grad_(), parameters.requires_grad_()))
