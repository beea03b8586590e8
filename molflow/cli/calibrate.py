"""`molflow calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from molflow.cli import options


def calibrate(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Your measurements, on rows that the model has not seen.")
    ],
    target: options.TargetColumn,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The new model file.")],
    model: options.ModelName = options.DEFAULT_MODEL,
    unit: options.MeasuredUnit = None,
    levels: options.Levels = None,
    smiles_column: options.SmilesColumn = None,
    parent: options.Parent = False,
    seed: options.Seed = 0,
) -> None:
    """Correct a model's offset, slope and spread for your own assay."""
    from molflow.workflows.calibrate import calibrate_file

    calibration = calibrate_file(
        file,
        output,
        model=model,
        target=target,
        unit=unit,
        levels=levels,
        smiles_column=smiles_column,
        parent=parent,
        seed=seed,
    )
    typer.echo(calibration)
