"""The few changes that molflow makes to a structure. A function that has nothing to change returns its argument."""

from functools import cache, reduce

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

from molflow.chem.flags import METAL, is_organic

_SEPARATED_OXIDE = Chem.MolFromSmarts("[S+,P+,Se+]-[O-;X1]")
_COVALENT_SALT = Chem.MolFromSmarts("[Li,Na,K,Rb,Cs,Mg,Ca,Sr,Ba]-[#7,#8,#16,F,Cl,Br,I]")
_CHARGED = Chem.MolFromSmarts("[!+0]")
_IMIDIC_ACID = Chem.MolFromSmarts("[OH,SH]-C=[N+0]")

# What `--parent` removes, in its neutral form. The organic ones are kept if nothing else would be left.
_INORGANIC_PARTNERS = """
    [Li+] [Na+] [K+] [Rb+] [Cs+] [Mg+2] [Ca+2] [Sr+2] [Ba+2] [Zn+2] [Al+3] [Li] [Na] [K] [Mg] [Ca] [H+]
    O N F Cl Br I OS(=O)(=O)O OS(=O)O NS(=O)(=O)O OP(=O)(O)O O[N+](=O)[O-] OC(=O)O OCl(=O)(=O)=O
    F[B-](F)(F)F F[P-](F)(F)(F)(F)F
"""
_ORGANIC_PARTNERS = """
    OC=O CC(=O)O CCC(=O)O OC(=O)C(F)(F)F OCC(=O)O CC(O)C(=O)O CCCCCCCCCCCCCCCC(=O)O CCCCCCCCCCCCCCCCCC(=O)O
    OC(=O)C(=O)O OC(=O)CC(=O)O OC(=O)CCC(=O)O OC(=O)CCCCC(=O)O OC(=O)C=CC(=O)O OC(=O)CC(O)C(=O)O
    OC(=O)C(O)C(O)C(=O)O OC(=O)CC(O)(CC(=O)O)C(=O)O OCC(O)C(O)C(O)C(O)C(=O)O OC(=O)C(O)C(O)C(O)C(O)C(=O)O
    OCC(O)C(OC1OC(CO)C(O)C(O)C1O)C(O)C(O)C(=O)O OC(=O)c1ccccc1 OC(=O)c1ccccc1O OC(=O)C(O)c1ccccc1
    OC(=O)CNC(=O)c1ccccc1 OC(=O)c1ccc2ccccc2c1O OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O
    CS(=O)(=O)O CCS(=O)(=O)O OCCS(=O)(=O)O OS(=O)(=O)CCS(=O)(=O)O OS(=O)(=O)C(F)(F)F COS(=O)(=O)O
    CCCCCCCCCCCCOS(=O)(=O)O OS(=O)(=O)c1ccccc1 Cc1ccc(cc1)S(=O)(=O)O OS(=O)(=O)c1ccc2ccccc2c1
    OS(=O)(=O)c1cccc2c1cccc2S(=O)(=O)O CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2
    NCCCCC(N)C(=O)O NC(=N)NCCCC(N)C(=O)O NC(N)=NCCCC(N)C(=O)O NC(CC(=O)O)C(=O)O NC(CCC(=O)O)C(=O)O
    CNCC(O)C(O)C(O)C(O)CO NC(CO)(CO)CO C[N+](C)(C)CCO NCCO OCCNCCO OCCN(CCO)CCO NCCN CCNCC CCN(CC)CC CC(C)(C)N
    C1CCC(CC1)NC1CCCCC1 c1ccc(cc1)CNCCNCc1ccccc1
    CO CCO CCCO CC(C)O CC(O)CO CC(C)=O CC#N CS(C)=O CN(C)C=O CCOC(C)=O CCOCC C1CCOC1 C1COCCO1 ClCCl ClC(Cl)Cl
    Cc1ccccc1 c1ccccc1 CCCCCC
"""


