"""The paper's three pictures, for one data set or side by side for several."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from molflow.datasets.synthetic import SYNTHETIC
from molflow.report import comparison
from molflow.report.style import literal, styled
from molflow.store import Arrays
from molflow.workflows.benchmark.results import Results

_MOST_COLUMNS = 4
_WIDTHS = ["width_90_q5", "width_90_q25", "width_90", "width_90_q75", "width_90_q95"]


@styled()
def draw_tradeoff(sets: Mapping[str, Results], path: Path) -> None:
    for ax, results in _one_panel_each(sets, path):
        methods = list(results.frame.groupby("method", sort=False))
        coverage, width = (
            {str(name): own[key].to_numpy() for name, own in methods} for key in ("coverage_90", "width_90")
        )
        comparison.plot_tradeoff(ax, coverage, width)


@styled()
def draw_adaptivity(sets: Mapping[str, Results], path: Path) -> None:
    for ax, results in _one_panel_each(sets, path):
        means = results.frame.groupby("method", sort=False)[_WIDTHS].mean()
        comparison.plot_adaptivity(ax, dict(zip(means.index, means.to_numpy(), strict=True)))


@styled()
def draw_densities(results: Results, path: Path) -> None:
    """A few rows of the first run. Draws nothing if no method gave whole distributions."""
    run = results.runs[0]
    methods: dict[str, Arrays] = {name: run[name] for name in ("MCNF", "molflow") if name in run.methods}
    if not methods:
        return
    first, scale = next(iter(methods.values())), run.split.scale
    rows = run.split.problem.rows[run.split.scored[first["shown"]]]
    figure, axes = comparison.panels(1, len(rows), (4.0, 3.0))
    for place, (ax, row) in enumerate(zip(axes, rows, strict=True)):
        curves = {name: (own["grid"][place] * scale, own["density"][place] / scale) for name, own in methods.items()}
        title, truth = f"row {row + 1}", None
        if synthetic := SYNTHETIC.get(results.config.data):
            x, grid = synthetic.sample()[0][row], np.sort(np.concatenate([points for points, _ in curves.values()]))
            title, truth = f"x = {x:.2f}", (grid, synthetic.density(grid, x))
        comparison.plot_densities(ax, curves, first["draws"][place] * scale, truth)
        ax.set_title(title)
    comparison.save(figure, path)


def _one_panel_each(sets: Mapping[str, Results], path: Path) -> Iterator[tuple[Axes, Results]]:
    """Titled axes for each set. The figure is saved once all have been drawn on."""
    if len(sets) == 1:
        figure, axes = comparison.panels(1, 1, (6.0, 3.8))
    else:
        figure, axes = comparison.panels(math.ceil(len(sets) / _MOST_COLUMNS), min(len(sets), _MOST_COLUMNS))
    for ax, (name, results) in zip(axes, sets.items(), strict=False):
        ax.set_title(literal(name))
        yield ax, results
    for ax in axes[len(sets) :]:
        ax.remove()
    comparison.save(figure, path)
