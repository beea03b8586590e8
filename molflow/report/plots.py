"""Pictures of predictions: one row's density, or many rows' intervals."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from molflow.errors import MolflowError
from molflow.outputs import Outputs, percent
from molflow.report.colours import BLUE, DOMAINS, GREY, INK, PALE
from molflow.report.rows import chance, density_curves, micromolar, shortened, titles
from molflow.report.style import literal, pyplot_axes, styled
from molflow.target import Target

if TYPE_CHECKING:
    from molflow.prediction import Prediction

_MOST_NAMED = 50
_HATCHES = (None, "////", "....", "xxxx")
_DOMAIN_KEYS = {"in": ("o", "in domain"), "edge": ("s", "edge of domain"), "out": ("X", "out of domain")}


def plot(prediction: "Prediction", outputs: Outputs, ax: Axes | None) -> Axes:
    """The density of a single row, or the ranked intervals of several. Without `ax`, on a new pyplot figure."""
    scored = prediction[prediction.usable]
    if not len(scored):
        raise MolflowError("there is nothing to plot: no row was scored")
    if ax is None:
        ranked_height = 1.7 + 0.19 * len(scored) if len(scored) <= _MOST_NAMED else 4.5
        ax = pyplot_axes(6.4, 3.2 if len(prediction) == 1 else ranked_height)
    if len(prediction) > 1:
        return plot_intervals(ax, scored, outputs)
    with styled():
        if scored.smiles is not None or prediction.index is not None:
            ax.set_title(literal(shortened(titles(scored)[0], 60)))
    return plot_density(ax, scored, outputs)


@styled()
def plot_density(ax: Axes, row: "Prediction", outputs: Outputs) -> Axes:
    """One row's density, with its interval and the dropout draws beneath, and the thresholds' tails shaded."""
    (x,), (density,) = density_curves(row, points=300)
    top, (level,) = density.max(), outputs.levels
    ax.fill_between(x, density, color=BLUE, alpha=0.12, linewidth=0)
    ax.plot(x, density, color=BLUE)
    tails = list(row.tails(outputs))
    for (sign, threshold, (share,)), hatch in zip(tails, cycle(_HATCHES)):
        position = np.ravel(threshold.position(row.weights))[0]
        tail = np.clip(x, position, None) if sign == ">" else np.clip(x, None, position)
        label = f"P({sign} {threshold}): {chance(share)}"
        heights = np.exp(row.log_prob(tail[None]))[0]
        ax.fill_between(tail, heights, facecolor=(BLUE, 0.35), edgecolor=BLUE, linewidth=0, hatch=hatch, label=label)

    beneath = {f"{percent(level)}% interval": -0.09 * top, "dropout draws": -0.22 * top}
    bar, rug = beneath.values()
    ax.hlines(bar, *row.interval(level), color=INK, linewidth=2)
    ax.plot(row.median(), bar, "o", color=INK, markerfacecolor="white")
    draws = row.predictive.draws[0]
    ax.plot(draws, np.full(len(draws), rug), "|", color=GREY, alpha=0.6, markersize=7)
    _name_rows(ax, [0.5 * top, bar, rug], ["density", *beneath])
    ax.set(xlim=(x[0], x[-1]), ylim=(-0.31 * top, (1.08 + 0.12 * len(tails)) * top))
    _label_target(ax, row.target)
    if tails:
        ax.legend(loc="upper right", handlelength=1.4)
    return ax


@styled()
def plot_intervals(ax: Axes, scored: "Prediction", outputs: Outputs) -> Axes:
    """Rows without errors, ranked by their medians, with the highest at the top."""
    ranked = scored[np.argsort(-scored.median(), kind="stable")]
    named, (level,) = len(ranked) <= _MOST_NAMED, outputs.levels
    ranks, median, (lower, upper) = np.arange(1, len(ranked) + 1), ranked.median(), ranked.interval(level)
    domains = np.array(ranked.domain)
    for domain, colour in DOMAINS.items():
        if (rows := domains == domain).any():
            ax.hlines(ranks[rows], lower[rows], upper[rows], color=colour, alpha=0.55 if named else 0.25, linewidth=2)
            marker, label = _DOMAIN_KEYS[domain]
            ax.plot(median[rows], ranks[rows], marker, color=colour, markersize=5 if named else 2.5, label=label)
    _shade_thresholds(ax, ranked, outputs, ranks)

    if named:
        _name_rows(ax, ranks, [literal(shortened(title, 28)) for title in titles(ranked)])
    else:
        ax.set_ylabel("rank")
    ax.set_ylim(len(ranked) + 0.8, 0.2)
    _label_target(ax, scored.target)
    ax.legend(loc="best", title=f"median and {percent(level)}% interval", title_fontsize="small", alignment="left")
    return ax


def _shade_thresholds(ax: Axes, ranked: "Prediction", outputs: Outputs, ranks: np.ndarray) -> None:
    """A threshold by mass lies elsewhere for each molecule, so its edge has steps."""
    tails = [(sign, threshold, threshold.position(ranked.weights)) for sign, threshold, _ in ranked.tails(outputs)]
    ends = np.hstack([ax.get_xlim(), *(position for *_, position in tails)])
    left, right = ends.min(), ends.max()
    for (sign, threshold, position), hatch in zip(tails, cycle(_HATCHES)):
        edge = np.pad(np.broadcast_to(position, ranks.shape), 1, mode="edge")
        ax.fill_betweenx(
            np.arange(len(edge)),
            edge,
            right if sign == ">" else left,
            step="mid",
            facecolor=(PALE, 0.6),
            edgecolor=PALE,
            hatch=hatch,
            label=f"{sign} {threshold}",
            zorder=0,
        )
    ax.set_xlim(left, right)


def _name_rows(ax: Axes, heights: ArrayLike, names: list[str]) -> None:
    ax.set_yticks(heights, names)
    ax.tick_params(axis="y", length=0)


def _label_target(ax: Axes, target: Target) -> None:
    ax.set_xlabel(literal(target))
    if target.is_concentration:
        second = ax.secondary_xaxis("top", xlabel="µM").xaxis
        second.set_major_locator(MaxNLocator(6, integer=True))
        second.set_major_formatter(lambda log_molar, _: micromolar(log_molar))
