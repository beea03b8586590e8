"""HTML that escapes all text and asks the network for nothing."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import molflow
from molflow.console import printable
from molflow.files import atomic
from molflow.report import colours

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render(template: str, **context: Any) -> str:
    """A file of `templates/`, filled in."""
    return _environment().get_template(template).render(context)


def write_page(path: str | Path, html: str) -> None:
    with atomic(Path(path)) as temporary:
        temporary.write_text(html, encoding="utf-8")


def figure_uri(figure: "Figure") -> str:
    """A figure as the `src` of an image."""
    from molflow.report.style import styled

    svg = io.StringIO()
    with styled():
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return svg_uri(svg.getvalue())


def svg_uri(svg: str) -> str:
    """As an image, a drawing can run no script, and its ids and styles cannot clash with another's."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("molflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.globals |= {"colours": colours, "version": molflow.__version__}
    return environment


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
