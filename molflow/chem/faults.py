"""Why a structure cannot be read, in a chemist's words. RDKit says only that it cannot, or says it in its log."""

import re
from collections import Counter
from typing import Any

from rdkit import Chem

NO_STRUCTURE = "no structure"

# What a whole cell may be in place of a SMILES.
_OTHER_THINGS = {
    r"(?i:n/?a|n\.?d\.?|nan|none|null|no data|no structure|unknown|missing)|[-?.]+": "a placeholder, not a structure",
    r"#[A-Z/0]+[!?]?": "a spreadsheet error, not a structure",
    r"(InChIKey=)?[A-Z]{14}-[A-Z]{10}-[A-Z]": "an InChIKey, which holds no structure: give the SMILES or InChI",
    r"\d{2,7}-\d\d-\d": "a CAS number, which molflow cannot look up: give the SMILES",
    r"[-+]?[\d.,]+": "a number, not a structure",
    r"(?=.*[adeg-kmqt-z])[A-Za-z][a-z]{3,}( [A-Za-z]+)*": "a name, which molflow cannot look up: give the SMILES",
    r"[^\s>]*(?<!-)>[^\s>]*>\S*": "a reaction, not one molecule",
    r"InChI=.*": "not a valid InChI",
    r"\S+ +\|.*": "the SMILES or its |...| extension is not valid",
    r"(?s:.*\s.*)": "there is a space or a line break inside, and a SMILES has none",
}
_BRACKET_ATOM = re.compile(r"\[[^\[\]]*\]")
_STRAY = re.compile(r"Cl|Br|[BCNOPSFIbcnops*\d%()=#$:/\\.<>-]|(.)")


def of_text(text: str) -> str:
    """What is wrong with a text that does not parse."""
    for pattern, fault in _OTHER_THINGS.items():
        if len(text) < 5_000 and re.fullmatch(pattern, text):
            return fault
    if foreign := re.search("[^!-~]", text):
        return f"the character {foreign[0]!r} cannot be part of a SMILES"
    outside = _BRACKET_ATOM.sub("*", text)
    if "[" in outside or "]" in outside:
        return "a square bracket has no partner"
    if stray := next((match[1] for match in _STRAY.finditer(outside) if match[1]), None):
        return f"not a SMILES: {stray!r} is no bond, and no atom that may stand outside square brackets"
    for atom in dict.fromkeys(_BRACKET_ATOM.findall(text)):
        if Chem.MolFromSmiles(atom, sanitize=False) is None:
            return f"{atom[:20]} is not a valid atom"
    if outside.count("(") != outside.count(")"):
        return "a parenthesis has no partner"
    for ring, uses in Counter(re.findall(r"%\d\d|\d", outside)).items():
        if uses % 2:
            return f"ring {ring.lstrip('%')} is not closed"
    return "not a valid SMILES: a bond, a branch or a ring number is out of place"


def of_molecule(mol: Chem.Mol, problem: Any) -> str:
    """What is wrong with a molecule, given the problem that stopped RDKit from sanitising it."""
    if problem.GetType() == "KekulizeException":
        atoms = [mol.GetAtomWithIdx(index) for index in problem.GetAtomIndices()]
        hint = ": a pyrrole-like nitrogen is written [nH]" if any(atom.GetSymbol() == "N" for atom in atoms) else ""
        return f"an aromatic ring cannot be given alternating double bonds{hint}"
    if not hasattr(problem, "GetAtomIdx"):
        return problem.Message()
    atom = f"atom {problem.GetAtomIdx() + 1} ({mol.GetAtomWithIdx(problem.GetAtomIdx()).GetSymbol()})"
    if problem.GetType() == "AtomKekulizeException":
        return f"{atom} is written as aromatic, but is in no aromatic ring"
    return f"{atom} has too many bonds for its charge"
