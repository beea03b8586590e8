"""`in`, `edge` or `out`: how a row's novelty compares with that of the rows that the flow learnt from."""

import numpy as np

from molflow.arrays import Bools, Floats

_NAMES = np.array(["in", "edge", "out", ""])
_QUANTILES = (0.8, 0.97)


def domain_limits(novelty: Floats) -> tuple[float, float]:
    """The novelty above which a row is `edge`, and that above which it is `out`."""
    edge, out = np.quantile(novelty, _QUANTILES).tolist()
    return edge, out


def domains(novelty: Floats, limits: tuple[float, float], usable: Bools) -> list[str]:
    """A name for each row, from the novelty of the usable ones; empty for the others."""
    places = np.full(len(usable), -1)
    places[usable] = np.searchsorted(limits, novelty)
    return _NAMES[places].tolist()
