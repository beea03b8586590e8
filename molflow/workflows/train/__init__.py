"""Training a model on a user's file."""

from molflow.workflows.train.run import train, train_to_file

__all__ = ["train", "train_to_file"]
