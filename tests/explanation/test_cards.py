import re

import pandas as pd
import pytest

import molflow
from molflow.errors import MolflowError, MolflowWarning
from molflow.explanation import cards
from molflow.labels import ABOVE


@pytest.fixture
def no_public_data(monkeypatch, tmp_path):
    monkeypatch.setenv("MOLFLOW_DATA", str(tmp_path))


def test_the_shipped_model_says_how_to_get_neighbours(model, no_public_data):
    explanation = model.explain("CCO")
    assert explanation.neighbours == [[]]
    assert re.search(r"molflow data get \w*aqsoldb", explanation.to_html())


def test_the_shipped_model_finds_neighbours_in_the_public_data(model, public_data):
    (neighbours,) = model.explain("c1ccc2cc3ccccc3cc2c1").neighbours
    assert neighbours[0].similarity == 1 > neighbours[-1].similarity
    assert neighbours[0].value == pytest.approx(-6.4, abs=0.3)  # anthracene


@pytest.mark.filterwarnings("ignore::molflow.MolflowWarning")
def test_a_users_model_shows_its_own_measurements(root, tiny_recipe):
    own = molflow.train(root / "data" / "example_assay.csv", target="Solubility (µM)", config=tiny_recipe)
    explanation = own.explain("O=C1CCC(N2Cc3c(N)cccc3C2=O)C(=O)N1")  # lenalidomide, >500 µM in that file
    nearest = explanation.neighbours[0][0]
    assert (nearest.similarity, nearest.relation, nearest.value) == (1, ABOVE, pytest.approx(-3.301, abs=1e-3))
    assert "&gt; −3.30" in explanation.to_html()


@pytest.mark.filterwarnings("ignore::molflow.MolflowWarning")
def test_a_tabular_model_is_refused(tiny_recipe):
    table = pd.DataFrame({"x": range(60), "y": [row % 7 for row in range(60)]})
    with pytest.raises(MolflowError, match="numeric table"):
        molflow.train(table, target="y", config=tiny_recipe).explain(table)


def test_rows_that_cannot_be_coloured_keep_their_cards(model, no_public_data):
    explanation = model.explain(["C1CC", "C" * 160, "CCO"])
    assert [values is None for values in explanation.contributions] == [True, True, False]
    html = explanation.to_html()
    assert (html.count("<section"), html.count("Not scored"), html.count("too large")) == (3, 1, 1)


def test_a_long_list_is_capped_with_a_message(model, no_public_data, monkeypatch, run_cli, tmp_path):
    monkeypatch.setattr(cards, "MOST_CARDS", 2)
    with pytest.warns(MolflowWarning, match="2 of these 5 rows"):
        assert len(model.explain(["CCO"] * 5).prediction) == 2
    result = run_cli("explain", *["CCO"] * 5, "-o", tmp_path / "cards.html")
    assert "2 of these 5 rows" in result.stderr
    assert "the first 2 of 5 rows" in (tmp_path / "cards.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "cards.csv"], ".html"),
        (["-o", "cards.html", "--above", "lots"], "threshold"),
        (["-o", "no/a.html"], "folder"),
    ],
)
def test_unusable_options_write_nothing(run_cli, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = run_cli("explain", "CCO", *arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert cause in result.stderr
