"""A model's predictions beside a user's measurements: what `calibrate` and `evaluate` both start from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from molflow.arrays import Bools, Ints
from molflow.errors import MolflowError
from molflow.featurized import Featurized
from molflow.inputs import index_of
from molflow.labels import Labels
from molflow.measurements import Reading, read_labels, read_values, warn_of_replicates
from molflow.prediction import Prediction
from molflow.tables import as_chunk

if TYPE_CHECKING:
    from molflow.model import Model


@dataclass(frozen=True)
class Measured:
    """The N rows that have both a prediction and a label.

    Attributes:
        keys: A hash that replicates share.
        seen: Whether the model was trained or calibrated on the row.
        lines: Where each row is in its source, counted in `line_word`s.
    """

    prediction: Prediction
    labels: Labels
    keys: Ints
    seen: Bools
    lines: Ints
    line_word: str

    @classmethod
    def of_table(
        cls,
        model: "Model",
        data: Any,
        column: str,
        *,
        unit: str | None = None,
        smiles_column: str | None = None,
        parent: bool = False,
    ) -> Self:
        """From a file or a DataFrame, and the name of its column of measurements."""
        chunk = as_chunk(data, smiles_column=smiles_column, structures=model.is_molecular)
        column = chunk.find(column)
        featurized = model.featurize(chunk, parent=parent)
        reading = read_labels(chunk, column, unit=unit, weights=featurized.weights, target=model.target)
        return cls._of(model, featurized, reading)

    @classmethod
    def of_values(cls, model: "Model", inputs: Any, y: Any, *, unit: str | None = None, parent: bool = False) -> Self:
        """From what `predict` takes, and a value or a bound for each row."""
        ours, theirs = index_of(inputs), index_of(y)
        if ours is not None and theirs is not None and not ours.equals(theirs) and set(ours) == set(theirs):
            raise MolflowError("the inputs and y have the same index in different orders: pass y.loc[inputs.index]")
        featurized = model.featurize(inputs, parent=parent)
        reading = read_values(y, unit=unit, weights=featurized.weights, target=model.target)
        if len(reading.labels) != len(featurized.status):
            raise MolflowError(f"there are {len(featurized.status):,} rows, but y has {len(reading.labels):,}")
        return cls._of(model, featurized, reading)

    @classmethod
    def _of(cls, model: "Model", featurized: Featurized, reading: Reading) -> Self:
        reading.announce(featurized)
        if not model.is_molecular:
            reading.announce_stand_ins(featurized)
        rows = featurized.usable & reading.labels.known
        if not rows.any():
            raise MolflowError("no row has both usable inputs and a usable value: correct the rows listed above")
        labelled = rows[featurized.usable]
        labels, keys, lines = (
            reading.labels[rows],
            model.keys(featurized)[labelled],
            np.array(reading.column.lines)[rows],
        )
        warn_of_replicates(keys, labels, lines.tolist(), model.target)
        return cls(
            model.score(featurized)[rows],
            labels,
            keys,
            model.has_seen(featurized)[labelled],
            lines,
            reading.column.line_word,
        )
