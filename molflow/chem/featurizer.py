"""The featuriser of a molecular model."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from molflow.chem.graphs import Graphs
from molflow.config.base import Settings
from molflow.featurized import Featurized

_MOLECULES_AT_ONCE = 256  # RDKit's molecules are large, and quickest to read while they are still in the cache


class GraphFeaturizer(Settings):
    """
    Attributes:
        policy: Names the rules of `read_structure` and `encode` that the model was trained under.
    """

    kind: Literal["graph"] = "graph"
    policy: Literal["as-drawn-1"] = "as-drawn-1"

    def __call__(self, structures: Iterable[Any], *, parent: bool = False) -> Featurized[Graphs]:
        """Featurise SMILES, InChIs, molblocks or RDKit molecules."""
        # Imported here because every manifest names this class, and a tabular model must not load RDKit.
        from rdkit.Chem.rdMolDescriptors import _CalcMolWt

        from molflow.chem.encoding import encode
        from molflow.chem.parsing import read_structure

        items = list(structures)
        graphs, status, notes, smiles, weights = [], [], [], [], []
        for start in range(0, max(len(items), 1), _MOLECULES_AT_ONCE):
            read = [read_structure(item, parent=parent) for item in items[start : start + _MOLECULES_AT_ONCE]]
            graphs.append(encode([structure.mol for structure in read if structure.mol is not None]))
            status += [structure.status for structure in read]
            notes += [structure.note for structure in read]
            smiles += [structure.smiles for structure in read]
            weights += [np.nan if structure.mol is None else _CalcMolWt(structure.mol) for structure in read]
        return Featurized(Graphs.concatenate(graphs), status, notes, smiles, np.array(weights))
