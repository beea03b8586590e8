"""The model file: named arrays and a JSON manifest in one `.safetensors` file. Reading it runs no code."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from molflow.errors import MolflowError
from molflow.files import atomic

FORMAT = 1
Arrays = dict[str, np.ndarray]


def write(path: str | Path, manifest: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write the file whole or not at all. `arrays` may hold tensors that lie on the CPU."""
    plain = {name: np.asarray(array).copy(order="C") for name, array in arrays.items()}
    text = json.dumps({"format": FORMAT, **manifest})
    with atomic(Path(path)) as temporary:
        temporary.write_bytes(save(plain, {"molflow": text, "sha256": digest(text, plain)}))


def read(path: str | Path) -> tuple[dict[str, Any], Arrays]:
    """The manifest and arrays as they were written."""
    if not Path(path).is_file():
        raise MolflowError(f"there is no model file {path}")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no dict)
    except (SafetensorError, OSError, TypeError) as error:
        raise MolflowError(f"{path} is damaged, or is not a molflow model: {error}") from None
    if "molflow" not in metadata:
        raise MolflowError(f"{path} is a safetensors file, but not a molflow model")
    with interpreting(path):
        manifest = json.loads(metadata["molflow"])
        version = manifest.pop("format")
        if version > FORMAT:
            raise MolflowError(f"{path} has format {version}, and this molflow reads up to {FORMAT}: upgrade molflow")
    if metadata.get("sha256") != digest(metadata["molflow"], arrays):
        raise MolflowError(f"{path} is damaged: its contents do not match its checksum. Copy or train it again")
    return manifest, arrays


@contextmanager
def interpreting(path: str | Path) -> Iterator[None]:
    """Blame the file when what was read from it does not fit together."""
    try:
        yield
    except MolflowError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RuntimeError) as error:
        raise MolflowError(f"{path} is damaged, or is not a molflow model: {error}") from None


def digest(text: str, arrays: Mapping[str, Any]) -> str:
    """SHA-256 of a text and named arrays."""
    state = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        state.update(f"{name}{array.dtype}{array.shape}".encode())
        state.update(array.tobytes())
    return state.hexdigest()


def section(arrays: Mapping[str, Any], prefix: str) -> Arrays:
    """The arrays whose names start with `prefix`, named without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def pack_lines(lines: Iterable[str]) -> np.ndarray:
    """Texts without line breaks, as one array of bytes."""
    return np.frombuffer("\n".join(lines).encode(), dtype=np.uint8)


def unpack_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().splitlines()
