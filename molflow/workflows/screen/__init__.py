"""Scoring a library of any size into a folder of Parquet parts, so that the work can be split, killed and resumed."""

from molflow.workflows.screen.run import Shard, screen

__all__ = ["Shard", "screen"]
