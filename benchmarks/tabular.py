"""Time and memory of default training on numeric tables. It prints a Markdown table, in about four minutes.

    molflow data get concrete && molflow data get protein
    python benchmarks/tabular.py

Each figure is for a whole `molflow train` command on one thread. It needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from molflow.datasets.frames import load

CASES = [("concrete", 1030), ("protein", 4500), ("protein", 15_000), ("protein", 45_000)]
RSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


def measure(name: str, rows: int, folder: Path) -> str:
    table = load(name).sample(rows, random_state=0)
    table.to_csv(folder / "table.csv", index=False)
    command = [sys.executable, "-m", "molflow", "train", "table.csv", "--target", table.columns[-1], "-o", "model"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"training on {name} failed")
    seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / RSS_PER_MEGABYTE
    return f"| {name} | {rows:,} | {usage.ru_utime + usage.ru_stime:.0f} | {seconds:.0f} | {megabytes:.0f} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = [measure(name, rows, Path(scratch)) for name, rows in CASES]
    print("| Data | Rows | CPU time, s | Wall time, s | Peak memory, MB |", "|---|---|---|---|---|", *lines, sep="\n")
