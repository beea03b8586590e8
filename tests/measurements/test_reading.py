import json
import logging
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.Descriptors import MolWt

from molflow.errors import MolflowError, MolflowWarning
from molflow.featurized import Featurized
from molflow.labels import ABOVE, BELOW, EXACT, Labels
from molflow.measurements import read_labels, read_values, warn_of_replicates
from molflow.measurements.replicates import disagreements
from molflow.tables import Chunk, as_chunk
from molflow.target import Target

pytestmark = pytest.mark.filterwarnings("error")

FILES = Path(__file__).parent / "files"
# Model-labelled: the relation and logS of each row.
EXPECTED = json.loads((FILES / "expected.json").read_text())
COLUMNS = {"train_censored_uM.csv": "Solubility (µM)", "train_chembl_activities.csv": "Standard Value"}
LOG_S = Target(name="logS", unit="log10 mol/L")


def read(header, cells, others=None, **options):
    """Read a column of molecules that weigh 100 g/mol. `others` are further columns, or all of them in order."""
    table = {**(others or {}), header: cells}
    rows = [list(row) for row in zip(*table.values(), strict=True)]
    chunk = Chunk(list(table), rows, list(range(2, len(rows) + 2)), None, [""] * len(rows))
    return read_labels(chunk, header, **{"weights": np.full(len(rows), 100.0), **options})


def values(*args, **options):
    return pytest.approx(read(*args, **options).labels.values.tolist(), nan_ok=True, abs=1e-3)


@pytest.mark.parametrize("target", [None, LOG_S])
@pytest.mark.parametrize("name", EXPECTED)
def test_exports_are_read_rightly(name, target):
    chunk = as_chunk(FILES / name)
    weights = np.array([MolWt(Chem.MolFromSmiles(smiles)) for smiles in chunk.structures])
    reading = read_labels(chunk, COLUMNS.get(name, "logS"), weights=weights, target=target)
    relations, expected = zip(*EXPECTED[name], strict=True)
    assert reading.target == LOG_S
    np.testing.assert_allclose(reading.labels.values, np.array(expected, dtype=float), atol=0.002)
    assert reading.labels.relations.tolist() == [{"<": BELOW, ">": ABOVE}.get(sign, EXACT) for sign in relations]
    assert [line for line, _ in reading.problems] == [row + 2 for row, value in enumerate(expected) if value is None]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *[(header, "-4") for header in ("logS", "LogS (mol/L)", "log S0", "Solubility", "GSE-log S", "exp_logs")],
        *[(header, "-4") for header in ("logSw", "logS (pH 7.4, 25 °C)", "logS (1% DMSO)")],
        ("measured log solubility in mols per litre", "-4"),
        ("measured log(solubility:mol/L)", "-4"),
        ("Solubility (M)", "1e-4"),
        ("Solubility [mmol/L]", "0.1"),
        *[(header, "100") for header in ("Solubility/μM", "solubility_um", "KinSol pH 7.4 uM", "Sol (µM, pH 7.4)")],
        ("Solubility in 1% DMSO (uM)", "100"),
        ("Solubility at 24 h (micromolar)", "100"),
        ("solubility nM", "100000"),
        *[(header, "10") for header in ("Solubility (µg/mL)", "sol_mg_per_L", "Solubility (µg mL⁻¹)")],
        *[(header, "0.01") for header in ("Solubility (mg/mL)", "Solubility (g/L)")],
        ("Solubility (g/100 mL)", "0.001"),
        ("LOG SOLUBILITY PH 6.8 (ug/mL)", "1"),
        ("logS (uM)", "2"),
        ("ln S", str(math.log(1e-4))),
    ],
)
def test_the_header_gives_the_unit(header, cell):
    reading = read(header, [cell])
    assert (reading.target, reading.labels.values[0]) == (LOG_S, pytest.approx(-4))


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("logD (pH 7.4)", "logD", None),
        ("cLogP", "cLogP", None),
        ("pIC50", "pIC50", "-log10 mol/L"),
        ("-logS", "minus_logS", "-log10 mol/L"),
        ("LOG HLM_CLint (mL/min/kg)", "LOG_HLM_CLint", "mL/min/kg"),
        ("% inhibition at 10 uM", "inhibition_at_10_uM", None),
        ("Inhibition (10 µM)", "Inhibition", None),
        ("AUC (ng/mL*h)", "AUC", "ng/mL*h"),
        ("Absorption maximum (nm)", "Absorption_maximum", "nm"),
        ("Compressive strength(MPa, megapascals) ", "Compressive_strength", "MPa"),
        ("analog score", "analog_score", None),
        ("Y", "Y", None),
    ],
)
def test_other_properties_pass_through(header, name, unit):
    reading = read(header, ["5", "0", ">7.5"])
    assert reading.target == Target(name=name, unit=unit)
    assert reading.labels.values.tolist() == [5, 0, 7.5]
    assert reading.labels.relations.tolist() == [EXACT, EXACT, ABOVE]
    assert read(header, ["5"], target=reading.target).labels.values.tolist() == [5]


