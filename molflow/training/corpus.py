"""Unlabelled molecules, through which one model can teach another."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rdkit import Chem

from molflow import store
from molflow.arrays import Floats
from molflow.chem.analogues import analogues
from molflow.chem.descriptors import describe
from molflow.chem.featurizer import GraphFeaturizer
from molflow.chem.graphs import Graphs
from molflow.chem.parsing import read_structure
from molflow.chem.splits import skeleton
from molflow.chem.standardize import structure_key
from molflow.config.recipe import Teaching
from molflow.console import track
from molflow.training.checkpoints import Checkpoints

_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Corpus:
    """The labelled molecules, in their order, and then unlabelled ones: M in all. It is the same for every seed.

    Attributes:
        descriptors: RDKit's, squashed and standardised, `(M, D)`; NaN where one is undefined.
    """

    graphs: Graphs
    descriptors: Floats

    @classmethod
    def build(
        cls,
        labelled: Sequence[str],
        libraries: Sequence[Sequence[str]],
        excluded: Collection[str],
        settings: Teaching,
        checkpoints: Checkpoints,
    ) -> Self:
        """`excluded` holds the skeletons that must stay out."""
        rng = random.Random(0)
        picked = [text for rows in libraries for text in rng.sample(rows, min(settings.library_rows, len(rows)))]

        def compute() -> store.Arrays:
            smiles = [*labelled, *_unlabelled(labelled, picked, excluded, settings.analogues)]
            starts = track(range(0, len(smiles), _ROWS_AT_ONCE), "descriptors")
            descriptors = np.concatenate([describe(smiles[start : start + _ROWS_AT_ONCE]) for start in starts])
            return {"smiles": store.pack_lines(smiles), "descriptors": descriptors}

        arrays = checkpoints.arrays("corpus", compute, labelled, picked, sorted(excluded), settings.analogues)
        graphs = GraphFeaturizer()(store.unpack_lines(arrays["smiles"])).inputs
        return cls(graphs, _standardise(arrays["descriptors"]))


def _unlabelled(labelled: Sequence[str], picked: Sequence[str], excluded: Collection[str], count: int) -> list[str]:
    found = dict.fromkeys([*picked, *map(Chem.MolToSmiles, track(analogues(labelled, count, 0), "analogues", count))])
    mols = (read_structure(text).mol for text in found)
    kept = {structure_key(mol): None for mol in mols if mol and not (excluded and skeleton(mol) in excluded)}
    known = {structure_key(read_structure(text).mol) for text in labelled}
    return [text for text in kept if text not in known and read_structure(text).mol]


def _standardise(descriptors: Floats) -> Floats:
    squashed = np.ma.masked_invalid(np.arcsinh(descriptors))
    # The constant keeps the count of a very rare group from outweighing everything else.
    standard = (squashed - squashed.mean(0)) / (squashed.std(0) + 0.1)
    return standard.clip(-6, 6).filled(np.nan).astype(np.float32)
