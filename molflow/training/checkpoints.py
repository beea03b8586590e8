"""Finished steps of a training run, kept so that an interrupted run need not repeat them."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

import molflow
from molflow import store
from molflow.errors import MolflowError

log = logging.getLogger("molflow")


class Checkpoints:
    """A folder of results, each named by a hash of all that it depends on. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.used: list[Path] = []

    def arrays(self, name: str, compute: Callable[[], Mapping[str, Any]], *depends_on: Any) -> store.Arrays:
        if self.folder is None:
            return {key: np.asarray(value) for key, value in compute().items()}
        path = self.folder / f"{name.replace(' ', '-')}.{_hash((molflow.__version__, *depends_on))[:16]}.safetensors"
        self.used.append(path)
        with contextlib.suppress(MolflowError):  # absent or damaged: compute it again
            arrays = store.read(path)[1]
            log.info("%s: resumed from %s", name, path)
            return arrays
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise MolflowError(f"cannot keep checkpoints in {self.folder}: {error.strerror}") from None
        store.write(path, {}, compute())
        return store.read(path)[1]

    def train(self, name: str, network: nn.Module, train: Callable[[], None], *depends_on: Any) -> None:
        """Call `train`, which changes the network in place, or load what it led to from the same start."""

        def compute() -> dict[str, torch.Tensor]:
            train()
            return state_of(network)

        state = self.arrays(name, compute, state_of(network), *depends_on)
        network.load_state_dict({key: torch.from_numpy(array) for key, array in state.items()})
        network.eval()

    def discard(self) -> None:
        """Delete this run's files, and the folder if nothing else is in it."""
        for path in self.used:
            path.unlink(missing_ok=True)
        if self.folder is not None:
            with contextlib.suppress(OSError):
                self.folder.rmdir()


def state_of(network: nn.Module) -> dict[str, torch.Tensor]:
    return {key: tensor.cpu() for key, tensor in network.state_dict().items()}


def _hash(value: Any) -> str:
    if dataclasses.is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    if isinstance(value, dict):
        return store.digest("", value)
    if isinstance(value, np.ndarray):
        return store.digest("", {"": value})
    return store.digest("".join(map(_hash, value)) if isinstance(value, tuple) else repr(value), {})
