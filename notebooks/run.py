"""Run the notebooks and save their outputs: `python notebooks/run.py [NOTEBOOK...]`."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent


def needs_public_data(path):
    return nbformat.read(path, as_version=4).metadata.get("needs_public_data", False)


def execute(path):
    """The notebook with fresh outputs, less stderr, which holds progress bars and this machine's paths."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as empty:
        # With no public data in reach, no third-party row can get into an output.
        environment = os.environ | ({} if needs_public_data(path) else {"MOLFLOW_DATA": empty})
        environment.pop("MPLBACKEND", None)
        client = NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": FOLDER}})
        client.execute(env=environment)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*.ipynb"))):
        nbformat.write(execute(path), path)
        print(f"ran {path.name}")
