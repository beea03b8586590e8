"""Every run of a benchmark. Each group of methods is saved as it finishes, so a second call resumes."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import Any

from molflow.config.benchmark import BenchmarkConfig, Group
from molflow.errors import MolflowError, require_extra
from molflow.files import reason
from molflow.store import Arrays
from molflow.training.checkpoints import Checkpoints
from molflow.workflows.benchmark.methods import run_group
from molflow.workflows.benchmark.problem import Problem, Split
from molflow.workflows.benchmark.results import Results, Run

log = logging.getLogger("molflow")


def run_config(path: Path, *, runs: int | None = None, folder: Path | None = None) -> Results:
    """Run the benchmark that a TOML file describes, and write its figures and pictures to `folder`."""
    require_extra("benchmark", "matplotlib")
    from molflow.workflows.benchmark import pictures

    config = BenchmarkConfig.from_toml(path)
    config = config.model_copy(update={"runs": runs or config.runs})
    folder = folder or Path("runs", path.stem)
    results = run_benchmark(config, Problem.read(config, path.parent), folder)
    results.write(folder)
    pictures.draw_tradeoff({path.stem: results}, folder / "coverage.png")
    pictures.draw_adaptivity({path.stem: results}, folder / "adaptivity.png")
    pictures.draw_densities(results, folder / "densities.png")
    log.info("wrote the figures and pictures to %s", folder)
    return results


def run_benchmark(config: BenchmarkConfig, problem: Problem, folder: Path) -> Results:
    if "mapie" in config.compare:
        require_extra("benchmark", "mapie", "lightgbm")
    splits = [Split.draw(problem, config, run) for run in range(config.runs)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MolflowError(f"cannot make the folder {folder}: {reason(error)}") from None

    checkpoints, runs = Checkpoints(folder / "predictions"), []
    for number, split in enumerate(splits, 1):
        log.info("run %d of %d", number, config.runs)
        arrays: Arrays = {}
        for group in config.compare:
            rows = split.train, split.calibration, split.scored
            settings = json.dumps([problem.digest, split.seed, split.scale, _settings(group, config)], sort_keys=True)
            arrays |= checkpoints.arrays(
                f"run {number} {group}", partial(run_group, group, split, config), settings, *rows
            )
        runs.append(Run(split, arrays))
    return Results(config, runs)


def _settings(group: Group, config: BenchmarkConfig) -> Any:
    """What the config says of one group, so that a change to another group's settings repeats none of its work."""
    if group == "published":
        return config.published.model_dump(exclude_unset=True), config.taus
    return config.default.model_dump(exclude_unset=True) if group == "default" else None
