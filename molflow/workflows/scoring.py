"""The one step that `predict` and `screen` hand to their workers: from a chunk's inputs to its output columns."""

import gc
import threading
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from molflow.config.device import check_device
from molflow.console import counted
from molflow.errors import MolflowError
from molflow.files import sha256
from molflow.manifest import SHIPPED, locate, read_model_file
from molflow.outputs import Outputs
from molflow.tables import Chunk
from molflow.tables.results import Results

if TYPE_CHECKING:
    from molflow.model import Model

_ROWS_AT_ONCE = 500
_CELLS_AT_ONCE = 100_000

_loading = threading.Lock()


@dataclass(frozen=True)
class Scorer:
    """Small enough to travel with every task. Each process loads the model once, when it first needs it."""

    model: str
    model_sha256: str
    is_molecular: bool
    outputs: Outputs
    parent: bool
    device: str

    @classmethod
    def prepare(cls, model: str | Path, outputs: Outputs, *, parent: bool = False, device: str = "auto") -> Self:
        """Check the options against the model, without loading torch."""
        check_device(device)
        manifest, _ = read_model_file(model)
        outputs.check(manifest.targets[0])
        anywhere = SHIPPED if model == SHIPPED else str(Path(model).resolve())
        return cls(anywhere, sha256(locate(model)), manifest.featurizer.kind != "table", outputs, parent, device)

    def __call__(self, chunk: Chunk) -> Results:
        # The last chunk's transforms are cycles of few objects but large tensors, so Python would leave them too long.
        gc.collect(1)
        with _loading:  # a Dask worker may have several threads
            model = _load(self.model, self.model_sha256, self.device)
        prediction = model.predict(chunk.structures if self.is_molecular else chunk, parent=self.parent)
        columns = prediction.columns(self.outputs)
        if any(chunk.notes):
            pairs = zip(chunk.notes, prediction.status, strict=True)
            columns["status"] = ["warning" if shape and status == "ok" else status for shape, status in pairs]
            columns["note"] = [
                "; ".join(filter(None, both)) for both in zip(prediction.notes, chunk.notes, strict=True)
            ]
        return columns


def chunk_size(columns: int) -> int:
    """Enough rows to spread the fixed costs of a call, and fewer where rows are very wide."""
    return max(10, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // columns))


def count_of(statuses: Counter[str]) -> str:
    counts = f"{statuses['ok']:,} ok, {counted(statuses['warning'], 'warning')}, {counted(statuses['error'], 'error')}"
    return f"{counted(statuses.total(), 'row')}: {counts}"


@lru_cache(maxsize=1)
def _load(model: str, expected_sha256: str, device: str) -> "Model":
    import torch

    from molflow.model import load

    torch.set_num_threads(1)  # chunks are too small to share out, and idle threads spin on a busy machine
    loaded = load(model, device=device)
    if sha256(locate(model)) != expected_sha256:
        raise MolflowError(f"{model} is not the model that this run began with: every worker must see the same file")
    return loaded