def test_a_potency_becomes_a_logarithm_and_its_negation_turns_bounds_round():
    target = read("IC50 (nM)", ["100"]).target
    assert target == Target(name="logIC50", unit="log10 mol/L")
    labels = read("pIC50", ["7", "<5"], target=target).labels
    assert (labels.values.tolist(), labels.relations.tolist()) == ([-7, -5], [EXACT, ABOVE])


@pytest.mark.parametrize(
    ("header", "unit", "cell"),
    [
        ("Y", "logS", "-4"),
        ("Y", "log uM", "2"),
        ("logS", "-logS", "4"),
        ("logS", "mol/L", "-4"),
        ("logS", "uM", "100"),
        ("pS", None, "4"),
        ("Solubility (-log M)", None, "4"),
        ("Solubility (mg/L)", "ug/mL", "10"),
        ("log solubility (ug/mL)", "ug/mL", "1"),
        ("logD", "logS", "-4"),
        ("Solubility (uM)", "none", "-4"),
    ],
)
def test_the_option_and_the_header_work_together(header, unit, cell):
    assert values(header, [cell], unit=unit, target=LOG_S) == [-4]


@pytest.mark.parametrize(
    ("header", "cells", "unit", "cause"),
    [
        ("logS", ["200", "15"], None, "concentrations, not logarithms"),
        ("logS", ["4.5", "3.2", "6"], None, "negated"),
        ("logS", ["-4.5", "-3.2", "4.1"], None, r"line 4.*minus sign"),
        ("logS", ["-4.5", "-999"], None, "code for a missing value"),
        ("Solubility (uM)", ["-4.5", "-3.2"], None, "look like logarithms"),
        ("Solubility (M)", ["200", "100"], None, "smaller"),
        ("Solubility", ["1.5", "0.3"], None, "gives no unit"),
        ("Solubility (uM)", ["10"], "nM", "--unit says nM"),
        ("Solubility (%)", ["10"], "uM", "--unit says uM"),
        ("Solubility (%)", ["10"], None, "cannot convert"),
        ("Solubility (uM or ug/mL)", ["10"], None, "several units"),
        ("log solubility", ["1.5"], "uM", "--unit 'log uM'"),
        ("-logS", ["4"], "logS", "--unit says"),
        ("Solubility", ["10"], "furlongs", "not a unit of concentration"),
        ("logD", ["-1"], None, "does not look like logS"),
        ("pIC50", ["6"], None, "does not look like logS"),
        ("logS", ["soluble", ""], None, "no usable number"),
        ("logS", [], None, "no usable number"),
    ],
)
def test_what_cannot_be_right_stops_the_run(header, cells, unit, cause):
    with pytest.raises(MolflowError, match=cause):
        read(header, cells, unit=unit, target=LOG_S)


def test_a_model_of_another_property_refuses_other_units():
    with pytest.raises(MolflowError, match="does not look like logD"):
        read("Solubility", ["-4"], target=Target(name="logD"))
    with pytest.raises(MolflowError, match="model predicts score"):
        read("logS", ["-4"], target=Target(name="score"))
    with pytest.raises(MolflowError, match="kJ/mol"):
        read("dG (kJ/mol)", ["-4"], target=Target(name="dG", unit="kcal/mol"))


@pytest.mark.parametrize(("header", "unit"), [("-logS", "logS"), ("pIC50", "nM"), ("Solubility", "ug/mll")])
def test_a_new_target_s_unit_is_checked_too(header, unit):
    with pytest.raises(MolflowError, match="unit"):
        read(header, ["4"], unit=unit)


