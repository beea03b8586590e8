import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from molflow.chem.analogues import analogues
from molflow.chem.encoding import encode
from molflow.chem.graphs import ATOM_CODES, Graphs

AWKWARD = [
    "C",
    "[H][H]",
    "[H+].[Cl-]",
    "[Na+].[Cl-]",
    "[2H]C([2H])([2H])C(=O)Nc1ccc(O)cc1",
    "[NH3]->[Pt](<-[NH3])(Cl)Cl",
    "C1CC1",
    "C12C3C4C1C5C2C3C45",
    "C1CCCCCCCCCCC1",
    "*c1ccccc1",
    "N#Cc1ccc2[nH]ccc2c1[N+](=O)[O-]",
    "[Ce+4].FS(F)(F)(F)(F)F",
]


def reference(mol):
    """Atom codes and bonds, by the obvious slow loop."""
    mol = Chem.RemoveAllHs(mol) if mol.GetNumHeavyAtoms() else mol
    atoms = []
    for atom in mol.GetAtoms():
        orders = [min(bond.GetBondTypeAsDouble(), 3) for bond in atom.GetBonds()]
        ring = next((size for size in range(3, mol.GetNumAtoms() + 1) if atom.IsInRingSize(size)), 0)
        kind = [atom.GetAtomicNum(), atom.GetTotalNumHs(includeNeighbors=True), atom.GetFormalCharge() + 4, ring]
        codes = kind + [orders.count(order) for order in (1, 2, 3, 1.5)]
        atoms.append([min(max(code, 0), size - 1) for code, size in zip(codes, ATOM_CODES.values(), strict=True)])
    bonds = {(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in mol.GetBonds()}
    return atoms, bonds | {(b, a) for a, b in bonds}


def assert_matches_reference(mols):
    graphs = encode(mols)
    for row, mol in enumerate(mols):
        graph = graphs[row : row + 1]
        assert (graph.atoms.tolist(), set(map(tuple, graph.edge_index().T.tolist()))) == reference(mol), (
            Chem.MolToSmiles(mol)
        )


def test_the_fast_route_matches_the_slow_one():
    assert_matches_reference([Chem.MolFromSmiles(text) for text in AWKWARD])


def test_the_fast_route_matches_the_slow_one_on_the_approved_drugs(public_data):
    import pandas as pd

    smiles = pd.read_parquet(public_data / "approved_drugs/chembl_approved_drugs.parquet").smiles[::4]
    assert_matches_reference([mol for text in smiles if (mol := Chem.MolFromSmiles(text))])


def test_no_two_kinds_of_atom_share_an_invariant():
    kinds = list(itertools.product(range(2, 100), range(5), range(-3, 5)))
    mols = []
    for element, hydrogens, charge in kinds:
        atom = Chem.Atom(element)
        atom.SetNumExplicitHs(hydrogens)
        atom.SetFormalCharge(charge)
        atom.SetNoImplicit(True)
        mol = Chem.RWMol()
        mol.AddAtom(atom)
        mol.UpdatePropertyCache(strict=False)
        Chem.FastFindRings(mol)
        mols.append(mol)
    assert encode(mols).atoms[:, :3].tolist() == [[element, count, charge + 4] for element, count, charge in kinds]


@given(st.lists(st.integers(0, len(AWKWARD) - 1), max_size=8))
def test_picking_molecules_gives_the_same_as_encoding_them(rows):
    mols = [Chem.MolFromSmiles(text) for text in AWKWARD]
    picked, direct = encode(mols)[np.array(rows, dtype=int)], encode([mols[row] for row in rows])
    for name in Graphs.__dataclass_fields__:
        np.testing.assert_array_equal(getattr(picked, name), getattr(direct, name))


def test_descriptors_count_what_they_say():
    size, mass, donors, polar, halogens, *_ = encode([Chem.MolFromSmiles("OC(=O)c1ccc(Cl)cc1")]).descriptors[0]
    assert (16 * np.exp(size), 250 * np.exp(mass) - 1) == pytest.approx((10, 156.57), abs=0.01)
    assert np.expm1([donors, polar, halogens]) == pytest.approx([1, 2, 1])


def test_analogues_are_valid_new_and_seeded():
    parents = ["CC(=O)Oc1ccccc1C(=O)O", "CCN(CC)CCc1ccncc1", "ClC1CCOCC1"]
    first, again = ([Chem.MolToSmiles(mol) for mol in analogues(parents, 60, seed=1)] for _ in range(2))
    assert first == again
    assert len(set(first) - set(parents)) > 30
    assert all(Chem.MolFromSmiles(text) and "." not in text for text in first)
