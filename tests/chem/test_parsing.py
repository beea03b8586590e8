import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from molflow.chem import parsing
from molflow.chem.parsing import read_structure
from molflow.chem.standardize import structure_key

PARACETAMOL = "CC(=O)Nc1ccc(O)cc1"
IBUPROFEN = "CC(C)Cc1ccc(cc1)C(C)C(=O)O"
CAFFEINE = "Cn1cnc2c1c(=O)n(C)c(=O)n2C"


def key(item, **options):
    return structure_key(read_structure(item, **options).mol)


def molblock(smiles, **options):
    return Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles(smiles)), **options)


@pytest.mark.parametrize(
    "item",
    [
        f" {PARACETAMOL}\n",
        "OC1=CC=C(NC(C)=O)C=C1",
        "[H]Oc1ccc(N([H])C(C)=O)cc1",
        "[CH3:1][C:2](=O)Nc1ccc(O)cc1",
        f"{PARACETAMOL} |$;;;;;;;;;;$|",
        "InChI=1S/C8H9NO2/c1-6(10)9-7-2-4-8(11)5-3-7/h2-5,11H,1H3,(H,9,10)",
        molblock(PARACETAMOL),
        molblock(PARACETAMOL).strip(),
        "µ name" + molblock(PARACETAMOL, forceV3000=True),
        Chem.AddHs(Chem.MolFromSmiles(PARACETAMOL)),
        Chem.MolFromSmiles(PARACETAMOL, sanitize=False),
    ],
    ids=range(11),
)
def test_every_spelling_is_the_same_molecule(item):
    structure = read_structure(item)
    assert (structure.status, structure.note, structure.mol.GetNumAtoms()) == ("ok", "", 11)
    assert structure_key(structure.mol) == key(structure.smiles) == PARACETAMOL


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C[S+]([O-])c1ccccc1", "CS(=O)c1ccccc1"),
        ("c1ccccc1CCCN(=O)=O", "c1ccccc1CCC[N+](=O)[O-]"),
        ("C[C@H](N)/C=C/F", "CC(N)C=CF"),
        ("[2H]C([2H])([2H])[13CH2]O", "CCO"),
    ],
)
def test_conventions_do_not_change_the_key(one, other):
    assert key(one) == key(other)


def test_the_callers_molecule_is_left_alone():
    mol = Chem.MolFromSmiles("C[S+]([O-])CC(=O)[O-].[Na+]")
    before = Chem.MolToSmiles(mol)
    read_structure(mol, parent=True)
    assert Chem.MolToSmiles(mol) == before


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (None, "no structure"),
        (float("nan"), "no structure"),
        (" ", "no structure"),
        (Chem.MolToMolBlock(Chem.Mol()), "no structure"),
        ("NSC 1001", "space"),
        ("CC O", "space"),
        ("CCO\nCC", "line break"),
        ("NO DATA", "placeholder"),
        ("#N/A", "spreadsheet error"),
        ("caffeine", "a name"),
        ("50-78-2", "CAS number"),
        ("BSYNRYMUTXBXSQ-UHFFFAOYSA-N", "InChIKey"),
        ("CCé", "'é'"),
        ("CC\u200bO", r"'\u200b'"),
        ("CCO\0", r"'\x00'"),
        ("CCO,", "','"),
        ("CCO |a:1| x", "extension"),
        ("CC>>CO", "reaction"),
        ("C[Xx]", "[Xx] is not a valid atom"),
        ("C[NH", "square bracket"),
        ("CC(C", "parenthesis"),
        ("c1ccc2ccccc2c", "ring 1 is not closed"),
        ("CN(C)(C)C", "atom 2 (N) has too many bonds"),
        ("c1ccnc1", "[nH]"),
        ("CCc", "atom 3 (C) is written as aromatic"),
        ("InChI=1S/C8H9NO2/c1-6(10)9-7-2-4-8(11)5-3-7/h2-5", "InChI"),
        (molblock("CCO")[:200], "cut off"),
        (molblock("CCO").replace("M  END", "A    1\nBoc\nM  END"), "text label"),
        (Chem.MolFromSmarts("[C,N]C"), "search query"),
        ("C" * 1001, "limit is 1,000"),
        ("C1CC1" * 101, "more rings"),
        ("C(" * 16_000 + "C" + ")" * 16_000, "limit is 1,000"),
        ("C(" * 400_000, "limit"),
        ("C" * 2_000_000, "limit"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and value.isprintable() else "",
)
def test_each_error_says_why_and_rdkit_says_nothing(item, reason, capfd):
    structure = read_structure(item)
    assert (structure.mol, structure.smiles, structure.status) == (None, "", "error")
    assert reason in structure.note
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("CC(=O)[O-].[Na+]", "salt"),
        ("CC(=O)O[Na]", "metal"),
        ("CC(=O)[O-]", "ion of charge -1"),
        ("[NH3+]CC(=O)[O-]", "zwitterion"),
        (f"{CAFFEINE}.O", "2 parts"),
        ("CC[Sn](CC)(CC)CC", "(Sn)"),
        ("[NH3]->[Pt](<-[NH3])(Cl)Cl", "(Pt)"),
        ("O=C=O", "inorganic"),
        ("OS(=O)(=O)OOS(=O)(=O)O", "inorganic"),
        ("ClP1(Cl)=NP(Cl)(Cl)=NP(Cl)(Cl)=N1", "inorganic"),
        ("[H][H]", "inorganic"),
        ("C[CH2]", "radical"),
        ("CCCCCCCCCC[C@H]O", "radical"),
        ("*c1ccccc1", "wildcard"),
        ("*CCO* |Sg:n:1,2,3::ht|", "polymer"),
        ("OCCO |Sg:n:1,2,3::ht|", "polymer"),
        ("C" * 71, "very large"),
        ("[13CH3]CO", "isotope"),
    ],
)
def test_unusual_molecules_are_flagged_and_left_as_drawn(smiles, reason):
    structure = read_structure(smiles)
    assert (structure.status, structure.smiles) == ("warning", smiles)
    assert reason in structure.note


