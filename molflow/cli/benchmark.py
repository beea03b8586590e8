"""`molflow benchmark`."""

from pathlib import Path
from typing import Annotated

import typer


def benchmark(
    config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="Names the data, and the methods to compare.")],
    runs: Annotated[
        int | None, typer.Option("--runs", metavar="N", min=1, help="Random splits, in place of the config's number.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="For the results; runs/CONFIG if left out.")
    ] = None,
) -> None:
    """Compare interval methods on the same random splits. Run it again to resume."""
    from molflow.workflows.benchmark import run_config

    typer.echo(run_config(config, runs=runs, folder=output).table())
