"""What a model predicts."""

import re

from molflow.config.base import Settings
from molflow.units import LOG_MOLAR


class Target(Settings):
    """
    Attributes:
        name: Starts the name of each output column.
        unit: `log10 mol/L` converts to and from other concentrations. Any other unit is only a label.
    """

    name: str
    unit: str | None = None

    @property
    def is_concentration(self) -> bool:
        return self.unit == LOG_MOLAR

    @property
    def is_logarithm(self) -> bool:
        return re.search("(?<![a-z]{2})log|Log|LOG", str(self)) is not None  # clogP, but not analog

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name
