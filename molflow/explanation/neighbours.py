"""The measured training molecules that are most like a given one."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import rdFingerprintGenerator

from molflow import datasets
from molflow.console import track
from molflow.labels import Labels
from molflow.measurements import read_labels
from molflow.tables import as_chunk

if TYPE_CHECKING:
    from molflow.model import Model

_SHOWN = 3
# With counts, so that a long chain is not the twin of a short one.
_fingerprint = rdFingerprintGenerator.GetMorganGenerator(radius=2).GetSparseCountFingerprint


@dataclass(frozen=True)
class Neighbour:
    """`similarity` is Tanimoto's, and `relation` is as in `Labels`."""

    smiles: str
    similarity: float
    value: float
    relation: int


@dataclass(frozen=True, eq=False)
class Library:
    """Measured molecules, ready to be searched.

    Attributes:
        about: Where they come from, or why there are none, as a sentence.
    """

    smiles: list[str]
    labels: Labels
    fingerprints: list[DataStructs.ULongSparseIntVect]
    about: str

    def nearest(self, mol: Chem.Mol) -> list[Neighbour]:
        similarities = np.array(DataStructs.BulkTanimotoSimilarity(_fingerprint(mol), self.fingerprints))
        values, relations = self.labels.values, self.labels.relations
        return [
            Neighbour(self.smiles[row], similarities.item(row), values.item(row), relations.item(row))
            for row in np.argsort(-similarities, kind="stable")[:_SHOWN]
        ]


def library_of(model: "Model") -> Library:
    """The structures that the model keeps, or else those of the public file that it was trained on."""
    if model.training_structures is not None:
        return _kept(model)
    name, _, file = model.manifest.provenance.data[0].name.partition("/")
    if not file or name not in datasets.registry():
        return _none("This model holds no training structures, so none can be shown.")
    if not datasets.is_cached(name):
        return _none(f"This model holds no training structures. To see the nearest, run: molflow data get {name}")
    return _public(model, name, file)


@lru_cache(maxsize=1)
def _kept(model: "Model") -> Library:
    assert model.training_structures is not None
    return _index(*model.training_structures, "The measured molecules are the model's own training data.")


@lru_cache(maxsize=1)
def _public(model: "Model", name: str, file: str) -> Library:
    dataset = datasets.describe(name)
    chunk = as_chunk(datasets.path(name, file), smiles_column=dataset.structure)
    labels = read_labels(chunk, str(dataset.target), target=model.target).labels
    return _index(chunk.structures or [], labels, f"The measured molecules are from {dataset.credit} ({name}).")


def _index(smiles: list[str], labels: Labels, about: str) -> Library:
    with rdBase.BlockLogs():
        mols = ((row, Chem.MolFromSmiles(smiles[row])) for row in track(np.flatnonzero(labels.known), "indexing"))
        fingerprints = {row: _fingerprint(mol) for row, mol in mols if mol is not None}
    rows = np.array(list(fingerprints), dtype=int)
    return Library([smiles[row] for row in rows], labels[rows], list(fingerprints.values()), about)


def _none(reason: str) -> Library:
    return _index([], Labels.exact([]), reason)
