"""Files are written whole or not at all, and never over an input."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from molflow.errors import MolflowError

UNFINISHED = ".unfinished-"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A hidden path to write to, with the same extension. It takes the place of `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f"{UNFINISHED}{secrets.token_hex(4)}-{target.name[-60:]}")
    try:
        yield temporary
        # Without this, a power cut can leave the new name on a file whose contents never reached the disk.
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise MolflowError(f"cannot write {path}: {reason(error)}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_output(path: str | Path, *inputs: object) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is one of the input files."""
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise MolflowError(f"cannot write {path}: there is no folder {Path(path).parent}. Create it first")
        if target.exists() and not target.is_file():
            raise MolflowError(f"cannot write {path}: it is a folder or a device. Give the name of a file")
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise MolflowError(f"cannot write {path}: permission denied. Choose another place")
    except OSError as error:
        raise MolflowError(f"cannot write {path}: {reason(error)}") from None
    if any(_is_same_file(target, source) for source in inputs):
        raise MolflowError(f"{path} is an input, and an input is never overwritten. Choose another name for the output")


def sha256(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise MolflowError(f"cannot read {path}: {reason(error)}") from None


def reason(error: OSError) -> str:
    """The system's own words for what went wrong, such as "no space left on device"."""
    return os.strerror(error.errno).lower() if error.errno else str(error)


def _is_same_file(target: Path, source: object) -> bool:
    try:
        if source == "-":
            return os.path.samestat(target.stat(), os.fstat(0))
        return isinstance(source, str | Path) and target.samefile(source)
    except (OSError, ValueError):  # the output is new, or the input is no file: a SMILES, say
        return False
