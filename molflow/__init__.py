"""Calibrated predictive distributions for molecules and tables.

The names in `__all__` are the public API. They load on first use, so importing molflow imports neither torch nor RDKit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from molflow.backbones.wrap import wrap
    from molflow.errors import MolflowError, MolflowWarning
    from molflow.mcnf import MCNF
    from molflow.model import Model, load
    from molflow.prediction import Prediction
    from molflow.workflows.evaluate import evaluate
    from molflow.workflows.train import train

__version__ = "0.1.0"
__all__ = ["MCNF", "Model", "MolflowError", "MolflowWarning", "Prediction", "evaluate", "load", "train", "wrap"]

_HOMES = {
    "MCNF": "mcnf",
    "Model": "model",
    "MolflowError": "errors",
    "MolflowWarning": "errors",
    "Prediction": "prediction",
    "evaluate": "workflows.evaluate",
    "load": "model",
    "train": "workflows.train",
    "wrap": "backbones.wrap",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'molflow' has no attribute {name!r}")
    return getattr(import_module(f"molflow.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
