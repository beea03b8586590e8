import re
import runpy
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[1] / "notebooks"
RUNNER = runpy.run_path(FOLDER / "run.py")

pytestmark = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def check_outputs(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        if ".plot(" in cell.source:
            assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source
        for output in cell.outputs:
            assert not re.search(r"site-packages|\.py:\d", output.get("text", ""))


def test_the_notebook_runs(path, request):
    if RUNNER["needs_public_data"](path):
        request.getfixturevalue("public_data")
    check_outputs(RUNNER["execute"](path))


def test_its_outputs_are_saved(path):
    check_outputs(nbformat.read(path, as_version=4))