def test_a_pic50_is_checked_though_it_is_not_converted():
    with pytest.raises(MolflowError, match="not logarithms"):
        read("pIC50", ["350", "12"])


def test_a_table_without_structures_keeps_its_scale():
    assert values("Chloride (mg/L)", ["0", "5"], weights=None) == [0, 5]
    assert read("logS", ["-4"], weights=None).target == LOG_S
    with pytest.raises(MolflowError, match="molar mass"):
        read("Y", ["5"], weights=None, unit="mg/L")


def test_the_name_option_can_give_the_unit():
    assert read("Y", ["-4"], name="logS").target == LOG_S
    assert read("Y", ["2"], name="logD").target == Target(name="logD")


@pytest.mark.parametrize(
    ("cell", "value", "relation"),
    [
        *[(cell, -4.5, EXACT) for cell in ("−4.5", "–4,5", " - 4.5 ", "'-4.5", "~-4.5", "-4.5 ± 0.3", "-45e-1")],
        *[(cell, 0.0012, EXACT) for cell in ("1.2E-3", "1,2 × 10⁻³", "1.2x10^-3", "1.2*10-3", "0,0012", ".0012")],
        *[(cell, 1200.5, EXACT) for cell in ("1,200.5", "1.200,5", "1\xa0200,5", "1'200.5")],
        *[(cell, 1, BELOW) for cell in ("<1", "< 1", "<=1", "≤1", "＜1")],  # noqa: RUF001
        *[(cell, -2, ABOVE) for cell in (">-2", "≥ −2", ">=-2")],
    ],
)
def test_cells(cell, value, relation):
    labels = read("Y", [cell]).labels
    assert (labels.values[0], labels.relations[0]) == (pytest.approx(value), relation)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        *[(cell, "no value") for cell in ("", "n.d.", "N/A", "#N/A", "-", "NaN")],
        *[(cell, "range") for cell in ("10-20", "10 – 20 uM", "10 to 20", "-4.5--4")],
        *[(cell, "limit") for cell in ("<LOQ", "BLQ", "insoluble")],
        *[(cell, "not a number") for cell in ("10³", "1_000", "inf", "1.2.3", "2025-01-03", "5;6", "<>5", "1/2")],
        ("1e999", "too large"),
        ("0", "zero"),
        ("5 (n=2)", "not a number"),
        ("3 Jan", "not a unit"),
    ],
)
def test_unusable_cells_stay_in_place_with_a_reason(cell, reason):
    reading = read("Solubility (uM)", ["1", cell, "10"])
    assert reading.labels.known.tolist() == [True, False, True]
    [(line, given_reason)] = reading.problems
    assert line == 3
    assert reason in given_reason


def test_the_column_settles_what_a_comma_means():
    assert values("Y", ["1,200", "3,5"]) == [1.2, 3.5]
    assert values("Y", ["1,200", "3.5"]) == [1200, 3.5]
    assert values("Y", ["1.200", "3,5"]) == [1200, 3.5]
    assert values("Y", ["1.200", "35"]) == [1.2, 35]
    assert values("logS", ["-3,699", "-4"]) == [-3.699, -4]
    for cells in (["1,200", "35"], ["1,200", "3,5", "3.5"]):
        with pytest.raises(MolflowError, match=r"line 2\) may mean 1.2 or 1200"):
            read("Y", cells)


def test_a_value_split_by_an_unquoted_comma_is_not_cut_short(tmp_path):
    path = tmp_path / "assay.csv"
    path.write_text("smiles,logS,batch\nCCCCO,-1,a\nCCCCCCO,-3,5,a\nCCCCCO,-2,b\nCCCO,0,b\n")
    with pytest.warns(MolflowWarning, match="line 3"):
        chunk = as_chunk(path)
    np.testing.assert_array_equal(read_labels(chunk, "logS").labels.values, [-1, np.nan, -2, 0])


@settings(max_examples=150)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_any_printed_number_comes_back(numbers):
    assert read("Y", list(map(repr, numbers))).labels.values.tolist() == numbers


@settings(max_examples=300)
@given(st.text("0123456789.,-+<>=e^x ³µuM/", max_size=8))
def test_any_cell_gives_a_label_a_reason_or_a_refusal(cell):
    try:
        reading = read("Solubility (uM)", ["1", "2", cell])
    except MolflowError:
        return
    assert np.isfinite(reading.labels.values[2]) != bool(reading.problems)


