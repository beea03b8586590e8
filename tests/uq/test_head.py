import numpy as np
import pytest
import torch
from scipy import stats

from molflow.config.flow import PUBLISHED_FLOW, FlowConfig
from molflow.errors import MolflowError
from molflow.labels import ABOVE, Labels
from molflow.uq.draws import Draws
from molflow.uq.fitting import deal_folds
from molflow.uq.head import FlowHead, context_of, fit_head
from molflow.uq.metrics import Pit, Scores

DEFAULT = FlowConfig()
SHORT = FlowConfig(epochs=25, hidden=(16,), folds=3)
QUICK = FlowConfig(epochs=10, hidden=(8,))


def plain(x, random):
    return random.standard_normal(len(x))


def distance_from(truth, head, draws):
    """The largest gap between each row's CDF and the true one, averaged over rows."""
    errors = np.linspace(-6, 8, 57)
    y = draws.pooled.mean(1).numpy()[:, None] + errors
    return np.abs(head(draws).cdf(y) - truth(errors)).max(1).mean()


def test_a_skewed_distribution_is_recovered(simulate):
    skewed = stats.gamma(2, loc=-2)
    draws, labels = simulate(2000, lambda x, random: skewed.rvs(len(x), random_state=random))
    assert distance_from(skewed.cdf, fit_head(draws, labels, SHORT).head, draws[:200]) < 0.04
    assert stats.kstest(skewed.rvs(2000, random_state=0), stats.norm(0, skewed.std()).cdf).statistic > 0.08


@pytest.mark.parametrize("settings", [{"epochs": 25}, PUBLISHED_FLOW | {"epochs": 6}], ids=["default", "published"])
def test_two_peaks_are_recovered(simulate, settings):
    draws, labels = simulate(2000, lambda x, random: random.choice([-2, 2], len(x)) + 0.5 * plain(x, random))
    head = fit_head(draws, labels, FlowConfig(**settings)).head
    assert distance_from(lambda e: stats.norm([[-2], [2]], 0.5).cdf(e).mean(0), head, draws[:200]) < 0.08
    left, valley, right = np.exp(head(draws).log_prob(draws.pooled.mean(1).numpy()[:, None] + [-2, 0, 2])).mean(0)
    assert min(left, right) > 8 * valley


def test_shift_and_spread_follow_the_context(simulate):
    def noise(x, random):
        return x[:, 1] + np.exp(0.5 * x[:, 2]) * plain(x, random)

    fitted = fit_head(*simulate(2000, noise), SHORT)
    draws, labels = simulate(4000, noise, seed=1)
    predictive, x = fitted.head(draws), draws.embedding.numpy()
    assert np.abs(predictive.median() - 2 * x[:, 0] - x[:, 1]).mean() < 0.15
    covered = Pit.of(predictive, labels).covered()
    for rows in (x[:, 2] < -0.5, x[:, 2] > 0.5):
        assert 0.86 < covered[rows].mean() < 0.94


@pytest.mark.parametrize(("rows", "slack"), [(20, 0.1), (400, 0.03)])
def test_nothing_is_made_of_noise(simulate, rows, slack):
    head = fit_head(*simulate(rows, plain, columns=25), DEFAULT).head
    draws, labels = simulate(4000, plain, seed=1, columns=25)
    figures = Scores.of(head(draws), labels).summary()
    assert figures["mae"] < (1 + slack / 2) * np.abs(draws.pooled.mean(1).numpy() - labels.values).mean()
    assert figures["coverage_90"] == pytest.approx(0.9, abs=slack)
    predictive = head(draws[:50])
    rising = np.diff(predictive.log_prob(predictive.quantile(np.linspace(0.01, 0.99, 99)))) > 0
    assert (np.diff(rising).sum(1) == 1).all(), "one peak"


