import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

# The tests are small, and several of them may run at once.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def model():
    import molflow

    return molflow.load()


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("MOLFLOW_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs public data: set MOLFLOW_DATA to a folder that `molflow data get` has filled")
    return Path(folder)


@pytest.fixture(scope="session")
def run_cli():
    from molflow.cli.app import app

    def run(*arguments, stdin=None):
        return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def tiny_recipe():
    """Settings that train in about a second."""
    network = {"head_width": 16, "epochs": 8, "min_steps": 30, "draws": 10}
    return {
        "folds": 3,
        "gnn": network | {"width": 16, "layers": 2},
        "mlp": network,
        "flow": {"epochs": 10, "folds": 2, "hidden": [16]},
    }
