"""Pictures that compare interval methods."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from molflow.arrays import Floats
from molflow.files import atomic
from molflow.report.colours import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, SKY, VERMILION
from molflow.report.style import styled
from molflow.uq.metrics import LEVEL

_LOOKS = {
    "CQR": (GREEN, "s"),
    "DQR": (GREEN, "x"),
    "MCCP": (PURPLE, "D"),
    "MCD": (ORANGE, "v"),
    "MCQR": (PURPLE, "+"),
    "NF": (SKY, "^"),
    "Constant": (GREY, "P"),
    "MAPIE": (INK, "p"),
    "MCNF": (VERMILION, "o"),
    "molflow": (BLUE, "*"),
}


@styled()
def plot_tradeoff(ax: Axes, coverage: Mapping[str, Floats], width: Mapping[str, Floats]) -> None:
    """Each method's mean coverage against its mean width, with the standard deviation over the runs."""
    ax.axhline(LEVEL, color=GREY, linewidth=0.8, linestyle="--")
    for place, method in enumerate(coverage):
        x, y = width[method], coverage[method]
        colour, marker = _LOOKS.get(method, (f"C{place}", "."))
        ax.errorbar(x.mean(), y.mean(), y.std(), x.std(), color=colour, alpha=0.35, linewidth=0.8)
        ax.plot(x.mean(), y.mean(), marker, color=colour, markersize=11 if marker == "*" else 6, label=method)
    ax.set(xlabel="median width", ylabel="coverage")


@styled()
def plot_adaptivity(ax: Axes, widths: Mapping[str, Floats]) -> None:
    """How much each method's width varies between rows: its percentiles 5, 25, 50, 75 and 95."""
    for place, (method, (least, low, median, high, most)) in enumerate(widths.items()):
        colour = _LOOKS.get(method, _LOOKS["MCNF"])[0]
        ax.hlines([place, place], [least, low], [most, high], color=colour, linewidth=[1, 6])
        ax.plot(median, place, "o", color=INK, markerfacecolor="white", markersize=4)
    ax.set_yticks(range(len(widths)), list(widths))
    ax.set(xlabel="width of the 90% interval", xlim=(0, None), ylim=(len(widths) - 0.5, -0.5))


@styled()
def plot_densities(
    ax: Axes, curves: Mapping[str, tuple[Floats, Floats]], draws: Floats, truth: tuple[Floats, Floats] | None
) -> None:
    """One row's density by each method, with the dropout draws beneath and the true density, if known, behind."""
    if truth:
        ax.fill_between(*truth, color=PALE, label="true density")
    for method, curve in curves.items():
        ax.plot(*curve, color=_LOOKS[method][0], linewidth=1.3, label=method)
    top = max(density.max() for _, density in curves.values())
    ax.plot(draws, np.full(len(draws), -0.05 * top), "|", color=ORANGE, alpha=0.6, label="dropout draws")
    ax.set(xlabel="target", ylabel="density")


@styled()
def panels(rows: int, columns: int, size: tuple[float, float] = (3.3, 2.9)) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


@styled()
def save(figure: Figure, path: Path) -> None:
    """Write the picture, with the first panel's legend beside all of them."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside right center")
    with atomic(path) as temporary:
        figure.savefig(temporary, dpi=110)
