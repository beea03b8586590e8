"""Comparing interval methods on the same random splits."""

from molflow.workflows.benchmark.running import run_benchmark, run_config

__all__ = ["run_benchmark", "run_config"]
