"""A hash for each row that its copies share. A model keeps these, and so can tell what it trained on."""

import hashlib
from collections.abc import Iterable

import numpy as np

from molflow.arrays import Ints
from molflow.featurized import Featurized


def row_keys(featurized: Featurized) -> Ints:
    """One for each usable row."""
    if featurized.smiles is None:
        return _hashes((row + 0.0).tobytes() for row in featurized.inputs)  # adding 0 turns -0 into 0
    return structure_keys(smiles for smiles in featurized.smiles if smiles)


def structure_keys(smiles: Iterable[str]) -> Ints:
    """Equal for structures that differ only in spelling, stereo marks or isotopes. Every one must be valid."""
    from molflow.chem.parsing import read_structure
    from molflow.chem.standardize import structure_key

    return _hashes(structure_key(read_structure(text).mol).encode() for text in smiles)


def _hashes(items: Iterable[bytes]) -> Ints:
    return np.frombuffer(b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items), dtype="<u8").copy()
