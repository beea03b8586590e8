"""Which molecules belong on the same side of a split."""

from collections.abc import Sequence

from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol


def scaffolds(smiles: Sequence[str]) -> list[str]:
    """The Bemis-Murcko scaffold of each valid SMILES, without stereo marks; empty for a molecule with no ring."""
    return [Chem.MolToSmiles(GetScaffoldForMol(Chem.MolFromSmiles(text)), isomericSmiles=False) for text in smiles]