def structure_key(mol: Chem.Mol) -> str:
    """A canonical SMILES without stereo marks, isotopes and atom maps: equal for molecules that score the same."""
    bare = Chem.RemoveAllHs(mol) if 0 < mol.GetNumHeavyAtoms() < mol.GetNumAtoms() else Chem.Mol(mol)
    key = Chem.MolToSmiles(bare, isomericSmiles=False)
    if ":" not in key:
        return key
    for atom in bare.GetAtoms():
        atom.SetAtomMapNum(0)
    return Chem.MolToSmiles(bare, isomericSmiles=False)


def normalize(mol: Chem.Mol) -> Chem.Mol:
    """Write sulfoxides and phosphine oxides with a double bond. Databases differ: ChEMBL separates the charges."""
    while match := mol.GetSubstructMatch(_SEPARATED_OXIDE):
        mol = Chem.Mol(mol)
        mol.GetBondBetweenAtoms(*match).SetBondType(Chem.BondType.DOUBLE)
        for index in match:
            mol.GetAtomWithIdx(index).SetFormalCharge(0)
        Chem.SanitizeMol(mol)
    return mol


def to_parent(mol: Chem.Mol) -> tuple[Chem.Mol, list[str]]:
    """The molecule without known counter-ions and solvents, neutral where it can be, and a note if it changed."""
    parts = Chem.GetMolFrags(_ionize_salts(mol), asMols=True)
    if len(parts) == 1 and not mol.HasSubstructMatch(_CHARGED):
        return mol, []
    uncharger = rdMolStandardize.Uncharger()
    neutral = {structure_key(part): part for part in map(uncharger.uncharge, parts)}
    organic = [key for key in neutral if key not in _keys(_INORGANIC_PARTNERS)]
    kept = [key for key in organic if key not in _keys(_ORGANIC_PARTNERS)] or organic
    parent = reduce(Chem.CombineMols, (neutral[key] for key in kept), Chem.Mol())
    Chem.SanitizeMol(parent)
    # What is bound to any other metal is a ligand, not a counter-ion.
    if parent.HasSubstructMatch(METAL) or not is_organic(parent) or structure_key(parent) == structure_key(mol):
        return mol, []
    removed = ", ".join(key for key in neutral if key not in kept)
    return parent, [f"the parent is scored, without {removed}" if removed else "the neutral parent is scored"]


def usual_tautomer(mol: Chem.Mol) -> Chem.Mol:
    """The form that a chemist would draw. An InChI leaves mobile hydrogens open: amides come out as imidic acids."""
    mol = Chem.Mol(mol)
    while match := mol.GetSubstructMatch(_IMIDIC_ACID):
        donor, carbon, nitrogen = match
        mol.GetBondBetweenAtoms(donor, carbon).SetBondType(Chem.BondType.DOUBLE)
        mol.GetBondBetweenAtoms(carbon, nitrogen).SetBondType(Chem.BondType.SINGLE)
        for atom in map(mol.GetAtomWithIdx, (donor, nitrogen)):
            atom.SetNumExplicitHs(0)
            atom.SetNoImplicit(False)
        Chem.SanitizeMol(mol)
    enumerator = rdMolStandardize.TautomerEnumerator()
    enumerator.SetMaxTautomers(50)
    enumerator.SetRemoveSp3Stereo(False)
    enumerator.SetRemoveBondStereo(False)
    skeleton = Chem.MolToInchiKey(mol)[:14]
    forms = sorted([mol, *enumerator.Enumerate(mol)], key=enumerator.ScoreTautomer, reverse=True)
    return next(form for form in forms if Chem.MolToInchiKey(form)[:14] == skeleton)


def _ionize_salts(mol: Chem.Mol) -> Chem.Mol:
    """Break the bonds with which some databases join an alkali or alkaline-earth metal to its anion."""
    ionic = Chem.RWMol(mol)
    for metal, anion in mol.GetSubstructMatches(_COVALENT_SALT):
        ionic.RemoveBond(metal, anion)
        for atom, change in ((ionic.GetAtomWithIdx(metal), 1), (ionic.GetAtomWithIdx(anion), -1)):
            atom.SetFormalCharge(atom.GetFormalCharge() + change)
    return ionic


@cache
def _keys(smiles: str) -> frozenset[str]:
    uncharger = rdMolStandardize.Uncharger()
    return frozenset(structure_key(uncharger.uncharge(Chem.MolFromSmiles(text))) for text in smiles.split())
