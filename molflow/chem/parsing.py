"""From what a user wrote to the molecule that is scored, or to the reason why there is none."""

import re
from typing import NamedTuple

from rdkit import Chem, rdBase

from molflow.chem import faults
from molflow.chem.flags import LARGE, flags
from molflow.chem.standardize import normalize, to_parent, usual_tautomer
from molflow.featurized import Status

MAX_ATOMS = 1_000
MAX_RINGS = 100
MAX_SMILES = 50_000
MAX_CHARACTERS = 1_000_000

_AS_WRITTEN = Chem.SmilesParserParams()
_AS_WRITTEN.sanitize = _AS_WRITTEN.removeHs = _AS_WRITTEN.parseName = False

_PLAIN_CHARACTERS = "cC1234()=NOnFSsoPI#-56789"
_PLAIN_ATOMS = {"Cl": "F", "Br": "F", "[nH]": "n", "[C@H]": "C", "[C@@H]": "C", "[C@]": "C", "[C@@]": "C"}
_PLAIN_STEPS = Chem.SANITIZE_ALL ^ Chem.SANITIZE_CLEANUP_ORGANOMETALLICS ^ Chem.SANITIZE_CLEANUPATROPISOMERS
_CARBON_RADICAL = Chem.MolFromSmarts("[C;v{0-3}]")

_SMILES = re.compile(r"[A-Za-z0-9@+\-\[\]()=#$%:/\\.*<>]+(?: +\|[ -{}~]*\|)?")
_INCHI = re.compile(r"InChI=1[!-~]+")
_COUNTS_LINE = re.compile(r"^[ \d]{6}.*V[23]000", re.MULTILINE | re.IGNORECASE)


class Structure(NamedTuple):
    """The verdict on one input.

    Attributes:
        mol: Sanitised, with implicit hydrogens. None for an error.
        smiles: What is scored: the text as given, if it is a SMILES and nothing was changed. Empty for an error.
        note: The reason for a warning or an error.
    """

    mol: Chem.Mol | None
    smiles: str
    status: Status
    note: str


class _UnreadableError(Exception):
    """Its message is the row's note."""


def read_structure(item: str | Chem.Mol | None, *, parent: bool = False) -> Structure:
    """Read a SMILES, CXSMILES, InChI, molblock or RDKit molecule. Nothing is raised or logged for a bad one.

    With `parent`, known counter-ions and solvents are removed and what is left is neutralised.
    """
    with rdBase.BlockLogs():
        if isinstance(item, str) and (mol := _read_plain(item)) is not None:
            return Structure(mol, item, "ok", "")
        try:
            return _read_any(item, parent)
        except _UnreadableError as fault:
            return Structure(None, "", "error", str(fault))
        except (ValueError, RuntimeError):  # RDKit's own checks, which fail on some hand-edited structures
            return Structure(None, "", "error", "RDKit cannot make sense of this structure")


def _read_plain(text: str) -> Chem.Mol | None:
    """A shortcut for a molecule that needs no change and no note. None where `_read_any` must decide."""
    mol = Chem.MolFromSmiles(text, _AS_WRITTEN) if _is_plain(text) else None
    if mol is None or mol.GetNumAtoms() > LARGE or Chem.SanitizeMol(mol, _PLAIN_STEPS, True):
        return None
    return None if "@" in text and mol.HasSubstructMatch(_CARBON_RADICAL) else mol


def _is_plain(text: str) -> bool:
    """Whether the text alone shows one uncharged piece of common elements, too long to be a simple inorganic."""
    if not 12 < len(text) < 300:
        return False
    for atom, letter in _PLAIN_ATOMS.items():
        if atom in text:
            text = text.replace(atom, letter)
    return not text.strip(_PLAIN_CHARACTERS) and ("c" in text or "CC" in text)


def _read_any(item: object, parent: bool) -> Structure:
    drawn, smiles = _parse(item)
    mol = normalize(drawn)
    mol, notes = to_parent(mol) if parent else (mol, [])
    if mol is not drawn or not smiles:
        smiles = Chem.MolToSmiles(mol)
    notes += flags(mol)
    return Structure(mol, smiles, "warning" if notes else "ok", "; ".join(notes))


