"""`molflow data`."""

from typing import Annotated

import typer

app = typer.Typer(help="List and download public data sets. They are kept in MOLFLOW_DATA.", no_args_is_help=True)


@app.command("list")
def list_sets() -> None:
    """Show each set, whether it is downloaded, its credit and its licence."""
    from molflow import datasets

    for name, dataset in datasets.registry().items():
        typer.echo(f"{name} ({'downloaded' if datasets.is_cached(name) else 'not downloaded'})")
        typer.echo(f"    {dataset.description}\n    {dataset.credit}. Licence: {dataset.licence}")


@app.command()
def get(name: Annotated[str, typer.Argument(help="A name from `molflow data list`.")]) -> None:
    """Download a set, check its hash, and print where its files lie."""
    from molflow import datasets

    for path in datasets.get(name):
        typer.echo(path)
