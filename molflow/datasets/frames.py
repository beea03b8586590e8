"""A labelled set, public or synthetic, as a table that holds nothing but its inputs and its target."""

import re

import pandas as pd

from molflow.datasets.cache import path
from molflow.datasets.sources import describe
from molflow.datasets.synthetic import SYNTHETIC
from molflow.errors import MolflowError


def load(name: str) -> pd.DataFrame:
    """The rows of all the set's files. The target is the last column."""
    if name in SYNTHETIC:
        x, y = SYNTHETIC[name].sample()
        return pd.DataFrame({"x": x, "y": y})
    dataset = describe(name)
    if dataset.target is None:
        raise MolflowError(f"the data set {name} has no labels")
    header = list(dataset.header) if dataset.header else None
    parts = [pd.read_csv(path(name, file.name), sep=dataset.separator, names=header) for file in dataset.files]
    frame = pd.concat(parts, ignore_index=True).rename(columns=str.strip)
    if dataset.target not in frame:
        raise MolflowError(f"{path(name)} has no column {dataset.target!r}: it is not the published file")
    pattern = dataset.structure or dataset.features
    inputs = [column for column in frame.columns if re.fullmatch(pattern, column) and column != dataset.target]
    return frame[[*inputs, dataset.target]]