def _parse(item: object) -> tuple[Chem.Mol, str]:
    """The sanitised molecule, and its SMILES if that is what was given."""
    if isinstance(item, Chem.Mol):
        return _sanitize(_refuse_query(Chem.Mol(item))), ""
    if not isinstance(item, str) or not (text := item.strip()):
        raise _UnreadableError(faults.NO_STRUCTURE)
    if len(text) > MAX_CHARACTERS:
        raise _UnreadableError(f"the structure is longer than the limit of {MAX_CHARACTERS:,} characters")
    if "M  END" in text or _COUNTS_LINE.search(text):
        return _from_molblock(item), ""
    if _INCHI.fullmatch(text):
        return _from_inchi(text), ""
    if len(text) > MAX_SMILES:
        raise _UnreadableError(f"longer than the limit of {MAX_SMILES:,} characters for a SMILES")
    mol = Chem.MolFromSmiles(text, _AS_WRITTEN) if _SMILES.fullmatch(text) else None
    if mol is None:
        raise _UnreadableError(faults.of_text(text))
    return _sanitize(mol), text


def _from_molblock(text: str) -> Chem.Mol:
    # A blank title is easily lost when a molblock passes through a table, so the three header lines are made anew.
    if counts := _COUNTS_LINE.search(text):
        program = text[: counts.start()].splitlines()[-2:-1]
        text = f"\n{''.join(program)}\n\n{text[counts.start() :]}"
    mol = Chem.MolFromMolBlock(text.encode("ascii", "replace").decode(), sanitize=False, removeHs=False)
    if mol is None:
        raise _UnreadableError("the molblock is damaged or cut off")
    if "\nA  " in text and any(atom.HasProp("molFileAlias") and atom.GetAtomicNum() for atom in mol.GetAtoms()):
        raise _UnreadableError(
            "an atom has a text label, such as OMe or Boc: expand the abbreviations and export again"
        )
    return _sanitize(_refuse_query(mol))


def _from_inchi(text: str) -> Chem.Mol:
    mol = Chem.MolFromInchi(text, sanitize=False, removeHs=False, logLevel=None)
    if mol is None:
        raise _UnreadableError("not a valid InChI")
    mol = _sanitize(mol)
    # The InChI library makes what it can of a cut-off text, so see whether the molecule gives the same layers back.
    if _skeleton(Chem.MolToInchi(mol, logLevel=None)) != _skeleton(text):
        raise _UnreadableError("the InChI is incomplete, or its layers disagree")
    return usual_tautomer(mol) if "(H" in text and "/f" not in text else mol


def _skeleton(inchi: str) -> list[str]:
    """The formula, connection and hydrogen layers."""
    layers = re.split("/[^ch]", inchi.partition("/")[2], maxsplit=1)[0]
    return layers.split("/")


def _refuse_query(mol: Chem.Mol) -> Chem.Mol:
    if mol.HasQuery() and (
        any(bond.HasQuery() for bond in mol.GetBonds())
        or any(atom.HasQuery() and atom.GetAtomicNum() for atom in mol.GetAtoms())
    ):
        raise _UnreadableError("a search query, not one molecule: an atom or a bond has alternatives")
    return mol


def _sanitize(mol: Chem.Mol) -> Chem.Mol:
    atoms = mol.GetNumAtoms()
    if not atoms:
        raise _UnreadableError(faults.NO_STRUCTURE)
    if mol.GetNumHeavyAtoms() > MAX_ATOMS or atoms > 4 * MAX_ATOMS:
        raise _UnreadableError(f"{atoms:,} atoms, and the limit is {MAX_ATOMS:,}")
    if mol.GetNumBonds() - atoms >= MAX_RINGS:
        raise _UnreadableError(f"more rings than the limit of {MAX_RINGS}")
    try:
        Chem.SanitizeMol(mol)
    except Chem.MolSanitizeException as error:
        raise _UnreadableError(faults.of_molecule(mol, error.cause)) from None
    if mol.GetNumHeavyAtoms() < atoms:
        mol = Chem.RemoveHs(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True)
    return mol
