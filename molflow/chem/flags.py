"""Molecules that get a number, but never without a warning."""

from rdkit import Chem
from rdkit.Chem import rdqueries

LARGE = 70  # heavy atoms: about 1,000 g/mol

_NON_METALS = (0, 1, 2, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 34, 35, 36, 53, 54, 85, 86)
METAL = Chem.MolFromSmarts(f"[{';'.join(f'!#{number}' for number in _NON_METALS)}]")

_WILDCARD = Chem.MolFromSmarts("[#0]")
_CARBON_CHAIN = Chem.MolFromSmarts("[#6]~[#6]")
# Leaves out the lone carbon of carbonates, cyanides, CO, CO2 and CS2, but not that of urea or CCl4.
_ORGANIC_CARBON = Chem.MolFromSmarts("[#6;X4,a,H2,$(*~[!#6]~[#6]),X3&H1,X3&$(*~[#7]),$(*(~[#7])~[#7])]")
# Leaves out nitro groups, N-oxides and the like, which cannot be drawn without charges.
LONE_CHARGE = Chem.MolFromSmarts("[+{1-}&!$(*~[-{1-}]),-{1-}&!$(*~[+{1-}])]")
_CATION = rdqueries.FormalChargeGreaterQueryAtom(0)
_RADICAL = rdqueries.NumRadicalElectronsGreaterQueryAtom(0)
_ISOTOPE = rdqueries.IsotopeGreaterQueryAtom(0)
_REPEATED_GROUPS = {"SRU", "MON", "MER", "COP", "CRO", "GRA", "MOD", "ANY", "GEN"}


def flags(mol: Chem.Mol) -> list[str]:
    """What the user should know before trusting a number for this molecule."""
    notes = []
    metals = {mol.GetAtomWithIdx(index).GetSymbol() for (index,) in mol.GetSubstructMatches(METAL)}
    if metals:
        notes.append(f"contains a metal or metalloid ({', '.join(sorted(metals))})")
    if not is_organic(mol):
        notes.append("inorganic")
    if _is_polymer(mol):
        notes.append("a polymer: one repeat unit is scored")
    elif mol.HasSubstructMatch(_WILDCARD):
        notes.append("has a wildcard or an R group, so it is not a whole molecule")
    if not metals and len(mol.GetAtomsMatchingQuery(_RADICAL)):
        notes.append("a radical: are hydrogens missing?")
    if mol.GetNumHeavyAtoms() > LARGE:
        notes.append(f"very large ({mol.GetNumHeavyAtoms()} heavy atoms)")
    if len(mol.GetAtomsMatchingQuery(_ISOTOPE)):
        notes.append("isotope labels are ignored")
    if form := _form(mol):
        notes.append(f"{form}, scored as drawn")
    return notes


def is_organic(mol: Chem.Mol) -> bool:
    return mol.HasSubstructMatch(_CARBON_CHAIN) or mol.HasSubstructMatch(_ORGANIC_CARBON)


def _is_polymer(mol: Chem.Mol) -> bool:
    groups = Chem.GetMolSubstanceGroups(mol)
    kinds = {groups[index].GetProp("TYPE") for index in range(len(groups))}
    return bool(kinds & _REPEATED_GROUPS or mol.HasProp("_molLinkNodes"))


def _form(mol: Chem.Mol) -> str:
    if (parts := len(Chem.GetMolFrags(mol))) > 1:
        return f"a salt, solvate or mixture of {parts} parts"
    if charge := Chem.GetFormalCharge(mol):
        return f"an ion of charge {charge:+d}"
    is_charged = len(mol.GetAtomsMatchingQuery(_CATION))
    return "a zwitterion" if is_charged and mol.HasSubstructMatch(LONE_CHARGE) else ""
