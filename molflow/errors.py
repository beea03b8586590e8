"""What molflow raises and warns."""

from importlib.util import find_spec


class MolflowError(ValueError):
    """The input or the options are unusable. The message names the cause and the fix."""


class MolflowWarning(UserWarning):
    """The work went on, but there is something that the user should know."""


def require_extra(extra: str, *modules: str) -> None:
    """Refuse to go on when a module of an optional extra is not installed."""
    for module in modules:
        if find_spec(module) is None:
            raise MolflowError(f"this needs {module}: install molflow with its [{extra}] extra, or with [all]")
