import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from molflow.errors import MolflowError, MolflowWarning
from molflow.outputs import Outputs, Threshold
from molflow.target import Target
from molflow.units import Unit

WEIGHT = np.array([200.0])
SPELLINGS = ["100uM", "100µM", "100 μM", "0.1mM", "1e5nM", "1e-4 M", "20ug/mL", "20 mg/L", "0.02g/L", "-4", "−4", -4]


@pytest.mark.parametrize("text", [*SPELLINGS, "2 log uM"])
def test_spellings_of_one_threshold(text):
    assert Threshold.parse(text).position(WEIGHT) == pytest.approx(-4)


@pytest.mark.parametrize("text", ["", "uM", "100 furlongs", "-4uM", "0uM", "1,000uM", "nan", "1e999", "4 -logS", "1_0"])
def test_unclear_thresholds_are_refused(text):
    with pytest.raises(MolflowError):
        Threshold.parse(text)


@given(st.sampled_from(["nM", "mg/mL", "log ug/mL", "-logS", "ln mM"]), st.floats(-12, 2))
def test_conversions_undo_each_other(text, log_molar):
    unit = Unit.parse(text)
    there = unit.from_log_molar(np.array([log_molar]), WEIGHT)
    assert unit.to_log_molar(there, WEIGHT) == pytest.approx(log_molar, abs=1e-9)


def test_a_level_in_per_cent_gets_the_fix():
    with pytest.raises(MolflowError, match=r"write 0\.9"):
        Outputs.parse(levels=[90])


def test_options_must_suit_the_target():
    for outputs in (Outputs.parse(above="100uM"), Outputs.parse(unit="uM")):
        with pytest.raises(MolflowError, match="logD is not a concentration"):
            outputs.check(Target(name="logD"))
    with pytest.warns(MolflowWarning, match="write 100uM"):
        Outputs.parse(above=100).check(Target(name="logS", unit="log10 mol/L"))
