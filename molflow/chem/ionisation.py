"""Which molecules are uncharged in water near pH 7, judged by their groups. It estimates no pKa."""

from rdkit import Chem

from molflow.chem.flags import LONE_CHARGE

_IONISABLE = {
    "carboxylic, sulfonic or phosphoric acid": "[OH][C,S,P]=O",
    "tetrazole": "[$([nH]1nnnc1),$([nH]1nncn1)]",
    "acyl sulfonamide": "[NH](C=O)S(=O)=O",
    "aliphatic amine": "[NX3;!$(N-[!#6]);!$(N-a);!$(N-C=,#*)]",
    "amidine or guanidine": "[NX2;!$(N-[!#6]);!$(N-C=O)]=C-[NX3]",
}
_CHARGED = [LONE_CHARGE, *map(Chem.MolFromSmarts, _IONISABLE.values())]


def is_neutral(smiles: str) -> bool:
    """Whether it is one molecule, with no charge and none of the groups above. Weak ones, such as pyridine, pass."""
    return "." not in smiles and not any(map(Chem.MolFromSmiles(smiles).HasSubstructMatch, _CHARGED))
