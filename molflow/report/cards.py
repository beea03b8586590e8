"""The page of `molflow explain`."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from matplotlib.figure import Figure

from molflow.console import track
from molflow.labels import ABOVE, BELOW
from molflow.outputs import percent
from molflow.report.page import figure_uri, render
from molflow.report.plots import plot_density
from molflow.report.rows import chance, micromolar, number, shortened, titles
from molflow.report.structures import structure_uri
from molflow.report.style import page_axes

if TYPE_CHECKING:
    from molflow.explanation import Explanation

_SIGNS = {BELOW: "< ", ABOVE: "> "}


def page(explanation: "Explanation") -> str:
    return render("explanation.html", **_context(explanation))


def inline(explanation: "Explanation") -> str:
    """The cards without a page around them, for a notebook."""
    return render("cards.html", **_context(explanation))


def _context(explanation: "Explanation") -> dict[str, Any]:
    prediction = explanation.prediction
    # One scale for the page, so that cards can be compared; a few extreme atoms do not wash out the others.
    sizes = np.abs(np.hstack([0, *(values for values in explanation.contributions if values is not None)]))
    full_shade = float(f"{np.quantile(sizes, 0.95):.1g}") or 1.0
    cards = [
        {"title": shortened(title, 90), "note": prediction.notes[row], "domain": prediction.domain[row]}
        | (_scored(explanation, row, full_shade) if prediction.usable[row] else {})
        for row, title in enumerate(track(titles(prediction), "drawing"))
    ]
    return {
        "cards": cards,
        "target": prediction.target,
        "level": percent(explanation.outputs.levels[0]),
        "full_shade": f"{full_shade:g}",
        "rows": explanation.rows,
        "about_neighbours": explanation.about_neighbours,
    }


def _scored(explanation: "Explanation", index: int, full_shade: float) -> dict[str, Any]:
    row, outputs, contributions = explanation.prediction[index], explanation.outputs, explanation.contributions[index]
    (smiles,), target = row.smiles or (), row.target
    ax = plot_density(page_axes(5.4, 2.8), row, outputs)
    marks = np.concatenate([row.median(), *row.interval(outputs.levels[0])])
    return {
        "smiles": shortened(smiles, 300),
        "structure": structure_uri(smiles, 420, 270, None if contributions is None else contributions / full_shade),
        "coloured": contributions is not None,
        "density": figure_uri(cast(Figure, ax.figure)),
        "numbers": [number(value, target) for value in marks],
        "micromolar": [micromolar(value) for value in marks] if target.is_concentration else None,
        "chances": [(f"{sign} {threshold}", chance(share)) for sign, threshold, (share,) in row.tails(outputs)],
        "neighbours": [
            {
                "smiles": neighbour.smiles,
                "structure": structure_uri(neighbour.smiles, 210, 115),
                "value": _SIGNS.get(neighbour.relation, "") + number(neighbour.value, target),
                "similarity": f"{neighbour.similarity:.2f}",
            }
            for neighbour in explanation.neighbours[index]
        ],
    }
