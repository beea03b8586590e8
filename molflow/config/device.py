"""The names of devices, which are checked before torch is loaded."""

from molflow.errors import MolflowError


def check_device(name: str) -> None:
    if name not in ("auto", "cpu", "cuda"):
        raise MolflowError(f"unknown device {name!r}: choose auto, cpu or cuda")
