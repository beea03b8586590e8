"""What each atom adds to a prediction, found by asking the model about matched pairs of real molecules.

Gradients would be quicker, but their signs depend on how a network happens to spread a value over its atoms.
A matched pair means the same for every model, and a chemist can check it with `predict`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rdkit import Chem, rdBase

from molflow.arrays import Floats

MOST_ATOMS = 150  # the work grows with the square of the size
Atoms = frozenset[int]

# Single bonds outside rings, but not those within a functional group: carbonyl to heteroatom, or two heteroatoms.
_BETWEEN_GROUPS = Chem.MolFromSmarts("[#6]-&!@[!#1]")
_WITHIN_GROUPS = Chem.MolFromSmarts("[C;!R;$(*=[O,S,N])]-[#7,#8,#16;!R]")
_RING_HETEROATOM = Chem.MolFromSmarts("[$([nX2;r6]),$([NX3,NX2,OX2,SX2;R]);+0]")
_WATER = Chem.MolFromSmiles("O")


@dataclass(frozen=True)
class _Pair:
    """Two molecules, and each atom's share, `(A,)`, of the difference between their predictions."""

    present: Chem.Mol
    absent: Chem.Mol
    shares: Floats


def atom_contributions(mol: Chem.Mol, predict: Callable[[Sequence[Chem.Mol]], Floats]) -> Floats:
    """One value for each atom, in the unit of `predict`.

    The molecule is cut into groups: ring systems, functional groups and chain atoms. A group's atoms share the change
    that comes of attaching it to the largest piece beside it. Within that share, a ring heteroatom takes the change
    from carbon.
    """
    with rdBase.BlockLogs():
        pairs = list(_pairs(mol))
    values = predict([pair.present for pair in pairs] + [pair.absent for pair in pairs])
    changes = np.nan_to_num(values[: len(pairs)] - values[len(pairs) :])
    return changes @ np.array([pair.shares for pair in pairs])


def _pairs(mol: Chem.Mol) -> Iterator[_Pair]:
    size = mol.GetNumAtoms()
    everything = frozenset(range(size))
    bonds = {frozenset((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())) for bond in mol.GetBonds()}
    cuts = _matches(mol, _BETWEEN_GROUPS) - _matches(mol, _WITHIN_GROUPS)
    heteroatoms = {atom for (atom,) in _matches(mol, _RING_HETEROATOM)}
    components = _pieces(everything, bonds)

    for group in _pieces(everything, bonds - cuts):
        component = next(component for component in components if group <= component)
        beside = _pieces(component - group, bonds) or [frozenset()]
        largest = [piece for piece in beside if len(piece) == max(map(len, beside))]
        evenly = np.isin(range(size), list(group)) / len(group)
        for piece in largest:
            rest = piece | (everything - component)  # counter-ions stay in both molecules
            present = _capped(mol, rest | group)
            yield _Pair(present, _capped(mol, rest) if rest else _WATER, evenly / len(largest))
            for atom in group & heteroatoms:
                moved = (np.arange(size) == atom) - evenly
                yield _Pair(present, _capped(_as_carbon(mol, atom), rest | group), moved / len(largest))


def _matches(mol: Chem.Mol, pattern: Chem.Mol) -> set[Atoms]:
    return set(map(frozenset, mol.GetSubstructMatches(pattern)))


def _pieces(atoms: Atoms, bonds: set[Atoms]) -> list[Atoms]:
    """The connected sets among `atoms`."""
    piece_of = {atom: frozenset([atom]) for atom in atoms}
    for first, second in (bond for bond in bonds if bond <= atoms):
        joined = piece_of[first] | piece_of[second]
        piece_of |= dict.fromkeys(joined, joined)
    return list(dict.fromkeys(piece_of.values()))


def _capped(mol: Chem.Mol, kept: Atoms) -> Chem.Mol:
    """The part of a molecule, with a hydrogen in place of each bond that left it."""
    part = Chem.RWMol(mol)
    part.BeginBatchEdit()
    for index in set(range(mol.GetNumAtoms())) - kept:
        for neighbour in part.GetAtomWithIdx(index).GetNeighbors():
            if neighbour.GetIdx() in kept:
                neighbour.SetNumExplicitHs(neighbour.GetNumExplicitHs() + 1)
        part.RemoveAtom(index)
    part.CommitBatchEdit()
    Chem.RemoveStereochemistry(part)
    return part.GetMol()


def _as_carbon(mol: Chem.Mol, index: int) -> Chem.Mol:
    edited = Chem.Mol(mol)
    edited.GetAtomWithIdx(index).SetAtomicNum(6)
    edited.GetAtomWithIdx(index).SetNoImplicit(False)
    return edited
