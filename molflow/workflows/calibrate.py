"""From a file of measurements to a corrected model file."""

import logging
from collections.abc import Sequence
from pathlib import Path

from molflow.calibration import Calibration, calibrate
from molflow.files import check_output
from molflow.manifest import locate
from molflow.measured import Measured
from molflow.model import load
from molflow.outputs import Outputs


def calibrate_file(
    file: str,
    output: Path,
    *,
    model: str,
    target: str,
    unit: str | None,
    levels: Sequence[float] | None,
    smiles_column: str | None,
    parent: bool,
    seed: int,
) -> Calibration:
    levels = Outputs.parse(levels).levels
    check_output(output, file, locate(model))
    start = load(model)
    measured = Measured.of_table(start, file, target, unit=unit, smiles_column=smiles_column, parent=parent)
    calibration = calibrate(start, measured, levels, seed)
    calibration.model.save(output)
    logging.getLogger("molflow").info("saved the calibrated model as %s", output)
    return calibration
