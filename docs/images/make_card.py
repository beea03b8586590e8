"""Make the README's picture: `python docs/images/make_card.py`. Needs Chromium on the PATH."""

import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

import molflow

HERE = Path(__file__).parent

drugs = pd.read_csv(HERE.parents[1] / "data" / "example_drugs.csv", index_col="name")
with tempfile.TemporaryDirectory() as empty:
    os.environ["MOLFLOW_DATA"] = empty  # keeps third-party measurements out of the picture
    html = molflow.load().explain(drugs.loc[["haloperidol"]], above="100uM").to_html()

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 800}, device_scale_factor=1.5)
    page.set_content(html)
    page.locator("section").screenshot(path=HERE / "card.png")
