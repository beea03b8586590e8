import errno
import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pandas as pd
import pytest
from pyarrow import parquet

from molflow.files import UNFINISHED
from molflow.outputs import Outputs
from molflow.workflows.scoring import Scorer
from molflow.workflows.screen import Shard, screen

ROWS = 300
OPTIONS = ["--above", "100uM", "--part-rows", "10"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Bad rows, empty rows and cells of two lines fall on the borders of parts."""
    rows = [
        f'{"C" * (i % 17)}c1ccccc1{"O" * (i % 2) if i % 29 else "("},"id\n{i}"' + "\n" * (i % 5 == 4)
        for i in range(ROWS)
    ]
    path = tmp_path_factory.mktemp("library") / "library.csv"
    path.write_text("\n".join(["A title", "smiles,id", *rows]))
    return path


@pytest.fixture(scope="module")
def run(run_cli, library):
    return lambda folder, *more, files=(library,): run_cli(
        "screen", *files, "-o", folder, *OPTIONS, "--workers", 1, *more
    )


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("screen")
    assert run(folder, "--top", 7).exit_code == 0
    return folder


def assert_same_rows(folder, other):
    pd.testing.assert_frame_equal(pd.read_parquet(folder), pd.read_parquet(other), atol=0.002)


def parts(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("part-*")}


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_parts_hold_what_predict_gives(finished, library, run_cli, tmp_path):
    run_cli("predict", library, "--above", "100uM", "-o", tmp_path / "a.parquet")
    rows = pd.read_parquet(finished)
    assert list(rows["id"]) == [f"id\n{i}" for i in range(ROWS)]
    assert list(rows["line"][:6]) == [3, 5, 7, 9, 11, 14]
    pd.testing.assert_frame_equal(
        rows.drop(columns=["source", "line"]), pd.read_parquet(tmp_path / "a.parquet"), atol=0.002
    )


def test_the_top_and_the_expected_passes(finished):
    rows, summary = pd.read_parquet(finished), json.loads((finished / "_summary.json").read_text())
    best = rows.nlargest(7, "p_above_100uM")
    assert list(pd.read_csv(finished / "_top.csv")["id"]) == list(best["id"])
    assert summary["status"] == rows["status"].value_counts().to_dict()
    assert summary["expected_passes"]["p_above_100uM"] == pytest.approx(rows["p_above_100uM"].sum())
    assert summary["top"]["expected_passes"]["p_above_100uM"] == pytest.approx(best["p_above_100uM"].sum())


def test_files_of_several_formats_share_one_schema(run, root, tmp_path):
    names = ["v2000.sdf.gz", "title_row.xlsx", "names_with_spaces.smi"]
    assert run(tmp_path, "--part-rows", 3, files=[root / "tests/exports" / name for name in names]).exit_code == 0
    rows = pd.read_parquet(tmp_path)
    assert list(rows["source"]) == [name for name in names for _ in range(8)]
    assert list(rows["logS_pred"]) == pytest.approx(list(rows["logS_pred"][:8]) * 3, abs=0.002)
    assert list(rows["ID"].notna()) == [True] * 16 + [False] * 8


def test_an_input_may_have_columns_named_like_the_new_ones(run, tmp_path):
    (path := tmp_path / "a.csv").write_text("smiles,status,p_above_100uM\nCCO,old,x\n")
    assert "status is written as status_2" in run(tmp_path / "out", "--top", 1, files=[path]).stderr
    top = pd.read_csv(tmp_path / "out/_top.csv")
    assert list(top.loc[0, ["status", "status_2", "p_above_100uM"]]) == ["old", "ok", "x"]


def test_shards_cover_the_library_once_counted_from_0_or_1(run, finished, tmp_path):
    assert Shard.parse("0/3") == Shard.parse("3/3")
    for done, index in enumerate((3, 1, 2), 1):
        assert run(tmp_path, "--shard", f"{index}/3").exit_code == 0
        assert (len(parts(tmp_path)), (tmp_path / "_summary.json").exists()) == (10 * done, done == 3)
    assert_same_rows(tmp_path, finished)


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_killed_run_resumes(run, library, finished, tmp_path):
    command = [sys.executable, "-m", "molflow", "screen", library, "-o", tmp_path, *OPTIONS, "--workers", "2"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: len(parts(tmp_path)) >= 3 or process.poll() is not None)
        os.killpg(process.pid, signal.SIGKILL)
    kept = parts(tmp_path)
    assert 3 <= len(kept) < ROWS // 10
    (tmp_path / kept.popitem()[0]).write_bytes(b"PAR1 cut off")
    (tmp_path / f"{UNFINISHED}0a-part-000029.parquet").touch()
    assert "resuming" in run(tmp_path).stderr
    assert kept.items() < parts(tmp_path).items()
    assert not list(tmp_path.glob(".*"))
    assert_same_rows(tmp_path, finished)


def test_other_work_cannot_be_resumed_in_the_folder(run, library, finished, model, tmp_path):
    (edited := tmp_path / library.name).write_text(library.read_text().replace("id\n77", "id\n78"))
    manifest = model.manifest.model_copy(update={"domain_limits": (0.0, 1.0)})
    replace(model, manifest=manifest).save(other := tmp_path / "other.safetensors")
    before = parts(finished)
    for refused, message in (
        (run(finished, "--model", other), "another model"),
        (run(finished, files=[edited]), "other inputs"),
        (run(finished, "--parent"), "--parent was not given"),
        (run(finished, "--above", "-3"), "--above was 100uM"),
    ):
        assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert parts(finished) == before


def test_a_newer_format_and_foreign_parts_are_refused(run, finished, tmp_path):
    (tmp_path / "part-000000.parquet").write_bytes((finished / "part-000000.parquet").read_bytes())
    assert "no _plan.json" in run(tmp_path).stderr
    plan = json.loads((finished / "_plan.json").read_text())
    (tmp_path / "_plan.json").write_text(json.dumps(plan | {"options": plan["options"] | {"parent": True}}))
    assert "belongs to another screen" in run(tmp_path, "--parent").stderr
    (tmp_path / "_plan.json").write_text(json.dumps(plan | {"format": 2}))
    assert "upgrade" in run(tmp_path).stderr


def test_a_full_disk_is_a_clear_error_and_loses_nothing(run, finished, tmp_path, monkeypatch):
    def write_until_full(table, file, write=parquet.write_table, **options):
        write(table, file, **options)
        if len(parts(tmp_path)) == 2:
            raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(parquet, "write_table", write_until_full)
        failed = run(tmp_path)
    assert (failed.exit_code, "no space left" in failed.stderr, len(list(tmp_path.iterdir()))) == (2, True, 3)
    run(tmp_path)
    assert_same_rows(tmp_path, finished)


def test_bad_requests_are_refused_before_any_work(run_cli, library, tmp_path):
    (cut := tmp_path / "cut.csv.gz").write_bytes(gzip.compress(b"smiles\n" + b"CCO\n" * 40_000)[:-9])
    for arguments, message in (
        ([cut], "cut off"),
        (["-"], "not a file"),
        ([library, library], "given twice"),
        ([library, "--top", 5], "--above"),
        ([library, "--shard", "4/3"], "I/N"),
    ):
        refused = run_cli("screen", *arguments, "-o", tmp_path / "out")
        assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_missing_scheduler_is_a_clear_error(run_cli, library, tmp_path):
    pytest.importorskip("distributed")
    import dask

    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        refused = run_cli("screen", library, "-o", tmp_path, "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")
    assert (refused.exit_code, "no Dask scheduler answers" in refused.stderr) == (2, True)


def test_dask_gives_the_same_rows_though_a_worker_is_killed(library, finished, tmp_path):
    distributed = pytest.importorskip("distributed")
    folder, scorer = tmp_path / "out", Scorer.prepare("solubility", Outputs.parse(above="100uM"))
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack:
        thread = stack.enter_context(ThreadPoolExecutor(1))
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **private)
        )
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        command += ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
        workers = {}
        for name in "ab":
            workers[name] = stack.enter_context(subprocess.Popen([*command, "--name", name], stderr=subprocess.DEVNULL))
            stack.callback(workers[name].kill)
        wait_until(lambda: len(cluster.scheduler.workers) == 2)
        running = thread.submit(screen, [library], folder, scorer, part_rows=10, scheduler=address)
        wait_until(lambda: len(parts(folder)) >= 3 or running.done())
        busy = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
        workers[busy.name].kill()
        assert len(parts(folder)) < ROWS // 10
        assert running.result(timeout=180).statuses.total() == ROWS
    assert_same_rows(folder, finished)
