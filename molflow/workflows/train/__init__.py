"""Training a model on a user's file."""

from molflow.workflows.train.run import Job, train

__all__ = ["Job", "train"]
