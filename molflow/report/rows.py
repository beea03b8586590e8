"""How a predicted row is put into words and curves, alike in plots, notebooks and pages."""

from typing import TYPE_CHECKING

import numpy as np

from molflow.arrays import Floats
from molflow.target import Target

if TYPE_CHECKING:
    from molflow.prediction import Prediction

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def titles(prediction: "Prediction") -> list[str]:
    """What to call each row: its label, unless that is only a number and the row has a structure."""
    labels = range(len(prediction)) if prediction.index is None else prediction.index
    structures = prediction.smiles or [""] * len(prediction)
    return [
        smiles or f"row {label}" if isinstance(label, int | np.integer) else str(label)
        for label, smiles in zip(labels, structures, strict=True)
    ]


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def density_curves(scored: "Prediction", points: int, *, shared: bool = False) -> tuple[Floats, Floats]:
    """Points that span each row's distribution, or all of them if `shared`, and the density there; `(N, points)`."""
    lower, upper = scored.interval(0.98)
    lower, upper = lower - 0.1 * (upper - lower), upper + 0.1 * (upper - lower)
    if shared:
        lower, upper = np.full_like(lower, lower.min()), np.full_like(upper, upper.max())
    x = np.linspace(lower, upper, points, axis=1)
    return x, np.exp(scored.log_prob(x))


def number(value: float, target: Target) -> str:
    """Two decimals for a logarithm, else four significant digits."""
    return (f"{value:.2f}" if target.is_logarithm else f"{value:.4g}").replace("-", "−")


def micromolar(log_molar: float) -> str:
    """A concentration in µM to two significant digits, without the unit."""
    mantissa, exponent = f"{10 ** (log_molar + 6):.1e}".split("e")
    if -4 < int(exponent) < 5:
        return f"{float(f'{mantissa}e{exponent}'):,g}"
    return f"{mantissa}×10".removeprefix("1.0×") + str(int(exponent)).translate(_SUPERSCRIPTS)


def chance(share: float) -> str:
    """A probability in per cent, which never claims certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
