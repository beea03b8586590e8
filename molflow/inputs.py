"""The forms in which the Python API takes molecules."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from molflow.errors import MolflowError
from molflow.tables import Chunk, as_chunk


def structures_of(inputs: Any) -> Iterable[Any]:
    """One SMILES or molecule, an iterable of them, or the structure column of a table or file."""
    if isinstance(inputs, Chunk):
        return inputs.structures or []
    if isinstance(inputs, Path) or _is_pandas(inputs, "DataFrame"):
        return as_chunk(inputs).structures or []
    if isinstance(inputs, Mapping | bytes) or getattr(inputs, "ndim", 1) > 1:
        raise MolflowError(
            f"cannot read molecules from this {type(inputs).__name__}: "
            "pass SMILES or RDKit molecules, alone or in a list, a Series or a DataFrame"
        )
    return inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]


def index_of(inputs: Any) -> Any:
    """The index of a DataFrame or Series; None for anything else."""
    return inputs.index if _is_pandas(inputs, "DataFrame") or _is_pandas(inputs, "Series") else None


def _is_pandas(value: Any, kind: str) -> bool:
    # pandas is slow to import, and whoever holds one of its objects has done so already.
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))
