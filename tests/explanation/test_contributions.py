import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem.Crippen import MolLogP

from molflow.explanation.contributions import atom_contributions

# Neutral and fairly greasy, so that a group's effect is not lost among ions or a miscible molecule's ceiling.
SCAFFOLDS = [
    "c1ccc(*)cc1",
    "c1ccc2cc(*)ccc2c1",
    "c1ccccc1-c1ccc(*)cc1",
    "c1ccccc1Oc1ccc(*)cc1",
    "c1ccccc1C(=O)Nc1ccc(*)cc1",
    "CCCOC(=O)c1ccc(*)cc1",
    "CC(C)(C)c1ccc(*)cc1",
    "c1ccccc1CCC*",
    "c1ccc2ncc(*)cc2c1",
    "COc1ccc(cc1)CC*",
]


def colours(model, mol):
    return atom_contributions(mol, lambda mols: model.predict(mols).median())


def count_of(pattern):
    """A model that is a plain count, so that the right contributions are known."""
    query = Chem.MolFromSmarts(pattern)
    return lambda mols: np.array([len(sanitised(mol).GetSubstructMatches(query)) for mol in mols], dtype=float)


def sanitised(mol):
    return Chem.MolFromSmiles(Chem.MolToSmiles(mol))


@pytest.mark.parametrize(
    ("smiles", "pattern"), [("Clc1ccc(CCCl)cc1O", "Cl"), ("c1ccncc1CCN1CCOCC1", "[#7]"), ("CCN.Cl", "Cl")]
)
def test_the_credit_goes_to_the_atoms_that_a_model_counts(smiles, pattern):
    mol = Chem.MolFromSmiles(smiles)
    counted = np.isin(range(mol.GetNumAtoms()), mol.GetSubstructMatches(Chem.MolFromSmarts(pattern)))
    np.testing.assert_allclose(atom_contributions(mol, count_of(pattern)), counted, atol=1e-9)


def test_every_piece_of_every_example_drug_is_a_closed_shell_molecule(root):
    def log_p(mols):
        pieces = list(map(sanitised, mols))
        assert not any(atom.GetNumRadicalElectrons() for piece in pieces for atom in piece.GetAtoms())
        return np.array(list(map(MolLogP, pieces)))

    awkward = ["C[N+](C)(C)Cc1cccc[n+]1C", "C[C@H](N)[Si](C)(C)C", "[2H]C([2H])([2H])O", "[Na+].CC(=O)[O-]", "C"]
    for smiles in [*pd.read_csv(root / "data" / "example_drugs.csv")["smiles"], *awkward]:
        mol = Chem.MolFromSmiles(smiles)
        assert atom_contributions(mol, log_p).shape == (mol.GetNumAtoms(),)


@pytest.mark.parametrize(
    "smiles", ["Clc1ccc(Cl)cc1", "OCC(O)CO", "CC(C)(c1ccc(O)cc1)c1ccc(O)cc1", "OC(Cn1cncn1)(Cn1cncn1)c1ccncc1"]
)
def test_symmetric_atoms_are_equal_however_the_molecule_is_spelt(model, smiles):
    mol = Chem.MolFromSmiles(smiles)
    values = colours(model, mol)
    assert np.ptp(values) > 0.01
    assert pd.Series(values).groupby(list(Chem.CanonicalRankAtoms(mol, breakTies=False))).agg(np.ptp).max() < 0.002
    order = np.random.default_rng(0).permutation(len(values)).tolist()
    np.testing.assert_allclose(colours(model, Chem.RenumberAtoms(mol, order)), values[order], atol=0.002)


@pytest.mark.parametrize(
    ("group", "sign"), [("[OH:1]", 1), ("[Cl:1]", -1), ("[c:1]9[cH:1][cH:1][cH:1][cH:1][cH:1]9", -1)]
)
def test_an_added_hydroxyl_reads_as_more_soluble_and_chlorine_or_phenyl_as_less(model, group, sign):
    added = []
    for scaffold in SCAFFOLDS:
        mol = Chem.MolFromSmiles(scaffold.replace("*", group))
        added.append(colours(model, mol)[[atom.GetAtomMapNum() == 1 for atom in mol.GetAtoms()]].sum())
    # Not all: a hydroxyl can also strengthen the crystal, and measured pairs have such exceptions too.
    assert np.mean(sign * np.array(added) > 0) >= 0.8
    assert sign * np.median(added) > 0.2


def test_an_end_group_s_colour_is_the_change_that_predict_shows(model):
    with_chlorine, without = model.predict(["Clc1ccc(cc1)C(=O)NC", "c1ccc(cc1)C(=O)NC"]).median()
    (values,) = model.explain("Clc1ccc(cc1)C(=O)NC").contributions
    assert values[0] == pytest.approx(with_chlorine - without, abs=0.002)
