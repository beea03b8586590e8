"""Repeated measurements of one structure that cannot both be right."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from molflow.console import counted
from molflow.errors import MolflowWarning
from molflow.labels import ABOVE, BELOW, Labels
from molflow.target import Target

_LOG_UNITS_APART = 2.0
_MOST_LISTED = 20


def disagreements(keys: Iterable[Hashable], labels: Labels) -> list[tuple[int, int, float]]:
    """For each key whose labels lie 2 or more apart: the two rows furthest apart, and their distance.

    A bound counts only for what it proves: `>-4` disagrees with -7, but not with -1.
    """
    replicates = defaultdict(list)
    for row, key in enumerate(keys):
        replicates[key].append(row)
    at_least = np.where(labels.known & (labels.relations != BELOW), labels.values, -np.inf)
    at_most = np.where(labels.known & (labels.relations != ABOVE), labels.values, np.inf)
    found = []
    for rows in replicates.values():
        high, low = max(rows, key=at_least.__getitem__), min(rows, key=at_most.__getitem__)
        if (gap := round(float(at_least[high] - at_most[low]), 9)) >= _LOG_UNITS_APART:
            found.append((min(high, low), max(high, low), gap))
    return found


def warn_of_replicates(keys: Iterable[Hashable], labels: Labels, lines: Sequence[int], target: Target) -> None:
    """Report replicates that disagree, if the target is on a logarithmic scale. They all stay in use."""
    if not target.is_logarithm or not (found := disagreements(keys, labels)):
        return
    listing = [
        f"  lines {lines[first]} and {lines[second]}: {gap:.2f} apart"
        + (", as from a slip of unit by a factor of 1000" if abs(gap - 3) < 0.15 else "")
        for first, second, gap in found[:_MOST_LISTED]
    ]
    if len(found) > _MOST_LISTED:
        listing.append(f"  and {len(found) - _MOST_LISTED:,} more")
    heading = f"replicates of {counted(len(found), 'structure')} disagree by 2 log units or more, and all are kept:"
    warnings.warn("\n".join([heading, *listing]), MolflowWarning, stacklevel=2)
