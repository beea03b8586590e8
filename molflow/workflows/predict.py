"""From a file or some SMILES to a table of predictions, in bounded memory."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice

from molflow.console import track
from molflow.files import check_output
from molflow.manifest import locate
from molflow.parallel import cores, ordered_map
from molflow.tables import Chunk, open_arguments
from molflow.tables.writing import Destination
from molflow.workflows.scoring import Scorer, chunk_size, count_of

# A worker starts as slowly as this process would, and beside it, so a few seconds of work are enough to pay.
_CHUNKS_PER_WORKER = 3
_MOST_WORKERS = 8

log = logging.getLogger("molflow")


def predict(
    arguments: Sequence[str],
    destination: Destination,
    scorer: Scorer,
    *,
    smiles_column: str | None = None,
    workers: int | None = None,
) -> Counter[str]:
    """Write one row for each record, in order, and count the rows of each status."""
    if destination.path:
        check_output(destination.path, *arguments[:1], locate(scorer.model))
    statuses: Counter[str] = Counter()
    with (
        open_arguments(arguments, smiles_column=smiles_column, structures=scorer.is_molecular) as table,
        destination.open(table) as write,
    ):
        chunks = table.chunks(chunk_size(len(table.columns)))
        chunks, workers = _choose_workers(chunks, workers, is_heavy=scorer.is_molecular)
        waiting: deque[Chunk] = deque()
        if not destination.is_terminal:
            chunks = track(chunks, "predicting", rows=len)
        with closing(ordered_map(scorer, _noted(chunks, waiting), workers)) as scored:
            for results in scored:
                write(waiting.popleft(), results)
                statuses.update(results["status"])
    log.info(count_of(statuses) + (f"; wrote {destination.path}" if destination.path else ""))
    return statuses


def _choose_workers(chunks: Iterator[Chunk], asked: int | None, *, is_heavy: bool) -> tuple[Iterator[Chunk], int]:
    """Look ahead, since the length of a pipe or a packed file cannot be known."""
    most = asked or (min(cores(), _MOST_WORKERS) if is_heavy else 1)
    share = 1 if asked else _CHUNKS_PER_WORKER
    ahead = list(islice(chunks, most * share))
    return chain(ahead, chunks), max(1, len(ahead) // share)


def _noted(chunks: Iterable[Chunk], waiting: deque[Chunk]) -> Iterator[Chunk]:
    """The part of each chunk that a worker needs. The whole waits here for its results."""
    for chunk in chunks:
        waiting.append(chunk)
        yield chunk if chunk.structures is None else Chunk([], [], [], chunk.structures, chunk.notes)
