"""The page that `molflow evaluate --report` writes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from molflow.labels import ABOVE, BELOW, EXACT
from molflow.report.colours import BLUE, DOMAINS, GREY, INK, PALE
from molflow.report.page import figure_uri, render
from molflow.report.rows import number, shortened
from molflow.report.style import literal, page_axes, styled
from molflow.target import Target
from molflow.uq.metrics import Pit, Scores, errors, misses

if TYPE_CHECKING:
    from molflow.evaluation import Evaluation

_MARKERS = {EXACT: "o", ABOVE: ">", BELOW: "<"}
_SIGNS = {EXACT: "", ABOVE: "> ", BELOW: "< "}
_MANY = 300  # with more rows than this, points are drawn small, and as pixels
_WORST = 8
_PIT_BINS = 10


@styled()
def evaluation_page(evaluation: "Evaluation") -> str:
    prediction, scores = evaluation.measured.prediction, evaluation.scores
    pit = Pit.of(prediction.predictive, scores.labels)
    plots = {
        "Predicted against measured, with 90% intervals. A triangle is a bound, and points to where the value lies.": (
            _parity(scores, np.array(prediction.domain), prediction.target)
        ),
        "How often each interval holds the measurement. Below the grey band, the intervals are too narrow.": (
            _calibration(pit, len(scores))
        ),
        "Where measurements fall in their distributions. Flat is right, a U is overconfident, a slope is an offset.": (
            _histogram(pit, len(scores))
        ),
        "Error against width. The line joins the means of equal groups, and rises if width is a fair warning.": (
            _error_against_width(scores)
        ),
    }
    return render(
        "evaluation.html",
        target=prediction.target,
        verdict=[sentence.replace("`", "") for sentence in evaluation.figures["verdict"]],
        tables=evaluation.tables,
        notes=evaluation.notes,
        plots={caption: figure_uri(ax.figure) for caption, ax in plots.items()},  # type: ignore[arg-type]
        worst=_worst_misses(evaluation),
    )


def _parity(scores: Scores, domains: np.ndarray, target: Target) -> Axes:
    ax, many, labels = page_axes(), len(scores) > _MANY, scores.labels
    for domain, colour in DOMAINS.items():
        if not (rows := domains == domain).any():
            continue
        bars = labels.values[rows], scores.lower[rows], scores.upper[rows]
        ax.vlines(*bars, color=colour, alpha=0.06 if many else 0.25, linewidth=1, rasterized=many)
        ax.plot([], [], "o", color=colour, markersize=4, label=domain)
        for relation, marker in _MARKERS.items():
            part = scores[rows & (labels.relations == relation)]
            ax.plot(part.labels.values, part.median, marker, color=colour, **_points(len(scores)))
    ax.axline((scores.median[0], scores.median[0]), slope=1, color=INK, linewidth=0.8)
    ax.set(xlabel=f"measured {literal(target)}", ylabel="predicted")
    ax.legend(title="domain", loc="upper left", alignment="left")
    return ax


def _calibration(pit: Pit, count: int) -> Axes:
    ax, levels = page_axes(), np.linspace(0, 1, 101)
    chance = _by_chance(levels, count)
    ax.fill_between(levels, levels - chance, levels + chance, color=PALE, linewidth=0, label="95% range of chance")
    ax.plot(levels, levels, color=GREY, linewidth=0.8)
    ax.plot(levels[1:-1], [pit.covered(level).mean() for level in levels[1:-1]], color=BLUE, label="observed")
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="level of the interval", ylabel="measurements inside it")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left")
    return ax


def _histogram(pit: Pit, count: int) -> Axes:
    ax, share = page_axes(), 1 / _PIT_BINS
    chance = _by_chance(share, count)
    ax.axhspan(max(share - chance, 0), share + chance, color=PALE, linewidth=0)
    ax.bar((np.arange(_PIT_BINS) + 0.5) * share, pit.histogram(_PIT_BINS), width=0.85 * share, alpha=0.85)
    ax.axhline(share, color=INK, linewidth=0.8)
    ax.set(xlim=(0, 1), xlabel="predicted CDF at the measurement (PIT)", ylabel="share of rows")
    ax.locator_params(axis="y", steps=[1, 2, 5, 10])
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def _error_against_width(scores: Scores) -> Axes:
    ax, widths, sizes = page_axes(), scores.upper - scores.lower, np.abs(errors(scores.median, scores.labels))
    ax.plot(widths, sizes, "o", color=BLUE, alpha=0.5, **_points(len(scores)))
    groups = np.array_split(np.argsort(widths), np.clip(len(scores) // 15, 1, 8))
    ax.plot(
        *np.transpose([(widths[rows].mean(), sizes[rows].mean()) for rows in groups]), "s-", color=INK, markersize=4
    )
    ax.set(xlabel="width of the 90% interval", ylabel="absolute error")
    return ax


def _worst_misses(evaluation: "Evaluation") -> list[dict[str, Any]]:
    measured, scores = evaluation.measured, evaluation.scores
    prediction, labels = measured.prediction, measured.labels
    distances = misses(scores.lower, scores.upper, labels)
    return [
        {
            "place": f"{measured.line_word.capitalize()} {measured.lines[row]}",
            "image": _drawing(prediction.smiles[row]) if prediction.smiles else None,
            "smiles": shortened(prediction.smiles[row], 60) if prediction.smiles else "",
            "measured": _SIGNS[labels.relations[row]] + number(labels.values[row], prediction.target),
            "predicted": [number(each[row], prediction.target) for each in (scores.median, scores.lower, scores.upper)],
            "domain": prediction.domain[row],
            "seen": measured.seen[row],
            "note": prediction.notes[row],
        }
        for row in np.argsort(-distances, kind="stable")[:_WORST]
        if distances[row] > 0
    ]


def _drawing(smiles: str) -> str:
    from molflow.report.structures import structure_uri  # a table's page needs no RDKit

    return structure_uri(smiles)


def _points(count: int) -> dict[str, Any]:
    return {"markersize": 2 if count > _MANY else 4.5, "markeredgewidth": 0, "rasterized": count > _MANY}


def _by_chance(share: Any, count: int) -> Any:
    return 1.96 * np.sqrt(share * (1 - share) / count)
