"""`molflow screen`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from molflow.cli import options


def screen(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The library, in any format that predict reads.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="The folder of Parquet parts. Name it again to resume.")
    ],
    above: options.Above = None,
    below: options.Below = None,
    top: Annotated[
        int | None, Option("--top", metavar="K", min=1, help="List the K rows likeliest to pass the first threshold.")
    ] = None,
    shard: Annotated[
        str, Option("--shard", metavar="I/N", show_default=False, help="Do share I of N, as one job of an array.")
    ] = "1/1",
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
    part_rows: Annotated[int, Option("--part-rows", metavar="N", min=1, help="Rows in each part.")] = 20_000,
    model: options.ModelName = options.DEFAULT_MODEL,
    smiles_column: options.SmilesColumn = None,
    level: options.Levels = None,
    quantile: options.Quantiles = None,
    unit: options.OutputUnit = None,
    parent: options.Parent = False,
    workers: options.Workers = None,
    device: options.Device = "auto",
) -> None:
    """Score a library of any size into Parquet parts, and resume after a kill."""
    from molflow.outputs import Outputs
    from molflow.workflows import screen as workflow
    from molflow.workflows.scoring import Scorer

    scorer = Scorer.prepare(model, Outputs.parse(level, above, below, quantile, unit), parent=parent, device=device)
    workflow.screen(
        files,
        output,
        scorer,
        part_rows=part_rows,
        smiles_column=smiles_column,
        top=top,
        shard=workflow.Shard.parse(shard),
        workers=workers,
        scheduler=scheduler,
    )
