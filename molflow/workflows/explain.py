"""From a file or some SMILES to a page of cards."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from molflow.console import counted
from molflow.errors import MolflowError, require_extra
from molflow.files import check_output
from molflow.outputs import Outputs
from molflow.tables import open_arguments


def write_cards(
    arguments: Sequence[str], page: Path, model_name: str, outputs: Outputs, *, smiles_column: str | None, parent: bool
) -> None:
    require_extra("plot", "matplotlib", "jinja2")
    if page.suffix.lower() not in (".html", ".htm"):
        raise MolflowError(f"explain writes a web page: end the name of {page} with .html")
    check_output(page, *arguments, model_name)

    from molflow.explanation.cards import MOST_CARDS, check_explainable, explain_rows
    from molflow.model import load

    model = load(model_name)
    check_explainable(model, outputs)
    with open_arguments(arguments, smiles_column=smiles_column) as table:
        chunks = table.chunks(MOST_CARDS)
        first = next(chunks)
        rows = len(first) + sum(map(len, chunks))
        names = first.column(table.label_column) if table.label_column else [""] * len(first)

    prediction = model.predict(first, parent=parent)
    fallbacks = zip(names, prediction.smiles or (), first.structures or (), first.lines, strict=True)
    titles = [name.strip() or used or _as_title(typed, line) for name, used, typed, line in fallbacks]
    explain_rows(model, replace(prediction, index=titles), outputs, rows).save(page)
    unscored = f", {(~prediction.usable).sum()} of them not scored" if not prediction.usable.all() else ""
    logging.getLogger("molflow").info(f"wrote {counted(len(first), 'card')} to {page}{unscored}")


def _as_title(structure: str, line: int) -> str:
    """What to call a row that has no name and could not be read."""
    return structure if structure.strip() and "\n" not in structure else f"line {line}"
