"""The files that go into a model, and the record that it keeps of them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from molflow import datasets
from molflow.manifest import DataRecord
from molflow.tables import Chunk, as_chunk


@dataclass(frozen=True)
class Source:
    """A table, and the public data set that it is, if it is one."""

    chunk: Chunk
    name: str
    sha256: str
    public: datasets.Dataset | None

    @classmethod
    def read(cls, data: Any, *, smiles_column: str | None = None, structures: bool | None = True) -> Self:
        """A file or a DataFrame. Only a file's name is kept: its folder may be private."""
        is_file = isinstance(data, str | os.PathLike) and Path(data).is_file()
        sha256 = hashlib.sha256(Path(data).read_bytes()).hexdigest() if is_file else ""
        name, public = _recognise(sha256) or (Path(data).name if is_file else "a table", None)
        column = smiles_column or (public.structure if public else None)
        chunk = as_chunk(data, smiles_column=column, structures=structures)
        return cls(chunk, name, sha256 or hashlib.sha256(repr(chunk.rows).encode()).hexdigest(), public)

    def record(self, use: str, rows: int) -> DataRecord:
        credit, licence = (self.public.credit, self.public.licence) if self.public else (None, None)
        return DataRecord(name=self.name, use=use, rows=rows, sha256=self.sha256, credit=credit, licence=licence)


def files_of(data: str) -> list[Path]:
    """What a config means by a path, by the name of a public data set, or by `SET/FILE`."""
    name, _, file = data.partition("/")
    if Path(data).is_file() or name not in datasets.registry():
        return [Path(data)]
    names = [file] if file else [entry.name for entry in datasets.describe(name).files]
    return [datasets.path(name, each) for each in names]


def read_all(names: tuple[str, ...]) -> list[Source]:
    return [Source.read(path) for name in names for path in files_of(name)]


def _recognise(sha256: str) -> tuple[str, datasets.Dataset] | None:
    for name, dataset in datasets.registry().items():
        for file in dataset.files:
            if file.sha256 == sha256:
                return f"{name}/{file.name}", dataset
    return None
