"""The `molflow` command, and how its messages and failures reach the user."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from molflow import __version__
from molflow.cli import data
from molflow.cli.benchmark import benchmark
from molflow.cli.calibrate import calibrate
from molflow.cli.evaluate import evaluate
from molflow.cli.explain import explain
from molflow.cli.info import info
from molflow.cli.predict import predict
from molflow.cli.screen import screen
from molflow.cli.train import train
from molflow.console import printable
from molflow.errors import MolflowError, MolflowWarning


def _say(message: object, prefix: str = "") -> None:
    typer.echo(prefix + "\n".join(map(printable, str(message).split("\n"))), err=True)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("molflow"), _Stderr()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", MolflowWarning)
            warnings.showwarning = lambda message, *_, **__: _say(message, "warning: ")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            with _messages_on_stderr():
                return super().invoke(ctx)
        except MolflowError as error:
            _say(error, "error: ")
            raise typer.Exit(2) from None
        except BrokenPipeError:
            # As other tools do under `| head`. Typer would exit with 1, which here means a bad row.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(141) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"molflow {__version__}")
        raise typer.Exit


@app.callback()
def _molflow(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Predict solubility and other properties of molecules, each with a calibrated interval."""


for command in (predict, train, calibrate, evaluate, screen, explain, benchmark, info):
    app.command()(command)
app.add_typer(data.app, name="data")
