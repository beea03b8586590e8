"""What `predict` returns: a distribution and a verdict for each input row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from molflow.arrays import Bools, Floats
from molflow.errors import MolflowError, require_extra
from molflow.outputs import DEFAULT_LEVEL, Outputs, Threshold, percent, probability
from molflow.target import Target

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from molflow.uq.predictive import Predictive


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """N rows in input order. Every method gives NaN in a row whose status is `error`.

    Attributes:
        predictive: The distributions of the usable rows alone.
        status: `ok`, `warning` or `error` for each row.
        notes: The reason for each warning or error.
        domain: `in`, `edge` or `out`; empty for an error.
        smiles: The structures that were scored. None for a table.
        weights: Their molar masses in g/mol.
        index: The rows' labels, if they had any.
    """

    predictive: "Predictive"
    target: Target
    _: KW_ONLY
    status: Sequence[str]
    notes: Sequence[str]
    domain: Sequence[str]
    smiles: Sequence[str] | None = None
    weights: Floats | None = None
    index: Any = None

    @cached_property
    def usable(self) -> Bools:
        """Which rows have numbers, `(N,)`."""
        return np.array([status != "error" for status in self.status], dtype=bool)

    def median(self) -> Floats:
        return self._in_place(self.predictive.median())

    def mean(self) -> Floats:
        return self._in_place(self.predictive.mean())

    def sd(self) -> Floats:
        return self._in_place(self.predictive.sd())

    def interval(self, level: float = DEFAULT_LEVEL) -> tuple[Floats, Floats]:
        """Lower and upper bounds of the central interval, each `(N,)`."""
        lower, upper = self.predictive.interval(probability(level, "level"))
        return self._in_place(lower), self._in_place(upper)

    def quantile(self, q: ArrayLike) -> Floats:
        """`(N,)` for one probability, `(N, Q)` for several."""
        shares = np.asarray(q, dtype=np.float64)
        for share in shares.flat:
            probability(share, "quantile")
        return self._in_place(self.predictive.quantile(shares))

    def cdf(self, y: ArrayLike) -> Floats:
        """P(Y <= y). `y` is a number, a concentration such as `"100uM"`, `(N,)`, `(N, P)` or `(1, P)`."""
        return self._in_place(self.predictive.cdf(self._points(y)))

    def prob_below(self, threshold: ArrayLike) -> Floats:
        return self.cdf(threshold)

    def prob_above(self, threshold: ArrayLike) -> Floats:
        """P(Y > threshold), which takes the same forms as in `cdf`."""
        return self._in_place(self.predictive.sf(self._points(threshold)))

    def log_prob(self, y: ArrayLike) -> Floats:
        """Log density in the target's unit at `y`, which takes the same forms as in `cdf`."""
        return self._in_place(self.predictive.log_prob(self._points(y)))

    def sample(self, n: int = 1000, seed: int | None = None) -> Floats:
        """Random draws from each distribution, `(N, n)`."""
        return self._in_place(self.predictive.sample(n, seed))

    def columns(self, outputs: Outputs) -> dict[str, Floats | list[str]]:
        """The output columns of `molflow predict`, for `outputs` that were checked against the target."""
        shares = {"pred": 0.5}
        for level in outputs.levels:
            shares |= {f"lo{percent(level)}": (1 - level) / 2, f"hi{percent(level)}": (1 + level) / 2}
        shares |= {f"q{percent(share)}": share for share in outputs.quantiles}
        quantiles = dict(zip(shares, self.quantile(list(shares.values())).T, strict=True))
        spreads = {"sd": self.sd(), "sd_model": self._in_place(self.predictive.sd_model())}

        name = self.target.name
        columns: dict[str, Any] = {f"{name}_{key}": values for key, values in (quantiles | spreads).items()}
        if unit := outputs.unit:
            linear, suffix = name.removeprefix("log").lstrip("_") or name, unit.symbol.replace("/", "_per_")
            for key, values in quantiles.items():
                columns[f"{linear}_{key}_{suffix}"] = unit.from_log_molar(values, self.weights)
        for sign, threshold, chances in self.tails(outputs):
            columns[f"p_{'above' if sign == '>' else 'below'}_{threshold.text}"] = chances
        columns |= {"domain": list(self.domain), "status": list(self.status), "note": list(self.notes)}
        return columns if self.smiles is None else columns | {"smiles_used": list(self.smiles)}

    def tails(self, outputs: Outputs) -> Iterator[tuple[str, Threshold, Floats]]:
        """For each threshold of `outputs`: `>` or `<`, the threshold, and each row's probability of lying there."""
        for threshold in outputs.above:
            yield ">", threshold, self.prob_above(threshold.position(self.weights))
        for threshold in outputs.below:
            yield "<", threshold, self.prob_below(threshold.position(self.weights))

    def to_frame(
        self,
        *,
        level: float | Iterable[float] = DEFAULT_LEVEL,
        above: str | float | Iterable[str | float] = (),
        below: str | float | Iterable[str | float] = (),
        quantile: float | Iterable[float] = (),
        unit: str | None = None,
    ) -> "pd.DataFrame":
        """The columns of `molflow predict`, whose options these are, under the input's index."""
        import pandas as pd

        outputs = Outputs.parse(level, above, below, quantile, unit)
        outputs.check(self.target)
        return pd.DataFrame(self.columns(outputs), index=self.index)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        level: float = DEFAULT_LEVEL,
        above: str | float | None = None,
        below: str | float | None = None,
    ) -> "Axes":
        """One row's density over its dropout draws, or several rows' ranked intervals, with a threshold shaded."""
        require_extra("plot", "matplotlib")
        from molflow.report.plots import plot

        outputs = Outputs.parse(level, above, below)
        outputs.check(self.target)
        return plot(self, outputs, ax)

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, rows: Any) -> Self:
        """Rows by position: a number, a slice, a list of numbers or a mask."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        among_usable = (np.cumsum(self.usable) - 1)[chosen[self.usable[chosen]]]

        def pick(values: Any) -> Any:
            if values is None:
                return None
            return values.take(chosen) if hasattr(values, "take") else [values[row] for row in chosen]

        picked = {name: pick(getattr(self, name)) for name in ("status", "notes", "domain", "smiles", "weights")}
        index = chosen if self.index is None else pick(self.index)
        return replace(self, predictive=self.predictive[among_usable], index=index, **picked)

    def __repr__(self) -> str:
        return f"<Prediction of {self.target}: {self.usable.sum()} of {len(self)} rows scored>"

    def _repr_html_(self) -> str | None:
        if find_spec("jinja2") is None:
            return None
        from molflow.report.grid import grid

        return grid(self)

    def _in_place(self, values: Floats) -> Floats:
        """The usable rows' values among NaN for the others."""
        full = np.full((len(self), *values.shape[1:]), np.nan)
        full[self.usable] = values
        return full

    def _points(self, y: ArrayLike) -> Floats:
        """`y` for each usable row, `(U,)` or `(U, P)`."""
        if isinstance(y, str):
            threshold = Threshold.parse(y)
            threshold.check(self.target)
            y = threshold.position(self.weights)
        points = np.atleast_1d(np.asarray(y, dtype=np.float64))
        if len(self) == 1 and points.ndim == 1 and len(points) > 1:
            points = points[None]
        if points.ndim > 2 or len(points) not in (1, len(self)):
            raise MolflowError(
                f"values of shape {points.shape} do not fit {len(self)} rows: give one value, one for each row, "
                "or shape (1, P) for the same P values in every row"
            )
        return np.broadcast_to(points, (len(self), *points.shape[1:]))[self.usable]
