"""Scoring one part. Local processes, job arrays and Dask all run this and nothing else."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

from molflow.errors import MolflowError
from molflow.files import atomic
from molflow.tables import Bookmark, Chunk, reopen_table
from molflow.tables.formats import as_arrow
from molflow.tables.names import unique
from molflow.workflows.scoring import Scorer, chunk_size
from molflow.workflows.screen.plan import Part, Source

_IDENTITY = b"molflow.screen"


@dataclass(frozen=True)
class Job:
    """All that a worker needs, besides the shared files.

    Attributes:
        stamp: The input's size and time of change when its hash was checked.
        columns: Those of all the screen's inputs, so that every part has the same.
    """

    part: Part
    source: Source
    path: Path
    stamp: tuple[int, int]
    smiles_column: str | None
    scorer: Scorer
    columns: list[str]
    identity: str
    output: Path


class Done(NamedTuple):
    """How many rows a part has, and the columns that it gained, named as if the input had none of them."""

    rows: int
    added: list[str]


def part_path(folder: Path, index: int) -> Path:
    return folder / f"part-{index:06}.parquet"


def stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        raise MolflowError(f"cannot find {path}: every worker must see the inputs under the same paths") from None
    return status.st_size, int(status.st_mtime)


def score_part(job: Job) -> Done:
    """Read the part's records, score them and write them, whole or not at all."""
    bookmark = Bookmark(job.part.line, job.part.offset)
    _check_unchanged(job)
    with reopen_table(job.path, bookmark, job.source.header, job.smiles_column, job.scorer.is_molecular) as table:
        chunks = table.chunks(chunk_size(len(table.columns)), limit=job.part.rows)
        scored = pa.concat_tables(_score(chunk, job) for chunk in chunks)
    added = scored.column_names[len(job.columns) :]
    scored = scored.rename_columns([*job.columns, *unique(added, taken=job.columns)])
    _check_unchanged(job)
    with atomic(job.output) as temporary, temporary.open("wb") as file:
        parquet.write_table(scored.replace_schema_metadata({_IDENTITY: job.identity}), file, compression="zstd")
    return Done(len(scored), added)


def is_done(path: Path, part: Part, identity: str) -> bool:
    """A part that is missing or damaged is scored again."""
    try:
        metadata = parquet.read_metadata(path)
    except (OSError, pa.ArrowException):
        return False
    if (metadata.metadata or {}).get(_IDENTITY) != identity.encode():
        raise MolflowError(f"{path} belongs to another screen. Remove it, or give a new folder")
    return metadata.num_rows == part.rows


def _check_unchanged(job: Job) -> None:
    if stamp(job.path) != job.stamp:
        raise MolflowError(f"{job.path} changed while it was being screened. Start again in a new folder")


def _score(chunk: Chunk, job: Job) -> pa.Table:
    cells = dict(zip(chunk.columns, zip(*chunk.rows, strict=True), strict=True))
    own = [pa.array(cells.get(name, [None] * len(chunk)), "string") for name in job.columns]
    new = {name: as_arrow(column) for name, column in job.scorer(chunk).items()}
    new |= {"source": pa.array([job.source.name] * len(chunk)), "line": pa.array(chunk.lines, "int64")}
    return pa.table([*own, *new.values()], [*job.columns, *new])
