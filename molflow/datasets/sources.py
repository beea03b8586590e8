"""What is known about each public data set. The facts are in `registry.toml`."""

import tomllib
from functools import cache
from importlib.resources import files

from molflow.config.base import Settings
from molflow.errors import MolflowError


class File(Settings):
    """One file of a data set.

    Attributes:
        url: Of the file, or of a zip archive that holds it.
        sha256: Of the file, where it is known; None for a file in an archive.
        stand_in: A file of the same layout that is read if it is in the cache and the original is not.
    """

    name: str
    url: str
    sha256: str | None = None
    stand_in: str | None = None


class Dataset(Settings):
    """A public data set.

    Attributes:
        structure: The column of SMILES; None for a numeric table.
        target: The measured column; None for a set without labels.
        header: The columns' names, for files that have none.
        separator: A regular expression for what parts the cells.
        features: A regular expression for the columns of a numeric table that a model may see.
    """

    description: str
    credit: str
    licence: str
    files: tuple[File, ...]
    structure: str | None = None
    target: str | None = None
    header: tuple[str, ...] | None = None
    separator: str = ","
    features: str = ".*"


@cache
def registry() -> dict[str, Dataset]:
    entries = tomllib.loads(files(__package__).joinpath("registry.toml").read_text(encoding="utf-8"))
    return {name: Dataset.model_validate(entry) for name, entry in entries.items()}


def describe(name: str) -> Dataset:
    if name not in registry():
        raise MolflowError(f"there is no data set {name!r}; the sets are {', '.join(registry())}")
    return registry()[name]
