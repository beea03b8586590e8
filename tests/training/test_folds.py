import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from molflow.training.folds import NEVER_HELD_OUT, date_folds, random_folds, scaffold_folds


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=80), st.integers(2, 6))
def test_a_group_shares_a_fold_and_every_scored_row_has_one(rows, count):
    groups, scored = map(np.array, zip(*rows, strict=True))
    folds = random_folds(groups, scored, count, seed=0)
    for group in set(groups):
        (fold,) = set(folds[groups == group])
        assert fold in (range(count) if scored[groups == group].any() else [NEVER_HELD_OUT])


def test_folds_are_even_and_seeded():
    first, again, other = (random_folds(np.arange(100), np.ones(100, bool), 5, seed) for seed in (1, 1, 2))
    assert np.bincount(first).tolist() == [20] * 5
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_scaffold_shares_a_fold_unless_it_is_very_common():
    scaffolds = np.array([""] * 100 + [f"ring {row // 5}" for row in range(100)])
    folds = scaffold_folds(np.arange(200), scaffolds, np.ones(200, bool), 5, seed=0)
    assert len(set(folds[:100])) == 5
    assert (np.ptp(folds[100:].reshape(20, 5), axis=1) == 0).all()


def test_date_folds_are_periods_and_a_replicate_joins_its_first_measurement():
    groups, dates = np.array([5, 4, 3, 2, 1, 0, 5]), np.array([1, 2, 3, 4, 5, 6, 7])
    assert date_folds(groups, dates, np.ones(7, bool), 3).tolist() == [0, 1, 1, 1, 2, 2, 0]
