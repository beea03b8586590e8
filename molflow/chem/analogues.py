"""Unlabelled molecules near a training set, made by swapping substituents between its structures."""

import random
from collections.abc import Iterator, Sequence

from rdkit import Chem, rdBase

_CHAIN_BOND = Chem.MolFromSmarts("[!#1]-&!@[!#1]")
_ATOM_WITH_HYDROGEN = Chem.MolFromSmarts("[#6,#7,#8;!H0]")
_RING_SWAP = Chem.MolFromSmarts("[cH1,nX2&r6,CH2&R,OX2&R,SX2&R,NH1&R]")
_SWAPS = {6: (7, 8, 16), 7: (6,), 8: (6, 7, 16), 16: (6, 8)}
_MOST_ATOMS = 80


def analogues(smiles: Sequence[str], attempts: int, seed: int) -> Iterator[Chem.Mol]:
    """Valid molecules, each one or two edits from one of `smiles`. They may repeat."""
    rng = random.Random(seed)
    with rdBase.BlockLogs():
        mols = [Chem.MolFromSmiles(text) for text in smiles]
    for _ in range(attempts):
        mol = rng.choice(mols)
        for _ in range(rng.choice((1, 1, 2))):
            with rdBase.BlockLogs():
                edited = _swap_ring_atom(mol, rng) if rng.random() < 0.2 else _graft(mol, rng.choice(mols), rng)
                if edited is not None and not Chem.SanitizeMol(edited, catchErrors=True):
                    mol = edited
        if mol.GetNumAtoms() <= _MOST_ATOMS:
            yield mol


def _swap_ring_atom(mol: Chem.Mol, rng: random.Random) -> Chem.Mol | None:
    sites = mol.GetSubstructMatches(_RING_SWAP)
    if not sites:
        return None
    edited = Chem.Mol(mol)
    atom = edited.GetAtomWithIdx(*rng.choice(sites))
    options = _SWAPS[atom.GetAtomicNum()]
    atom.SetAtomicNum(options[0] if atom.GetIsAromatic() else rng.choice(options))
    return edited


def _graft(host: Chem.Mol, donor: Chem.Mol, rng: random.Random) -> Chem.Mol | None:
    """The host with a piece of the donor in place of one of its branches or hydrogens."""
    cuts, host_cuts = donor.GetSubstructMatches(_CHAIN_BOND), host.GetSubstructMatches(_CHAIN_BOND)
    sites = host.GetSubstructMatches(_ATOM_WITH_HYDROGEN)
    if not cuts or not (sites or host_cuts):
        return None
    shift = host.GetNumAtoms()
    both = Chem.RWMol(Chem.CombineMols(host, donor))
    piece, stump = (shift + atom for atom in rng.sample(rng.choice(cuts), 2))
    both.RemoveBond(piece, stump)
    if host_cuts and (not sites or rng.random() < 0.7):
        site, branch = rng.sample(rng.choice(host_cuts), 2)
        both.RemoveBond(site, branch)
    else:
        (site,), branch = rng.choice(sites), -1
    if {both.GetAtomWithIdx(atom).GetAtomicNum() for atom in (site, piece)}.isdisjoint((6, 15, 16)):
        return None  # peroxides, haloamines and the like
    both.AddBond(site, piece, Chem.BondType.SINGLE)
    # Keep the host's counter-ions; drop the branch that was cut off and the rest of the donor.
    dropped = [atom for part in Chem.GetMolFrags(both) if branch in part or min(part) >= shift for atom in part]
    for atom in sorted(dropped, reverse=True):
        both.RemoveAtom(atom)
    return both.GetMol()
