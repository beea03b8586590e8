"""RDKit's full set of descriptors. Too slow for prediction: they only teach a network during training."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors

from molflow.arrays import Floats

# Slow ones, those that overflow, and those that read stereo marks, which the network cannot see.
_LEFT_OUT = ("qed", "BCUT2D", "Chi3", "Chi4", "Kappa3", "Ipc", "AvgIpc", "SPS", "NumAtomStereo", "NumUnspecified")
_FUNCTIONS = [function for name, function in Descriptors.descList if not name.startswith(_LEFT_OUT)]


def describe(smiles: Sequence[str]) -> Floats:
    """Nearly 200 descriptors of each valid SMILES, `(N, D)`; NaN where one is undefined."""
    with rdBase.BlockLogs():
        mols = map(Chem.MolFromSmiles, smiles)
        values = np.array([[function(mol) for function in _FUNCTIONS] for mol in mols], dtype=np.float32)
    return np.where(np.isfinite(values), values, np.nan).reshape(len(smiles), len(_FUNCTIONS))
