"""How a prediction shows itself in a notebook."""

from typing import TYPE_CHECKING, Any

import numpy as np

from molflow.arrays import Floats
from molflow.outputs import DEFAULT_LEVEL, percent
from molflow.report.page import render, svg_uri
from molflow.report.rows import density_curves, number, shortened, titles

if TYPE_CHECKING:
    from molflow.prediction import Prediction

MOST_TILES = 24
_WIDTH, _HEIGHT, _BASE = 190, 62, 38


def grid(prediction: "Prediction") -> str:
    """A tile for each of the first rows: its structure, and its density and interval on a common scale."""
    shown = prediction[:MOST_TILES]
    tiles: list[dict[str, Any]] = [
        {"title": shortened(title, 26), "note": note, "domain": domain}
        for title, note, domain in zip(titles(shown), shown.notes, shown.domain, strict=True)
    ]
    if shown.usable.any():
        for row, details in zip(np.flatnonzero(shown.usable), _details(shown[shown.usable]), strict=True):
            tiles[row] |= details
    return render(
        "grid.html", tiles=tiles, rows=len(prediction), target=prediction.target, level=percent(DEFAULT_LEVEL)
    )


def _details(scored: "Prediction") -> list[dict[str, Any]]:
    x, density = density_curves(scored, points=96, shared=True)
    marks = scored.quantile([(1 - DEFAULT_LEVEL) / 2, 0.5, (1 + DEFAULT_LEVEL) / 2])
    details: list[dict[str, Any]] = [
        {"numbers": [number(value, scored.target) for value in own], "curve": _curve(x[0], heights, own)}
        for heights, own in zip(density / density.max(axis=1, keepdims=True), marks, strict=True)
    ]
    if scored.smiles is not None:
        from molflow.report.structures import structure_uri

        for own, smiles in zip(details, scored.smiles, strict=True):
            own["structure"] = structure_uri(smiles, _WIDTH, 120)
    return details


def _curve(x: Floats, heights: Floats, marks: Floats) -> str:
    """Drawn without matplotlib, which would take seconds for a full grid."""

    def across(values: Any) -> Floats:
        return np.interp(values, x[[0, -1]], [0, _WIDTH]).round(1)

    step = 10 ** np.floor(np.log10(np.ptp(x) / 2))
    step *= next(factor for factor in (1, 2, 5, 10) if np.ptp(x) / (step * factor) <= 8)
    ticks = step * np.arange(np.ceil(x[0] / step), x[-1] / step) + 0.0
    svg = render(
        "curve.svg",
        size=(_WIDTH, _HEIGHT),
        base=_BASE,
        outline=zip(across(x), (_BASE - (_BASE - 2) * heights).round(1), strict=True),
        marks=across(marks),
        ticks=[(at, f"{tick:g}") for at, tick in zip(across(ticks), ticks, strict=True) if 10 < at < _WIDTH - 10],
    )
    return svg_uri(svg)
