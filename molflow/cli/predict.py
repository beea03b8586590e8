"""`molflow predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from molflow.cli import options


def predict(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="FILE|-|SMILES...", help="A CSV, TSV, SMILES, SDF, xlsx or Parquet file, - for stdin, or SMILES."
        ),
    ],
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="OUT", help="A .csv, .tsv, .xlsx, .parquet, .sdf or .jsonl file to write."),
    ] = None,
    model: options.ModelName = options.DEFAULT_MODEL,
    smiles_column: options.SmilesColumn = None,
    level: options.Levels = None,
    above: options.Above = None,
    below: options.Below = None,
    quantile: options.Quantiles = None,
    unit: options.OutputUnit = None,
    parent: options.Parent = False,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if any row is an error.")] = False,
    verbatim: Annotated[
        bool, Option("--verbatim", help="Put no apostrophe before cells that a spreadsheet would run as formulas.")
    ] = False,
    workers: options.Workers = None,
    device: options.Device = "auto",
) -> None:
    """Predict a median and an interval for each row."""
    from molflow.outputs import Outputs
    from molflow.tables.writing import Destination
    from molflow.workflows import predict as workflow
    from molflow.workflows.scoring import Scorer

    destination = Destination(None if output == Path("-") else output, verbatim)
    scorer = Scorer.prepare(model, Outputs.parse(level, above, below, quantile, unit), parent=parent, device=device)
    statuses = workflow.predict(inputs, destination, scorer, smiles_column=smiles_column, workers=workers)
    if strict and statuses["error"]:
        raise Exit(1)