def test_bounds_are_learnt_as_bounds(simulate):
    draws, labels = simulate(1500, plain)
    ceiling = np.quantile(labels.values, 0.6)
    censored = Labels(np.minimum(labels.values, ceiling), ABOVE * (labels.values > ceiling))
    near = np.abs(draws.pooled.mean(1).numpy() - ceiling) < 0.7
    assert distance_from(stats.norm.cdf, fit_head(draws, censored, SHORT).head, draws[near]) < 0.08


def test_a_small_tau_mutes_outliers(simulate):
    draws, labels = simulate(1000, lambda x, random: np.where(random.random(len(x)) < 0.2, 3, 0.1) * plain(x, random))

    def width(tau):
        config = FlowConfig(**PUBLISHED_FLOW | {"epochs": 6, "tau": tau})
        return np.median(np.diff(fit_head(draws, labels, config).head(draws[:100]).quantile([0.05, 0.95])))

    assert width(10) < 0.5 * width(1e10)


@pytest.mark.parametrize(
    ("config", "leaky", "honest"), [(FlowConfig(epochs=150), 0.3, 0.6), (FlowConfig(epochs=100, splines=0), 0.5, 0.65)]
)
def test_a_conditioner_never_fits_its_own_fold(simulate, config, leaky, honest):
    """Copies share their noise, so it could be learnt by heart if they did not share a fold."""
    draws, labels = simulate(40, plain, columns=25)
    copies = np.tile(np.arange(40), 5)

    def held_out_error(groups):
        fitted = fit_head(draws[copies], labels[copies], config, groups=groups)
        return np.abs(fitted.held_out.median() - labels.values[copies]).mean()

    assert held_out_error(None) < leaky < honest < held_out_error(copies)
    assert np.bincount(deal_folds(copies, 5, seed=0)).tolist() == [40] * 5


def test_seeded_and_restored_from_its_state(simulate):
    draws, labels = simulate(100, lambda x, random: 2 * x[:, 1] + plain(x, random))
    state = torch.get_rng_state()
    head = fit_head(draws, labels, QUICK, seed=1).head
    assert torch.equal(state, torch.get_rng_state())
    restored = FlowHead(QUICK, head.context_size)
    restored.load_state_dict(head.state_dict())
    again, other = (fit_head(draws, labels, QUICK, seed=seed).head for seed in (1, 2))
    assert (head(draws).sd() == restored(draws).sd()).all()
    assert (head(draws).sd() == again(draws).sd()).all()
    assert (head(draws).sd() != other(draws).sd()).any()


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_unit_does_not_matter(simulate, factor):
    draws, labels = simulate(100, plain)
    scaled = Draws(draws.samples * factor, draws.embedding, draws.extra)
    expected = fit_head(draws, labels, QUICK).head(draws).quantile([0.05, 0.95])
    head = fit_head(scaled, Labels.exact(labels.values * factor), QUICK).head
    assert head(scaled).quantile([0.05, 0.95]) / factor == pytest.approx(expected, abs=0.02)


def test_one_wild_label_does_little_harm(simulate):
    draws, labels = simulate(300, plain)
    labels.values[0] = 1e6
    lower, upper = fit_head(draws, labels, SHORT).head(draws).interval(0.9)
    assert 2.8 < np.median(upper - lower) < 4.2


def test_the_context_is_the_same_for_one_member_and_for_several(simulate):
    draws, _ = simulate(5, plain)
    members = Draws(torch.cat([draws.samples - 1, draws.samples + 1], dim=1), draws.embedding, draws.extra)
    torch.testing.assert_close(context_of(members), context_of(draws))


def test_rows_without_labels_are_skipped_and_too_few_refused(simulate):
    draws, labels = simulate(12, plain)
    labels.values[::2] = np.nan
    assert fit_head(draws, labels, QUICK).rows.tolist() == [1, 3, 5, 7, 9, 11]
    with pytest.raises(MolflowError, match="at least 5 exact values"):
        fit_head(draws[:8], labels[:8], QUICK)
