"""The folder of downloaded data: `MOLFLOW_DATA/<set>/<file>`. Only `get` touches the network."""

import hashlib
import logging
import os
import tempfile
import warnings
import zipfile
from pathlib import Path, PurePosixPath

from molflow.datasets.sources import File, describe
from molflow.errors import MolflowError, MolflowWarning
from molflow.files import atomic

logger = logging.getLogger("molflow")


def folder() -> Path:
    """`MOLFLOW_DATA`, or else the user's cache folder."""
    if chosen := os.environ.get("MOLFLOW_DATA"):
        return Path(chosen).expanduser()
    import pooch

    return pooch.os_cache("molflow")


def is_cached(name: str) -> bool:
    return all(_find(name, file) for file in describe(name).files)


def path(name: str, file: str | None = None) -> Path:
    """Where a file of a set lies in the cache; by default its first."""
    files = {entry.name: entry for entry in describe(name).files}
    wanted = files.get(file or next(iter(files)))
    if wanted is None:
        raise MolflowError(f"the data set {name} has no file {file!r}; it has {', '.join(files)}")
    found = _find(name, wanted)
    if found is None:
        raise MolflowError(f"the data set {name} is not in {folder()}: run `molflow data get {name}`")
    if not _is_intact(found, wanted):
        raise MolflowError(f"{found} is not the published file: run `molflow data get {name}` to replace it")
    if found.name != wanted.name:
        warnings.warn(f"{name}: reading {found.name} in place of {wanted.name}", MolflowWarning, stacklevel=2)
    return found


def get(name: str) -> list[Path]:
    """Download those files of a set that are missing or damaged, and return where all of them lie."""
    files = {folder() / name / file.name: file for file in describe(name).files}
    with tempfile.TemporaryDirectory() as downloads:
        for destination, file in files.items():
            if destination.is_file() and _is_intact(destination, file):
                continue
            content = _download(file, downloads)
            try:
                destination.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise MolflowError(
                    f"cannot make {destination.parent}: {error.strerror}. Set MOLFLOW_DATA to a folder that you own"
                ) from None
            with atomic(destination) as temporary:
                temporary.write_bytes(content)
    return list(files)


def _find(name: str, file: File) -> Path | None:
    candidates = (folder() / name / candidate for candidate in (file.name, file.stand_in) if candidate)
    return next(filter(Path.is_file, candidates), None)


def _is_intact(found: Path, file: File) -> bool:
    return file.sha256 is None or hashlib.sha256(found.read_bytes()).hexdigest() == file.sha256


def _download(file: File, downloads: str) -> bytes:
    """The file's content. An archive stays in `downloads`, so that it is fetched once for all its files."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    logger.info("downloading %s from %s", file.name, file.url)
    if file.sha256 is None:
        warnings.warn(f"no hash is known for {file.name}, so it cannot be checked", MolflowWarning, stacklevel=3)
    try:
        fetched = Path(pooch.retrieve(file.url, file.sha256, path=downloads))
    except OSError as error:
        raise MolflowError(f"cannot download {file.url}: {error}. Check the connection and try again") from None
    except ValueError:
        raise MolflowError(f"{file.url} no longer serves the published {file.name}: its hash differs") from None
    return _unzip(fetched, file) if file.url.endswith(".zip") else fetched.read_bytes()


def _unzip(fetched: Path, file: File) -> bytes:
    try:
        with zipfile.ZipFile(fetched) as archive:
            members = {PurePosixPath(member).name: member for member in archive.namelist()}
            return archive.read(members[file.name])
    except (zipfile.BadZipFile, KeyError):
        raise MolflowError(f"{file.url} is not a zip archive that holds {file.name}") from None
