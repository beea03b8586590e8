"""The look that all of molflow's figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from molflow.console import printable
from molflow.report.colours import BLUE, CYCLE, GREY, INK

_RC: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "patch.facecolor": BLUE,
    "svg.hashsalt": "molflow",  # the same figure gives the same file
    "text.color": INK,
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in molflow's style, and leave the user's own settings as they were. Also a decorator: `@styled()`."""
    with rc_context(_RC):
        yield


@styled()
def page_axes(width: float = 4.4, height: float = 3.4) -> Axes:
    """Axes for a page or a file, in inches. pyplot never sees them, so they open no window."""
    return Figure(figsize=(width, height)).add_subplot()


def pyplot_axes(width: float, height: float) -> Axes:
    """Axes that a notebook or `pyplot.show` will show."""
    from matplotlib import pyplot

    # The first figure starts the backend, whose settings must outlast `styled`, or a notebook shows no later figure.
    figure = pyplot.figure(figsize=(width, height), layout="constrained", facecolor="white")
    with styled():
        return figure.add_subplot()


def literal(text: object) -> str:
    """A user's text, made safe from being read as mathtext."""
    return printable(str(text)).replace("$", r"\$")
