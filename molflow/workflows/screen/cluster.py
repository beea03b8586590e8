"""Handing jobs to a Dask cluster. The scheduler gives the job of a lost worker to another."""

import logging
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import TypeVar

from molflow.errors import MolflowError, require_extra

T = TypeVar("T")
R = TypeVar("R")

log = logging.getLogger("molflow")


def dask_map(function: Callable[[T], R], items: Sequence[T], address: str) -> Generator[R, None, None]:
    """The results in the order in which they finish."""
    require_extra("dask", "distributed")
    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MolflowError(
            f"no Dask scheduler answers at {address}: start one, or check the address ({error})"
        ) from None
    with client:
        if not client.nthreads():
            log.info(f"waiting for workers: start some with `dask worker {address}`")
        try:
            for future in as_completed(client.map(function, items, pure=False), loop=client.loop):
                yield future.result()
        except KilledWorker:
            raise MolflowError(
                "one part killed several workers in turn. Give each more memory, and run again"
            ) from None
        except (CancelledError, OSError):
            raise MolflowError(f"lost the Dask scheduler at {address}. Run the same command again to resume") from None
