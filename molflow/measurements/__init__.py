"""Measured values as laboratories write them: the one reader behind train, calibrate and evaluate."""

from molflow.measurements.reading import Reading, read_labels, read_values
from molflow.measurements.replicates import warn_of_replicates

__all__ = ["Reading", "read_labels", "read_values", "warn_of_replicates"]
