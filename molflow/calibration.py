"""A model corrected for one laboratory's assay, with the evidence that it helped."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from molflow.console import counted
from molflow.errors import MolflowWarning
from molflow.measured import Measured
from molflow.outputs import Outputs, percent
from molflow.report.figures import BOUNDS_NOTE, as_text, compared
from molflow.uq.assay import cross_validate, fit_correction
from molflow.uq.correction import Correction
from molflow.uq.metrics import Scores

if TYPE_CHECKING:
    from molflow.model import Model

_WEAK_SLOPE = 0.2
_MOST_LINES = 20


@dataclass(frozen=True)
class Calibration:
    """
    Attributes:
        before: The given model's scores on the measurements.
        after: The corrected model's, cross-validated.
    """

    model: "Model"
    correction: Correction
    before: Scores
    after: Scores

    def __str__(self) -> str:
        table = compared({"before": self.before.summary(), "after, cross-validated": self.after.summary()})
        levels = ", ".join(f"{percent(level)}%" for level, _ in self.correction.scores)
        promise = (
            "is cross-fitted, so its coverage is approximate"
            if self.correction.cross_fitted
            else "used only rows that the correction did not fit"
        )
        notes = [f"Correction: {self.correction}.", f"The conformal step at {levels} {promise}."]
        return "\n".join([as_text(table), "", *notes, *[BOUNDS_NOTE] * bool(self.before.labels.censored.any())])


def calibrate(model: "Model", measured: Measured, levels: Sequence[float], seed: int = 0) -> Calibration:
    predictive, labels, keys = measured.prediction.predictive, measured.labels, measured.keys
    correction = fit_correction(predictive, labels, groups=keys, levels=levels, seed=seed)
    if seen := measured.lines[measured.seen].tolist():
        where = (
            f"{measured.line_word}{'s' * (len(seen) > 1)} "
            + ", ".join(map(str, seen[:_MOST_LINES]))
            + ", ..." * (len(seen) > _MOST_LINES)
        )
        _warn(
            f"the model was trained or calibrated on {len(seen):,} of the {counted(len(labels), 'row')} ({where}). "
            "Its errors are smaller there, so the intervals may come out too narrow: leave those rows out if you can"
        )
    if correction.slope < _WEAK_SLOPE:
        _warn(
            f"the measurements hardly rise with the predictions (slope {correction.slope:.2f}). Check the column and "
            "its unit; if they are right, `molflow train --from` may do better than calibrating"
        )
    after = cross_validate(predictive, labels, groups=keys, levels=levels, seed=seed)
    return Calibration(model.with_correction(correction, keys), correction, Scores.of(predictive, labels), after)


def calibrate_values(
    model: "Model", inputs: Any, y: Any, unit: str | None, level: float | Iterable[float], parent: bool
) -> "Model":
    """What `Model.calibrate` does."""
    levels = Outputs.parse(level).levels
    read = Measured.of_table if isinstance(y, str) else Measured.of_values
    calibration = calibrate(model, read(model, inputs, y, unit=unit, parent=parent), levels)
    logging.getLogger("molflow").info(calibration)
    return calibration.model


def _warn(message: str) -> None:
    warnings.warn(message, MolflowWarning, stacklevel=5)
