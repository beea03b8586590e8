"""Every page, in a real browser, with names that would do harm if they were taken for markup."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

NAME = "<img src=x.png onerror=alert(1)></title><b>{{7*7}} $a_$"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def pages(browser, tmp_path_factory, root, model, run_cli):
    folder = tmp_path_factory.mktemp("pages")
    assay = pd.read_csv(root / "data" / "example_assay.csv").assign(name=NAME)
    assay.loc[1, "smiles"] = NAME
    assay.loc[2, "Solubility (µM)"] = "1e-6"  # sure to be drawn among the worst misses
    assay.to_csv(folder / "assay.csv", index=False)
    assay.head(3).to_csv(folder / "few.csv", index=False)
    for command in (
        ["explain", folder / "few.csv", "--above", "100uM", "-o", folder / "explain.html"],
        ["evaluate", folder / "assay.csv", "--target", "Solubility (µM)", "--report", folder / "evaluate.html"],
    ):
        assert run_cli(*command).exit_code == 0
    grid = model.predict(assay.set_index("name").head(3))._repr_html_()
    (folder / "grid.html").write_text(f'<meta charset="utf-8">{grid}', encoding="utf-8")
    return folder


@pytest.mark.parametrize("name", ["explain", "evaluate", "grid"])
def test_a_page_loads_with_no_error_and_no_request(browser, pages, name):
    page, address = browser.new_page(offline=True), (pages / f"{name}.html").as_uri()
    complaints, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)

    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 4
    assert min(widths) > 0
    assert name == "evaluate" or NAME[:20] in page.inner_text("body")  # that page names rows by their lines
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
