"""molflow's speed and memory, as ratios to chemprop in the same run. It prints Markdown tables.

    molflow data get moses && molflow data get approved_drugs
    python -m venv /tmp/chemprop && /tmp/chemprop/bin/pip install chemprop==2.3.1
    python benchmarks/speed.py compare --chemprop /tmp/chemprop/bin/chemprop    # about 5 minutes
    python benchmarks/speed.py stages                                           # where the time goes
    python benchmarks/speed.py million                                          # a screen of 1,000,000 rows

Run it on a quiet Linux or macOS machine. `--scale 0.02` shrinks every input, to see that the script works.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from molflow import datasets
from molflow.outputs import Outputs
from molflow.parallel import cores
from molflow.tables import as_chunk, open_table
from molflow.tables.writing import Destination
from molflow.workflows.scoring import chunk_size

THRESHOLD = "100uM"
FASTEST = ["--use-cuikmolmaker-featurization"]
DROPOUT = ["--uncertainty-method", "dropout", "--dropout-sampling-size", "50"]
FEW = 8


@dataclass(frozen=True)
class Run:
    """A whole command, from launch to exit. `megabytes` is the peak of its largest process."""

    rows: int
    seconds: float
    cpu_seconds: float
    megabytes: float

    def rate(self, start_up: float = 0.0) -> float:
        return self.rows / (self.seconds - start_up)


class Bench:
    """Runs commands in a scratch folder. Every tool gets the same files and chooses its own threads."""

    def __init__(self, folder: Path, scale: float) -> None:
        self.folder, self.scale = folder, scale
        self.sets = {"MOSES": structures("moses"), "approved drugs": structures("approved_drugs")}

    def file(self, name: str, rows: int) -> tuple[Path, int]:
        """A random sample of the set, repeated if it is too small. Neither tool remembers a molecule."""
        rows = max(FEW, round(rows * self.scale))
        path = self.folder / f"{name.split()[0]}-{rows}.csv"
        with path.open("w") as file:
            file.write("smiles,id\n")
            file.writelines(f"{smiles},ID{i}\n" for i, smiles in enumerate(islice(cycle(self.sets[name]), rows)))
        return path, rows

    def run(self, command: Sequence[Any], rows: int) -> Run:
        environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
        with (log := self.folder / "log.txt").open("w") as output:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read_text()[-2000:]}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return Run(rows, seconds, usage.ru_utime + usage.ru_stime, megabytes)

    def molflow(self, name: str, rows: int, command: str = "predict") -> Run:
        path, rows = self.file(name, rows)
        output = ["-o", "out.csv"] if command == "predict" else ["-o", f"screen-{rows}", "--top", "1000"]
        return self.run([sys.executable, "-m", "molflow", command, path, "--above", THRESHOLD, *output], rows)

    def chemprop(self, executable: str) -> Callable[[str, int, list[str]], Run]:
        """Train its default network briefly on made-up labels, since weights do not change its speed."""
        labelled = (f"{smiles},{len(smiles) / 10}\n" for smiles in self.sets["MOSES"][:200])
        (self.folder / "train.csv").write_text("smiles,y\n" + "".join(labelled))
        epochs = ["--epochs", "2", "--warmup-epochs", "1"]
        executable = str(Path(executable).absolute())
        self.run([executable, "train", "-i", "train.csv", "-o", "chemprop", "--dropout", "0.1", *epochs], 200)

        def predict(name: str, rows: int, options: list[str]) -> Run:
            path, rows = self.file(name, rows)
            model = ["--model-paths", "chemprop/model_0/best.pt"]
            return self.run([executable, "predict", "-i", path, "-o", "out.csv", *model, *options], rows)

        return predict


def structures(name: str) -> list[str]:
    smiles = [text for text in as_chunk(datasets.path(name)).structures or [] if text]
    return [smiles[index] for index in np.random.default_rng(0).permutation(len(smiles))]


def compare(bench: Bench, executable: str) -> None:
    chemprop = bench.chemprop(executable)
    pairs = [(bench.molflow("MOSES", 0), chemprop("MOSES", 0, FASTEST)) for _ in range(3 if bench.scale >= 1 else 1)]
    our_start, their_start = (median(run.seconds for run in runs) for runs in zip(*pairs, strict=True))

    runs: dict[str, tuple[Run, float]] = {}
    bars = [[f"Whole run on {FEW} molecules, over chemprop's", f"{our_start / their_start:.2f}", "at most 0.7"]]
    for name, rows, dropout_rows in (("MOSES", 30_000, 500), ("approved drugs", 15_000, 250)):
        ours, fastest = bench.molflow(name, rows), chemprop(name, rows, FASTEST)
        dropout = chemprop(name, dropout_rows, DROPOUT)
        runs[f"molflow, {name}"] = ours, our_start
        for kind, theirs, bar in (("fastest point prediction", fastest, 3), ("dropout uncertainty", dropout, 200)):
            runs[f"chemprop's {kind}, {name}"] = theirs, their_start
            ratio = ours.rate(our_start) / theirs.rate(their_start)
            bars.append([f"Rate over chemprop's {kind}, {name}", f"{ratio:,.2f}", f"at least {bar}"])

    small, large = bench.molflow("MOSES", 10_000), bench.molflow("MOSES", 100_000)
    runs |= {"molflow, MOSES, small": (small, our_start), "molflow, MOSES, large": (large, our_start)}
    whole = small.rate() / runs["chemprop's dropout uncertainty, MOSES"][0].rate(their_start)
    peak = max(run.megabytes for name, (run, _) in runs.items() if name.startswith("molflow"))
    share = sum(read_and_write(bench, 100_000)) / large.seconds
    bars += [
        [f"Rate on {small.rows:,} with our start-up, over chemprop's dropout without", f"{whole:.0f}", "at least 30"],
        [f"Reading and writing, as a share of a run on {large.rows:,}", f"{share:.1%}", "under 10%"],
        ["Peak memory of any process", f"{peak:.0f} MB", "under 1,000 MB"],
    ]
    print(f"Cores: {cores()}. Start-up: molflow {our_start:.2f} s, chemprop {their_start:.2f} s. Rates leave it out.\n")
    show(
        ["Run", "Rows", "Seconds", "CPU seconds", "Molecules/s", "Peak MB"], (describe(n, *r) for n, r in runs.items())
    )
    show(["Measure", "Result", "Bar"], bars)


def million(bench: Bench) -> None:
    small, large = (bench.molflow("MOSES", rows, "screen") for rows in (100_000, 1_000_000))
    heading = ["Run", "Rows", "Seconds", "CPU seconds", "Molecules/s, with start-up", "Peak MB"]
    show(heading, (describe("molflow screen", run, 0) for run in (small, large)))
    print(f"Peak memory changes by {large.megabytes / small.megabytes - 1:+.1%} (the bar is 15%).")
    print(f"On {cores()} cores, 10^8 molecules would take {1e8 / large.rate() * cores() / 3600:.1f} core-hours.")


def stages(bench: Bench) -> None:
    """CPU time for a molecule in each step, on one thread."""
    import torch
    from rdkit import Chem, rdBase

    import molflow
    from molflow.chem.parsing import read_structure

    torch.set_num_threads(1)
    model, outputs = molflow.load(device="cpu"), Outputs.parse(above=THRESHOLD)
    rows = max(FEW, round(2_500 * bench.scale))

    def cost(step: Callable[[Any], Any], inputs: list[Any]) -> tuple[float, list[Any]]:
        """The least of three tries, and the results."""
        times = []
        for _ in range(3):
            start = time.process_time()
            results = [step(item) for item in inputs]
            times.append(time.process_time() - start)
        return min(times) / rows * 1e6, results

    columns = {}
    for name, smiles in bench.sets.items():
        size = chunk_size(2)
        chunks = [smiles[:rows][start : start + size] for start in range(0, rows, size)]
        with rdBase.BlockLogs():
            limit, _ = cost(lambda text: Chem.MolFromSmiles(text) is None, smiles[:rows])
        parsing, _ = cost(lambda text: read_structure(text).status, smiles[:rows])
        featurizing, featurized = cost(model.featurize, chunks)
        network, draws = cost(lambda chunk: model.backbone.draw(chunk.inputs), featurized)
        pairs = list(zip(map(model.score, featurized), draws, strict=True))
        flow, _ = cost(lambda pair: replace(pair[0], predictive=model.head(pair[1])).columns(outputs), pairs)
        reading, writing = (seconds / rows * 1e6 for seconds in read_and_write(bench, 2_500, name))
        total = reading + featurizing + network + flow + writing
        columns[name] = {
            "Reading": reading,
            "Parsing and checking": parsing,
            "Graph arrays": featurizing - parsing,
            "Network, dropout draws and neighbours": network,
            "Flow and output columns": flow,
            "Writing": writing,
            "All": total,
            "RDKit's parsing alone": limit,
            "All, over RDKit's parsing (a ratio)": total / limit,
        }
    steps = next(iter(columns.values()))
    show(["µs a molecule", *columns], ([step, *(f"{own[step]:.1f}" for own in columns.values())] for step in steps))


def read_and_write(bench: Bench, rows: int, name: str = "MOSES") -> tuple[float, float]:
    """CPU seconds to read a file, and to write it with results of the usual shape."""
    path, _ = bench.file(name, rows)
    start = time.process_time()
    with open_table(path) as table:
        chunks = list(table.chunks(chunk_size(len(table.columns))))
    reading = time.process_time() - start
    numbers = np.random.default_rng(0).normal(-3, 1, (6, len(chunks[0])))
    start = time.process_time()
    with Destination(bench.folder / "out.csv").open(table) as write:
        for chunk in chunks:
            words = {"domain": ["edge"] * len(chunk), "status": ["ok"] * len(chunk), "note": chunk.notes}
            results = {f"number{i}": column[: len(chunk)] for i, column in enumerate(numbers)}
            write(chunk, {**results, **words, "smiles_used": chunk.column("smiles")})
    return reading, time.process_time() - start


def describe(name: str, run: Run, start_up: float) -> list[str]:
    times = [f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}"]
    return [name, f"{run.rows:,}", *times, f"{run.rate(start_up):,.1f}", f"{run.megabytes:.0f}"]


def show(heading: list[str], rows: Iterable[list[str]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["compare", "stages", "million"])
    parser.add_argument("--chemprop", default="chemprop", help="its executable, in an environment of its own")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of every input")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.scale)
        if arguments.what == "compare":
            compare(bench, shutil.which(arguments.chemprop) or sys.exit(f"cannot find {arguments.chemprop}"))
        elif arguments.what == "stages":
            stages(bench)
        else:
            million(bench)


if __name__ == "__main__":
    main()
