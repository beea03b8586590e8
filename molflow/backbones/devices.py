"""Where a network runs."""

import torch

from molflow.config.device import check_device
from molflow.errors import MolflowError


def choose_device(name: str) -> torch.device:
    check_device(name)
    if name == "cuda" and not torch.cuda.is_available():
        raise MolflowError("torch finds no CUDA device here: choose the device cpu, or install a CUDA build of torch")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
