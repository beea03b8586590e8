"""Models on RDKit's descriptors. They err differently from a graph network, which makes them good fellow teachers."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVR

from molflow.arrays import Floats, Ints
from molflow.console import track
from molflow.training.folds import NEVER_HELD_OUT

_MOST_KERNEL_ROWS = 12_000  # the kernel's memory grows with the square


def predict_from_descriptors(descriptors: Floats, values: Floats, folds: Ints, seed: int) -> dict[str, Floats]:
    """Predictions for `all` M molecules, and for the N labelled ones that come first when each is `held_out`.

    Args:
        descriptors: `(M, D)`.
        values, folds: `(N,)`. A row without a value has NaN.
    """
    features, known = np.nan_to_num(descriptors), ~np.isnan(values)
    labelled, held_out = features[: len(values)], np.zeros(len(values))
    for fold in track(sorted(set(folds.tolist()) - {NEVER_HELD_OUT}), "descriptor models"):
        rows = known & (folds != fold)
        held_out[folds == fold] = _predict(labelled[rows], values[rows], labelled[folds == fold], seed)
    return {"all": _predict(labelled[known], values[known], features, seed), "held_out": held_out}


def _predict(features: Floats, values: Floats, queries: Floats, seed: int) -> Floats:
    trees = ExtraTreesRegressor(150, max_features=0.3, random_state=seed).fit(features, values)
    rows = np.random.default_rng(seed).permutation(len(values))[:_MOST_KERNEL_ROWS]
    return (trees.predict(queries) + _support_vectors(features[rows], values[rows], queries)) / 2


def _support_vectors(features: Floats, values: Floats, queries: Floats) -> Floats:
    """Support-vector regression with a Matérn 3/2 kernel."""
    length = np.median(euclidean_distances(features[:1000]))

    def kernel(rows: Floats) -> Floats:
        distances = euclidean_distances(rows, features) * (3**0.5 / length)
        return (1 + distances) * np.exp(-distances)

    scale = values.std()
    machine = SVR(kernel="precomputed", C=4 * scale, epsilon=0.04 * scale).fit(kernel(features), values)
    return np.concatenate([machine.predict(kernel(queries[i : i + 1000])) for i in range(0, len(queries), 1000)])