@pytest.mark.parametrize("smiles", ["C", "NC(N)=O", "ClC(Cl)(Cl)Cl", "C[N+](=O)[O-]", "CN=[N+]=[N-]", "CB(O)O"])
def test_ordinary_molecules_are_not(smiles):
    assert read_structure(smiles).status == "ok"


@pytest.mark.parametrize(
    ("drawn", "parent"),
    [
        (f"{IBUPROFEN[:-1]}[O-].[Na+]", IBUPROFEN),
        (f"{IBUPROFEN}[Na]", IBUPROFEN),
        (f"{IBUPROFEN[:-1]}[O-]", IBUPROFEN),
        (f"{IBUPROFEN[:-1]}[O-].{IBUPROFEN[:-1]}[O-].[Ca+2].O", IBUPROFEN),
        (f"{IBUPROFEN}.NCCCC[C@H](N)C(=O)O", IBUPROFEN),
        (f"{CAFFEINE}.OC(=O)CC(O)(CC(O)=O)C(O)=O", CAFFEINE),
        ("NCC=C.Cc1ccc(cc1)S(=O)(=O)O", "NCC=C"),
        ("C[NH3+].[Cl-]", "CN"),
        ("[O-]C(=O)c1ccccc1.[Na+]", "OC(=O)c1ccccc1"),
        ("C[N+](C)(C)C.[Br-]", "C[N+](C)(C)C"),
        (f"{CAFFEINE}.{PARACETAMOL}.O", f"{CAFFEINE}.{PARACETAMOL}"),
        ("[Na+].[Cl-]", "[Na+].[Cl-]"),
        ("[Na+].[BH4-]", "[Na+].[BH4-]"),
        ("[Fe+2].c1cc[cH-]c1.c1cc[cH-]c1", "[Fe+2].c1cc[cH-]c1.c1cc[cH-]c1"),
    ],
)
def test_the_parent_is_the_drug_and_not_the_largest_part(drawn, parent):
    structure = read_structure(drawn, parent=True)
    assert key(structure.smiles) == structure_key(structure.mol) == key(parent)
    assert structure.status == "warning"


tokens = [*"CCCCNOSPFI()=#-.*/ ", "Cl", "Br", "c1ccccc1", "c1cc[nH]c1", "C1CC1", "(C)", "[C@H]", "[C@@]", "[O-]", "[H]"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(tokens), max_size=8).map("".join), st.sampled_from(["", "CCCCCCCCCCCC"]), st.booleans())
def test_the_shortcut_agrees_with_the_full_route(text, chain, parent):
    structure = read_structure(text := chain + text, parent=parent)
    assert (structure.mol is None) == (structure.status == "error")
    assert bool(structure.note) == (structure.status != "ok")
    if parsing._read_plain(text):
        full = parsing._read_any(text, parent)
        assert structure[1:] == full[1:]
        assert Chem.MolToSmiles(structure.mol) == Chem.MolToSmiles(full.mol)
