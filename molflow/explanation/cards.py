"""All that is shown of each molecule."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rdkit import Chem

from molflow.arrays import Floats
from molflow.console import track
from molflow.errors import MolflowError, MolflowWarning, require_extra
from molflow.explanation.contributions import MOST_ATOMS, atom_contributions
from molflow.explanation.neighbours import Neighbour, library_of
from molflow.outputs import Outputs
from molflow.prediction import Prediction

if TYPE_CHECKING:
    from molflow.model import Model

MOST_CARDS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A card for each row. It shows itself in a notebook, and `save` writes it as one offline HTML page.

    Attributes:
        contributions: For each row, what each atom of `prediction.smiles` adds to the median, in the target's unit.
            None for an error, and for a molecule of more than 150 atoms.
        neighbours: For each row, the most similar measured training molecules.
    """

    prediction: Prediction
    contributions: list[Floats | None]
    neighbours: list[list[Neighbour]]
    about_neighbours: str
    outputs: Outputs
    rows: int

    def to_html(self) -> str:
        require_extra("plot", "matplotlib", "jinja2")
        from molflow.report.cards import page

        return page(self)

    def save(self, path: str | Path) -> None:
        html = self.to_html()
        from molflow.report.page import write_page

        write_page(path, html)

    def __repr__(self) -> str:
        return f"<Explanation of {self.prediction.target}: {len(self.prediction)} of {self.rows} rows>"

    def _repr_html_(self) -> str:
        require_extra("plot", "matplotlib", "jinja2")
        from molflow.report.cards import inline

        return inline(self)


def explain(model: "Model", inputs: Any, *, above: Any = (), below: Any = (), parent: bool = False) -> Explanation:
    """Explain the first `MOST_CARDS` rows of `inputs`, which are as for `Model.predict`."""
    outputs = Outputs.parse(above=above, below=below)
    check_explainable(model, outputs)
    prediction = model.predict(inputs, parent=parent)
    return explain_rows(model, prediction[:MOST_CARDS], outputs, len(prediction))


def check_explainable(model: "Model", outputs: Outputs) -> None:
    if not model.is_molecular:
        raise MolflowError("explain colours atoms, and this model reads a numeric table: use predict")
    outputs.check(model.target)


def explain_rows(model: "Model", prediction: Prediction, outputs: Outputs, rows: int) -> Explanation:
    """Explain every row of a prediction, which is the start of an input that has `rows` rows."""
    if rows > len(prediction):
        message = f"a page holds {len(prediction)} of these {rows:,} rows: filter them first, or use predict"
        warnings.warn(message, MolflowWarning, stacklevel=3)
    library = library_of(model)
    if not library.smiles:
        logging.getLogger("molflow").info(library.about)

    def colour(mol: Chem.Mol) -> Floats | None:
        too_large = mol.GetNumAtoms() > MOST_ATOMS
        return None if too_large else atom_contributions(mol, lambda mols: model.predict(mols).median())

    mols = [Chem.MolFromSmiles(smiles) if smiles else None for smiles in prediction.smiles or ()]
    contributions = [None if mol is None else colour(mol) for mol in track(mols, "explaining")]
    neighbours = [[] if mol is None else library.nearest(mol) for mol in mols]
    return Explanation(prediction, contributions, neighbours, library.about, outputs, rows)
