"""From RDKit molecules to `Graphs`.

A Python loop over atoms and bonds costs several times more than parsing. So RDKit is asked three things about each
molecule (atom invariants, bond matrix, rings), and numpy does the rest for the whole chunk at once.
Stereo marks, isotopes and atom maps are never read.
"""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import GetConnectivityInvariants

from molflow.arrays import Floats, Ints
from molflow.chem.graphs import ATOM_CODES, Graphs

_BOND_ORDERS = (1.0, 2.0, 3.0, 1.5)
_NEUTRAL = ATOM_CODES["charge"] // 2
_LARGEST_CODES = np.array(list(ATOM_CODES.values())) - 1
_MASSES = np.array([Chem.GetPeriodicTable().GetAtomicWeight(z) for z in range(ATOM_CODES["element"])])

# RDKit's invariant hashes an atom's element, hydrogens and charge, among other things, so each kind is read only once.
_atom_kinds: dict[int, bytes] = {}


def encode(mols: Sequence[Chem.Mol]) -> Graphs:
    """The graphs of sanitised molecules that have at least one atom each."""
    kinds, cells, orders, sizes = [], [], [], []
    ring_atoms: list[int] = []
    ring_sizes: list[int] = []
    start = 0
    for mol in mols:
        kind = _kinds(mol)
        if 1 in kind[::3]:
            mol = fold_hydrogens(mol)
            kind = _kinds(mol)
        # Without `force`, RDKit may answer from a cache that outlives edits to the molecule.
        matrix = Chem.GetAdjacencyMatrix(mol, useBO=True, force=True)
        matrix = np.maximum(matrix, matrix.T).ravel()  # a dative bond is listed one way only
        bonded = (matrix > 0).nonzero()[0]
        for ring in mol.GetRingInfo().AtomRings():
            ring_atoms += [start + atom for atom in ring]
            ring_sizes += [len(ring)] * len(ring)
        kinds.append(kind)
        cells.append(bonded)
        orders.append(matrix[bonded])
        sizes.append(len(kind) // 3)
        start += sizes[-1]

    size = np.array(sizes, dtype=np.int64)
    bond_molecule = np.repeat(np.arange(len(size)), [len(bonded) for bonded in cells])
    row, column = np.divmod(np.concatenate([np.empty(0, np.int64), *cells]), size[bond_molecule])
    bond_atom = (np.cumsum(size) - size)[bond_molecule] + row
    order = np.minimum(np.concatenate([np.empty(0), *orders]), 3.0)

    element, hydrogens, charge = np.frombuffer(b"".join(kinds), dtype=np.int8).reshape(-1, 3).T.astype(np.int64)
    smallest_ring = np.full(start, start + 1)
    np.minimum.at(smallest_ring, np.array(ring_atoms, dtype=np.int64), ring_sizes)
    smallest_ring[smallest_ring > start] = 0
    bonds = [np.bincount(bond_atom[order == value], minlength=start) for value in _BOND_ORDERS]
    codes = np.stack([element, hydrogens, charge + _NEUTRAL, smallest_ring, *bonds], axis=1)
    atoms = codes.clip(0, _LARGEST_CODES).astype(np.uint8)
    degrees = np.bincount(bond_atom, minlength=start).astype(np.int16)
    return Graphs(atoms, degrees, (column - row).astype(np.int16), size, _describe(atoms, degrees, size))


def fold_hydrogens(mol: Chem.Mol) -> Chem.Mol:
    """The molecule without hydrogens as atoms of their own, unless it has no other atoms."""
    return Chem.RemoveAllHs(mol) if mol.GetNumHeavyAtoms() else mol


def _kinds(mol: Chem.Mol) -> bytes:
    """Element, hydrogens and charge of each atom, a byte each."""
    invariants = GetConnectivityInvariants(mol, includeRingMembership=False)
    try:
        return b"".join([_atom_kinds[invariant] for invariant in invariants])
    except KeyError:
        for invariant, atom in zip(invariants, mol.GetAtoms(), strict=True):
            kind = [atom.GetAtomicNum(), atom.GetTotalNumHs(includeNeighbors=True), atom.GetFormalCharge()]
            _atom_kinds[invariant] = np.clip(kind, -128, 127).astype(np.int8).tobytes()
        return _kinds(mol)


def _describe(atoms: Ints, degrees: Ints, sizes: Ints) -> Floats:
    """Size, composition and shape of each molecule, `(N, DESCRIPTOR_COUNT)`."""
    element, hydrogens, charge, ring, single, _, _, aromatic = atoms.T
    molecule = np.repeat(np.arange(len(sizes)), sizes)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(molecule, values, minlength=len(sizes))

    carbon, polar = element == 6, (element == 7) | (element == 8)
    halogen = np.isin(element, (9, 17, 35, 53))
    counts = [
        total(polar & (hydrogens > 0)),  # hydrogen-bond donors
        total(polar),
        total(halogen),
        total(ring > 0) / 3,
        total((ring == 0) & (degrees == 2) & (single == 2)),  # flexible links
        total(charge != _NEUTRAL),
        total(degrees == 0),  # lone ions and water
        total(~(carbon | polar | halogen | np.isin(element, (15, 16)))),  # unusual elements
    ]
    shares = [total(carbon), total(aromatic > 0), total(carbon & (single + hydrogens == 4)), total(polar)]
    mass = total(_MASSES[element] + hydrogens * _MASSES[1])
    columns = [np.log(sizes / 16), np.log((mass + 1) / 250), *np.log1p(counts), *(2 * np.array(shares) / sizes)]
    return np.stack(columns, axis=1).astype(np.float32)
