"""From measurements to a model's figures, a verdict and a page."""

from pathlib import Path
from typing import Any

from molflow.errors import require_extra
from molflow.evaluation import Evaluation
from molflow.files import check_output
from molflow.manifest import locate
from molflow.measured import Measured
from molflow.model import Model, load


def evaluate(
    model: Model | str | Path,
    data: Any,
    *,
    target: str,
    unit: str | None = None,
    report: str | Path | None = None,
    smiles_column: str | None = None,
    parent: bool = False,
) -> Evaluation:
    """Score a model against measurements. The result's `figures` are those of `molflow evaluate --json`.

    Args:
        model: A model, its file, or `"solubility"`.
        data: A file or a DataFrame.
        target: Its column of measured values.
        unit: Their unit, if the table does not say.
        report: Where to write a self-contained page with plots.
    """
    if report is not None:
        require_extra("plot", "matplotlib", "jinja2")
        check_output(
            report, data if isinstance(data, str | Path) else None, None if isinstance(model, Model) else locate(model)
        )
    loaded = model if isinstance(model, Model) else load(model)
    evaluation = Evaluation(
        Measured.of_table(loaded, data, target, unit=unit, smiles_column=smiles_column, parent=parent)
    )
    if report is not None:
        from molflow.report.evaluation import evaluation_page
        from molflow.report.page import write_page

        write_page(report, evaluation_page(evaluation))
    return evaluation
