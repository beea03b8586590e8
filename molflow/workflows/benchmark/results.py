"""A benchmark's figures, worked out from what each method predicted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from molflow.config.benchmark import BenchmarkConfig
from molflow.files import atomic
from molflow.labels import Labels
from molflow.store import Arrays, section
from molflow.uq import metrics
from molflow.workflows.benchmark.problem import Split

_ORDER = ("CQR", "DQR", "MCCP", "MCD", "MCQR", "NF", "Constant", "MAPIE", "MCNF")
_WIDTH_PERCENTILES = (5, 25, 75, 95)
_SUMMARISED = ("coverage_90", "width_90", "interval_score_90", "mae", "crps", "nll")


@dataclass(frozen=True)
class Run:
    """What every method predicted for the scored rows of one split, as `METHOD/FIELD` arrays."""

    split: Split
    arrays: Arrays

    @property
    def methods(self) -> list[str]:
        names = {name.partition("/")[0] for name in self.arrays}
        return [name for name in _ORDER if name in names] + sorted(names.difference(_ORDER))

    def __getitem__(self, method: str) -> Arrays:
        return section(self.arrays, f"{method}/")

    def figures(self, method: str) -> dict[str, float]:
        predicted, labels = self[method], Labels.exact(self.split.y(self.split.scored))
        bounds = predicted["lower"], predicted["upper"]
        widths = predicted["upper"] - predicted["lower"]
        figures = {
            "n": len(labels),
            "coverage_90": np.mean(metrics.misses(*bounds, labels) == 0),
            "width_90": np.median(widths),
            **{f"width_90_q{percent}": np.percentile(widths, percent) for percent in _WIDTH_PERCENTILES},
            "interval_score_90": metrics.interval_score(*bounds, labels).mean(),
            "mae": np.abs(metrics.errors(predicted["point"], labels)).mean(),
        }
        if "pit" in predicted:
            distance = np.abs(np.sort(predicted["pit"]) - (np.arange(len(labels)) + 0.5) / len(labels)).max()
            figures |= {"crps": predicted["crps"].mean(), "nll": predicted["nll"].mean(), "pit_distance": distance}
        return figures


@dataclass(frozen=True)
class Results:
    config: BenchmarkConfig
    runs: Sequence[Run]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row of figures for each run and method."""
        return pd.DataFrame(
            {"run": number, "method": method, **run.figures(method)}
            for number, run in enumerate(self.runs, 1)
            for method in run.methods
        )

    def table(self) -> str:
        """Each method's mean ± standard deviation over the runs, in Markdown."""
        names = [name for name in _SUMMARISED if name in self.frame]
        by_method = self.frame.groupby("method", sort=False)
        return markdown(
            [["method", *names], *([method, *(spread(own[name]) for name in names)] for method, own in by_method)]
        )

    def write(self, folder: Path) -> None:
        for name, text in {"results.csv": self.frame.to_csv(index=False), "summary.md": self.table() + "\n"}.items():
            with atomic(folder / name) as temporary:
                temporary.write_text(text, encoding="utf-8", newline="")


def spread(values: pd.Series) -> str:
    """As in "0.902 ± 0.011"; empty for a figure that a method lacks."""
    if values.isna().all():
        return ""
    decimals = 3 if abs(values.mean()) >= 0.01 else 6
    return f"{values.mean():.{decimals}f}" + (f" ± {values.std():.{decimals}f}" if len(values) > 1 else "")


def markdown(rows: Sequence[Sequence[object]]) -> str:
    """A table whose first row is its header, padded so that it also reads well as plain text."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
