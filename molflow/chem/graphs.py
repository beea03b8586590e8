"""Molecular graphs as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from molflow.arrays import Floats, Ints

# The columns of `Graphs.atoms`, each a code below its size. Stored models depend on this table.
ATOM_CODES = {
    "element": 119,
    "hydrogens": 5,
    "charge": 9,
    "smallest_ring": 10,
    "single_bonds": 7,
    "double_bonds": 4,
    "triple_bonds": 2,
    "aromatic_bonds": 4,
}
DESCRIPTOR_COUNT = 14


@dataclass(frozen=True)
class Graphs:
    """N molecules with A atoms and E directed bonds in all, indexed by molecule.

    Attributes:
        atoms: The codes of `ATOM_CODES`, `(A, 8)`.
        degrees: How many neighbours each atom has, `(A,)`.
        neighbours: For each atom in turn, where its neighbours lie relative to it, `(E,)`.
            Relative positions stay valid when molecules are picked out or joined.
        sizes: Atoms in each molecule, `(N,)`.
        descriptors: Counts and ratios for each whole molecule, of order one, `(N, DESCRIPTOR_COUNT)`.
    """

    atoms: Ints
    degrees: Ints
    neighbours: Ints
    sizes: Ints
    descriptors: Floats

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    @cached_property
    def atom_starts(self) -> Ints:
        """Where each molecule's atoms start, and where the last ends, `(N + 1,)`."""
        return _starts(self.sizes)

    @cached_property
    def bond_starts(self) -> Ints:
        """Where each atom's neighbours start, and where the last ends, `(A + 1,)`."""
        return _starts(self.degrees)

    def edge_index(self) -> Ints:
        """Source and target atom of each directed bond, sorted by target, `(2, E)`."""
        targets = np.repeat(np.arange(len(self.atoms)), self.degrees)
        return np.stack([targets + self.neighbours, targets])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: Any) -> Self:
        first, end = self.atom_starts[:-1][rows], self.atom_starts[1:][rows]
        atoms = _ranges(first, end)
        bonds = _ranges(self.bond_starts[first], self.bond_starts[end])
        return type(self)(
            self.atoms[atoms], self.degrees[atoms], self.neighbours[bonds], self.sizes[rows], self.descriptors[rows]
        )


def _starts(counts: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _ranges(first: Ints, end: Ints) -> Ints:
    """All of `range(first[i], end[i])`, one after another."""
    counts = end - first
    return np.repeat(first - _starts(counts)[:-1], counts) + np.arange(counts.sum())
