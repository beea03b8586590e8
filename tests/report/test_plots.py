import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid

from molflow.errors import MolflowError
from molflow.report.grid import MOST_TILES
from molflow.report.rows import micromolar
from molflow.report.style import page_axes


def test_the_density_plot_agrees_with_the_numbers(model):
    prediction = model.predict("CC(C)Cc1ccc(cc1)C(C)C(=O)O")
    ax, settings = page_axes(), dict(matplotlib.rcParams.items())
    assert prediction.plot(ax, above=prediction.quantile(0.7).item()) is ax
    assert dict(matplotlib.rcParams.items()) == settings

    curve, median, draws = ax.lines
    assert trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(0.99, abs=0.012)
    assert median.get_xdata() == prediction.median()
    np.testing.assert_array_equal(draws.get_xdata(), prediction.predictive.draws[0])
    x, y = ax.collections[1].get_paths()[0].vertices.T
    assert abs(trapezoid(y, x)) == pytest.approx(0.3, abs=0.015)
    assert ax.get_legend().get_texts()[0].get_text().endswith("30%")


def test_the_second_axis_reads_in_micromolar(model):
    ax = model.predict("CCO").plot(page_axes())
    (second,) = ax.child_axes
    assert (second.get_xlabel(), second.xaxis.get_major_formatter()(-4)) == ("µM", "100")
    assert [micromolar(value) for value in (-12, -7.5, -2, 0.5)] == ["10⁻⁶", "0.032", "10,000", "3.2×10⁶"]


def test_many_rows_are_ranked_and_their_names_stay_text(model):
    names = ["$\\nonsense$", "bad", "ethanol"]
    prediction = model.predict(pd.Series(["c1ccc2cc3ccccc3cc2c1", "C1CC", "CCO"], index=names))
    ax = prediction.plot(page_axes(), below="10ug/mL")
    ax.figure.draw_without_rendering()  # mathtext would fail here
    assert [label.get_text() for label in ax.get_yticklabels()] == ["ethanol", "\\$\\nonsense\\$"]
    with pytest.raises(MolflowError, match="nothing to plot"):
        prediction[1].plot()


def test_the_notebook_grid_is_capped_and_keeps_bad_rows(model):
    html = model.predict(["C1CC", *["CCO"] * 99])._repr_html_()
    assert (html.count('alt="structure"'), html.count("Not scored")) == (MOST_TILES - 1, 1)
    assert f"first {MOST_TILES} of 100 rows" in html
    assert "<img" not in model.predict([])._repr_html_()
