"""Fill example_assay.csv with simulated solubilities: `python data/simulate_assay.py`. Nothing in it was measured."""

from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors

FLOOR, CEILING = 1, 500  # µM


def simulate(smiles: pd.Series) -> list[str]:
    mols = [Chem.MolFromSmiles(text) for text in smiles]
    log_p = np.array([Descriptors.MolLogP(mol) for mol in mols])
    mass = np.array([Descriptors.MolWt(mol) for mol in mols])
    # The intercept is low, as for an assay that reads below the public data: there is then something to calibrate.
    log_s = -0.4 - 0.8 * log_p - 0.005 * mass + np.random.default_rng(0).normal(0, 0.3, len(mols))
    return [f"<{FLOOR}" if c < FLOOR else f">{CEILING}" if c > CEILING else f"{c:.3g}" for c in 10 ** (log_s + 6)]


if __name__ == "__main__":
    path = Path(__file__).with_name("example_assay.csv")
    assay = pd.read_csv(path)
    assay["Solubility (µM)"] = simulate(assay["smiles"])
    assay.to_csv(path, index=False)
