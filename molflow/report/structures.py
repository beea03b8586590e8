"""Drawings of molecules."""

import re

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.Draw import rdMolDraw2D

from molflow.arrays import Floats
from molflow.report.colours import ORANGE, SKY
from molflow.report.page import svg_uri

_MOST_ATOMS = 250  # laying out more takes seconds, and nothing could be read


def structure_uri(smiles: str, width: int = 220, height: int = 150, shades: Floats | None = None) -> str:
    """A valid SMILES as the `src` of an image.

    Args:
        shades: For each atom, from -1 (orange) through 0 (white) to 1 (blue).
    """
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
        if mol is not None and mol.GetNumAtoms() <= _MOST_ATOMS:
            _draw(drawer, mol, shades)
    drawer.FinishDrawing()
    return svg_uri(re.sub(r" class='[^']*'", "", drawer.GetDrawingText()))


def _draw(drawer: rdMolDraw2D.MolDraw2D, mol: Chem.Mol, shades: Floats | None) -> None:
    options = drawer.drawOptions()
    options.useBWAtomPalette()  # colour is kept for the shades
    options.fixedBondLength = 32
    options.padding = 0.05
    options.bondLineWidth = 1.2
    options.minFontSize = 9
    options.highlightRadius = 0.48
    options.atomHighlightsAreCircles = True
    colours = {} if shades is None else {atom: _tint(shade) for atom, shade in enumerate(shades)}
    drawer.DrawMolecule(mol, highlightAtoms=list(colours), highlightAtomColors=colours, highlightBonds=[])


def _tint(shade: float) -> tuple[float, ...]:
    full = np.array(list(bytes.fromhex((SKY if shade > 0 else ORANGE)[1:]))) / 255
    return tuple(1 - min(abs(shade), 1) * (1 - full))
