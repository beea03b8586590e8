"""`molflow explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from molflow.cli import options


def explain(
    inputs: Annotated[
        list[str], Argument(metavar="FILE|-|SMILES...", help="Molecules, as for predict. A page holds the first 100.")
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="PAGE.html", help="The page to write.")],
    model: options.ModelName = options.DEFAULT_MODEL,
    above: options.Above = None,
    below: options.Below = None,
    smiles_column: options.SmilesColumn = None,
    parent: options.Parent = False,
) -> None:
    """Write a page with each molecule's atoms coloured, its distribution and its measured neighbours."""
    from molflow.outputs import Outputs
    from molflow.workflows.explain import write_cards

    outputs = Outputs.parse(above=above, below=below)
    write_cards(inputs, output, model, outputs, smiles_column=smiles_column, parent=parent)
