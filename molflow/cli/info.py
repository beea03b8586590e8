from typing import Annotated

import typer

from molflow.cli.options import DEFAULT_MODEL


def info(
    model: Annotated[
        str, typer.Argument(metavar="[MODEL]", help="A model file, or 'solubility' for the shipped model.")
    ] = DEFAULT_MODEL,
) -> None:
    """Say what a model predicts, what it learnt from, and how well."""
    from molflow.workflows.info import describe

    typer.echo(describe(model))
