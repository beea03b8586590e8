"""Deciding which parts are still to do, and who does them."""

import logging
import re
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from molflow.console import counted, track
from molflow.errors import MolflowError
from molflow.files import UNFINISHED, check_output
from molflow.parallel import cores, ordered_map
from molflow.tables.writing import result_names
from molflow.workflows.scoring import Scorer, count_of
from molflow.workflows.screen.cluster import dask_map
from molflow.workflows.screen.parts import Job, is_done, part_path, score_part, stamp
from molflow.workflows.screen.plan import PLAN_FILE, Plan
from molflow.workflows.screen.summary import (
    SUMMARY_FILE,
    TOP_FILE,
    Summary,
    summarize,
    threshold_columns,
    write_summary,
)

log = logging.getLogger("molflow")


@dataclass(frozen=True)
class Shard:
    """Every `count`-th part. Shard N is shard 0, so a job array may count from 0 or from 1."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
        if not match or not int(match[2]) or int(match[1]) > int(match[2]):
            raise MolflowError(f"cannot read the shard {text!r}: give I/N, such as 3/10, with I no larger than N")
        return cls(int(match[1]) % int(match[2]), int(match[2]))


def screen(
    paths: Sequence[Path],
    folder: Path,
    scorer: Scorer,
    *,
    part_rows: int,
    smiles_column: str | None = None,
    top: int | None = None,
    shard: Shard = Shard(),
    workers: int | None = None,
    scheduler: str | None = None,
) -> Summary | None:
    """Score the shard's parts that are not yet in the folder. Whichever run finds them all there sums them up."""
    if workers and scheduler:
        raise MolflowError("--workers starts local processes, and --scheduler uses a cluster's: give one of them")
    _check_request(paths, folder, scorer, top)
    stamps = [stamp(path) for path in paths]
    plan = Plan.for_folder(folder, paths, scorer, smiles_column, part_rows)
    columns, identity = plan.columns, plan.identity
    outputs = [part_path(folder.resolve(), index) for index in range(len(plan.parts))]

    def missing(indices: range) -> list[int]:
        return [index for index in indices if not is_done(outputs[index], plan.parts[index], identity)]

    def job(index: int) -> Job:
        part = plan.parts[index]
        source, path = plan.sources[part.source], paths[part.source].resolve()
        return Job(part, source, path, stamps[part.source], smiles_column, scorer, columns, identity, outputs[index])

    own = range(shard.index, len(outputs), shard.count)
    jobs = [job(index) for index in missing(own)]
    if len(jobs) < len(own):
        log.info(f"resuming: {len(own) - len(jobs):,} of {counted(len(own), 'part')} already done")
    if jobs:
        _run(jobs, workers, scheduler)
    _remove_unfinished(folder, {outputs[index].name for index in own})
    if left := missing(range(len(outputs))):
        log.info(
            f"{len(left):,} of {counted(len(outputs), 'part')} are left to other shards; the last writes the summary"
        )
        return None
    summary = summarize(outputs, columns, scorer.outputs, top)
    write_summary(summary, folder)
    _report(summary, folder)
    return summary


def _check_request(paths: Sequence[Path], folder: Path, scorer: Scorer, top: int | None) -> None:
    for path in paths:
        if not path.is_file():
            raise MolflowError(f"{path} is not a file. Workers read their own parts, so a pipe or a folder will not do")
    if top and not threshold_columns(scorer.outputs):
        raise MolflowError("--top ranks by the probability of passing a threshold: add one, such as --above 100uM")
    if folder.is_dir():
        for name in (PLAN_FILE, SUMMARY_FILE, TOP_FILE):
            check_output(folder / name, *paths)


def _run(jobs: list[Job], workers: int | None, scheduler: str | None) -> None:
    total, start = sum(job.part.rows for job in jobs), time.monotonic()
    if scheduler:
        done = dask_map(score_part, jobs, scheduler)
    else:
        done = ordered_map(score_part, jobs, min(workers or cores(), len(jobs)))
    with closing(done):
        *_, last = track(done, "screening", total, rows=lambda part: part.rows)
    result_names(last.added, jobs[0].columns)
    seconds = time.monotonic() - start
    log.info(f"scored {counted(total, 'row')} in {counted(len(jobs), 'part')} and {seconds:,.0f} s")


def _remove_unfinished(folder: Path, names: set[str]) -> None:
    """What a killed run left of these parts. Those of other shards may still be being written."""
    for path in folder.glob(f"{UNFINISHED}*"):
        if path.name.removeprefix(UNFINISHED).partition("-")[2] in names:
            with suppress(OSError):
                path.unlink()


def _report(summary: Summary, folder: Path) -> None:
    log.info(f"{count_of(summary.statuses)}; wrote {folder}")
    for name, expected in summary.expected.items():
        line = f"{name}: expect {expected:,.1f} true passes in all"
        if summary.top is not None:
            line += (
                f", and {summary.expected_in_top[name]:,.1f} among the top {len(summary.top):,} in {folder / TOP_FILE}"
            )
        log.info(line)
