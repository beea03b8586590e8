"""Which member leaves which rows out."""

import numpy as np
from numpy.typing import ArrayLike

from molflow.arrays import Bools, Ints

NEVER_HELD_OUT = -1
_LARGEST_FAMILY = 0.1  # of a fold


def random_folds(groups: ArrayLike, scored: Bools, count: int, seed: int) -> Ints:
    """A fold for each row, `(N,)`. Rows of one group share it, and folds hold about equally many `scored` rows.

    A group with no scored row is never held out: nothing would be learnt from leaving it out.
    """
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    return _deal(group, np.random.default_rng(seed).permutation(len(names)), scored, count)


def scaffold_folds(groups: Ints, scaffolds: ArrayLike, scored: Bools, count: int, seed: int) -> Ints:
    """As `random_folds`, with each scaffold in one fold.

    A very common scaffold, such as benzene or none at all, is dealt out by group instead: it is no novelty.
    """
    _, family = np.unique(np.asarray(scaffolds), return_inverse=True)
    _, group = np.unique(groups, return_inverse=True)
    common = np.bincount(family, scored)[family] > max(_LARGEST_FAMILY * scored.sum() / count, 10)
    return random_folds(np.where(common, -1 - group, family), scored, count, seed)


def date_folds(groups: Ints, dates: Ints, scored: Bools, count: int) -> Ints:
    """Consecutive periods. A group goes where its earliest row does."""
    names, group = np.unique(groups, return_inverse=True)
    earliest = np.full(len(names), dates.max())
    np.minimum.at(earliest, group, dates)
    return _deal(group, np.argsort(earliest, kind="stable"), scored, count)


def _deal(group: Ints, order: Ints, scored: Bools, count: int) -> Ints:
    """Cut the groups, taken in `order`, into runs with about equally many scored rows."""
    sizes = np.bincount(group, scored, minlength=len(order))[order]
    middles = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
    fold = np.empty(len(order), dtype=np.int64)
    fold[order] = np.where(sizes > 0, (middles * count).astype(np.int64), NEVER_HELD_OUT)
    return fold[group]
