"""`molflow evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from molflow.cli import options


def evaluate(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Your measurements.")],
    target: options.TargetColumn,
    model: options.ModelName = options.DEFAULT_MODEL,
    unit: options.MeasuredUnit = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
    report: Annotated[
        Path | None, typer.Option("--report", metavar="PAGE.html", help="Also write a page with plots.")
    ] = None,
    smiles_column: options.SmilesColumn = None,
    parent: options.Parent = False,
) -> None:
    """Score a model against your measurements, and say whether to trust it."""
    from molflow.workflows import evaluate as workflow

    evaluation = workflow.evaluate(
        model, file, target=target, unit=unit, report=report, smiles_column=smiles_column, parent=parent
    )
    typer.echo(json.dumps(evaluation.figures, indent=2) if as_json else evaluation)
