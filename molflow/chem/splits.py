"""Which molecules belong on the same side of a split."""

from collections.abc import Iterable, Sequence

from rdkit import Chem, rdBase
from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

from molflow.chem.parsing import read_structure
from molflow.chem.standardize import structure_key


def scaffolds(smiles: Sequence[str]) -> list[str]:
    """The Bemis-Murcko scaffold of each valid SMILES, without stereo marks; empty for a molecule with no ring."""
    with rdBase.BlockLogs():
        return [Chem.MolToSmiles(GetScaffoldForMol(Chem.MolFromSmiles(text)), isomericSmiles=False) for text in smiles]


def skeleton(mol: Chem.Mol) -> str:
    """Equal for stereoisomers, protonation states and most tautomers of one compound."""
    with rdBase.BlockLogs():
        return Chem.MolToInchiKey(mol)[:14] or structure_key(mol)


def skeletons(structures: Iterable[str]) -> list[str]:
    """The skeleton of each structure that can be read."""
    return [skeleton(mol) for text in structures if (mol := read_structure(text).mol)]
