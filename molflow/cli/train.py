from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from molflow.cli.options import Device, MeasuredUnit, Seed, SmilesColumn


def train(
    file: Annotated[str, Argument(metavar="FILE", help="Structures or numeric columns, with measured values.")],
    target: Annotated[
        list[str], Option("--target", metavar="COL", help="The column to predict. Repeat it for others that may help.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The .safetensors file to write.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the target in the output.")] = None,
    unit: MeasuredUnit = None,
    config: Annotated[Path | None, Option("--config", metavar="TOML", help="Settings of the recipe.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="M", help="Fine-tune this model: a file, or 'solubility'.")
    ] = None,
    seed: Seed = 0,
    smiles_column: SmilesColumn = None,
    device: Device = "auto",
) -> None:
    """Train a model of any property, on molecules or on a numeric table.

    If it is interrupted, the same command goes on from the members that had finished.
    """
    from molflow.workflows.train import Job

    Job(file, target, name, unit, config, start, smiles_column).to_file(output, seed, device)