def test_a_cell_may_carry_its_own_unit():
    assert values("Solubility (uM)", ["100", "0.1 mM", "10µg/mL"]) == [-4, -4, -4]
    assert values("Solubility", ["100 uM", "0.1 mM", "5"]) == [-4, -4, math.nan]
    assert values("logS", ["-4", "1 mM"]) == [-4, -3]


def test_unit_and_relation_columns():
    others = {"qualifier": ["<", "", "?!", "<"], "units": ["uM", "", "uM", "uM"]}
    reading = read("value", ["1", "1", "1", ">1"], others, unit="uM")
    assert reading.labels.values[:2].tolist() == [-6, -6]
    assert reading.labels.relations[0] == BELOW
    assert [line for line, _ in reading.problems] == [4, 5]
    assert values("logS", ["-4"], {"units": ["log units"]}) == [-4]
    with pytest.raises(MolflowError, match="no usable number"):
        read("Solubility", ["4"], {"units": ["%"]}, target=LOG_S)
    with pytest.raises(MolflowError, match="column 'units' says nM"):
        read("Solubility (uM)", ["1"], {"units": ["nM"]})


def test_a_qualifying_column_stays_with_its_own_values():
    assert not read("logD", ["2"], {"logS": ["-4"], "logS_relation": ["<"]}).labels.censored.any()
    with pytest.warns(MolflowWarning, match="taken to describe 'value'"):
        assert values("logS", ["-4"], {"value": ["100"], "unit": ["uM"], "batch": ["A"]}) == [-4]


def test_rows_in_another_unit_are_set_aside():
    reading = read("CL", ["5", "6", "7"], {"CL units": ["mL/min/kg", "L/h", "mL/min/kg"]})
    assert (reading.target.unit, [line for line, _ in reading.problems]) == ("mL/min/kg", [3])


def test_an_export_of_several_properties_is_refused():
    with pytest.raises(MolflowError, match="different properties"):
        read("Standard Value", ["1", "2"], {"Standard Type": ["IC50", "Solubility"], "Standard Units": ["nM", "nM"]})


def test_what_was_assumed_and_left_out_is_announced(caplog):
    reading = read("Solubility", ["-4", "", ">-2", "\x1b[2J", "n.d.", "-3"])
    featurized = Featurized([], ["ok"] * 5 + ["error"], [""] * 5 + ["not a SMILES"])
    with caplog.at_level(logging.INFO, "molflow"), pytest.warns(MolflowWarning) as caught:
        reading.announce(featurized)
    assert "log10 mol/L (assumed" in caplog.text
    assert str(caught[0].message).splitlines() == [
        "4 rows cannot be used for logS:",
        "  lines 3, 6: no value",
        r"  line 5: '\x1b[2J' is not a number",
        "  line 7: not a SMILES",
    ]


def test_sequences():
    labels = read_values([100, ">200", None, pd.NA, np.float32(1), "2,5", 1.234], unit="uM").labels
    np.testing.assert_allclose(10 ** (labels.values + 6), [100, 200, np.nan, np.nan, 1, 2.5, 1.234])
    assert labels.relations[1] == ABOVE
    assert read_values(pd.Series([100], name="Solubility (µM)"), target=LOG_S).labels.values.tolist() == [-4]
    with pytest.raises(MolflowError, match="2 structures but 1 value"):
        read_values([-4], weights=np.ones(2))


def test_replicates_that_disagree_are_reported_by_line():
    chunk = as_chunk(FILES / "train_replicates.csv")
    keys = [Chem.CanonSmiles(smiles) for smiles in chunk.structures]
    labels = read_labels(chunk, "logS").labels
    with pytest.warns(MolflowWarning, match=r"1 structure .*\n  lines 8 and 13: 3.00 apart, as from a slip"):
        warn_of_replicates(keys, labels, chunk.lines, LOG_S)
    warn_of_replicates(keys, labels, chunk.lines, Target(name="strength"))


def test_a_bound_disagrees_only_with_what_it_rules_out():
    labels = Labels(np.array([-4, -1, -4, -7, -1.1, -3.1, np.nan]), np.array([ABOVE, 0, ABOVE, 0, 0, 0, 0]))
    assert disagreements("aabbccc", labels) == [(2, 3, 3.0), (4, 5, 2.0)]
