import numpy as np
import pandas as pd
import pytest

from molflow import datasets
from molflow.config.benchmark import BenchmarkConfig
from molflow.datasets.synthetic import SYNTHETIC
from molflow.workflows.benchmark import run_benchmark, running
from molflow.workflows.benchmark.problem import Problem, Split

METHODS = ["CQR", "DQR", "MCCP", "MCD", "MCQR", "NF", "Constant", "MAPIE", "MCNF", "molflow"]
QUICK = """
data = "table.csv"
target = "y"
runs = 2
calibration_share = 0.5
published = {mlp = {epochs = 3, draws = 4}, flow = {epochs = 2}}
default = {folds = 2, mlp = {min_steps = 60, head_width = 16}, flow = {epochs = 5, folds = 2}}
"""


@pytest.fixture
def config(tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(0, 5, 150).repeat(2)
    pd.DataFrame({"x": x, "y": 3 * x + random.normal(size=300)}).to_csv(tmp_path / "table.csv", index=False)
    (path := tmp_path / "mine.toml").write_text(QUICK)
    return path


def test_a_users_table_is_compared_by_every_method_and_an_interrupted_run_resumes(config, run_cli, monkeypatch):
    folder, run_group, fitted = config.parent / "out", running.run_group, []

    def interrupted_once(group, *arguments):
        fitted.append(group)
        if len(fitted) == 5:
            raise KeyboardInterrupt
        return run_group(group, *arguments)

    monkeypatch.setattr(running, "run_group", interrupted_once)
    assert run_cli("benchmark", config, "-o", folder).exit_code != 0
    result = run_cli("benchmark", config, "-o", folder)
    assert fitted == ["published", "default", "mapie", "published", "default", "default", "mapie"]

    frame = pd.read_csv(folder / "results.csv")
    assert list(frame["method"]) == 2 * METHODS
    assert set(frame["n"]) == {30}
    own = frame[frame["method"] == "molflow"]
    assert own["coverage_90"].mean() > 0.75
    assert own["mae"].mean() < 2  # a constant has 3.75
    assert f"{own['width_90'].mean():.3f} ± {own['width_90'].std():.3f}" in result.stdout
    assert (folder / "summary.md").read_text(encoding="utf-8") == result.stdout
    assert sorted(path.stem for path in folder.glob("*.png")) == ["adaptivity", "coverage", "densities"]


def test_a_seed_fixes_the_figures_and_new_settings_or_data_are_never_answered_from_old_runs(config):
    def figures(folder, **changes):
        settings = BenchmarkConfig.from_toml(config).model_copy(update={"runs": 1, "compare": ("default",), **changes})
        return run_benchmark(settings, Problem.read(settings, config.parent), config.parent / folder).table()

    first = figures("a")
    assert figures("b") == first
    assert figures("a", seed=1) != first
    assert figures("a", default=BenchmarkConfig.from_toml(config).default.model_copy(update={"folds": 3})) != first
    table = pd.read_csv(config.parent / "table.csv")
    table.assign(x=table["x"] ** 2).to_csv(config.parent / "table.csv", index=False)
    assert figures("a") != first


def test_a_split_uses_each_row_once_and_keeps_copies_together(config):
    settings = BenchmarkConfig.from_toml(config).model_copy(update={"relative": True})
    problem = Problem.read(settings, config.parent)
    split = Split.draw(problem, settings, 0)
    parts = split.train, split.calibration, split.scored
    assert sorted(np.concatenate(parts)) == list(range(300))
    assert [len(set(problem.keys[part])) for part in parts] == [120, 15, 15]
    assert np.abs(split.y(split.train)).mean() == pytest.approx(1)
    assert set(Split.draw(problem, settings, 1).train) != set(split.train)


def test_molecules_are_read_in_log_units_without_their_bounds(root):
    settings = BenchmarkConfig(data="example_assay.csv", target="solubility (µM)")
    with pytest.warns(UserWarning, match="bounds"):
        problem = Problem.read(settings, root / "data")
    table = pd.read_csv(root / "data/example_assay.csv").iloc[problem.rows]
    assert problem.y == pytest.approx(np.log10(table["Solubility (µM)"].astype(float)) - 6)
    assert problem.smiles == list(table["smiles"])
    assert len(problem.inputs) == len(problem.y) > 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('data = "concret"', "neither a file"),
        ('data = "table.csv"', 'add target = "COLUMN"'),
        ('data = "table.csv"\ntarget = "y"\ntest_share = 0.05', "set test_share"),
        ('data = "romano_og"\nrun = 3', "did you mean 'runs'"),
        ('data = "romano_og"\npublished.folds = 5', "one quantile network"),
        ('data = "romano_og"\ndefault.split = "scaffold"', "remove split"),
        ('data = "moses"', "has no labels"),
    ],
)
def test_an_unusable_config_is_refused_before_any_work(config, run_cli, text, message):
    config.write_text(text)
    result = run_cli("benchmark", config, "-o", config.parent / "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (config.parent / "out").exists()


def test_the_papers_configs_name_known_sets_and_leave_the_recipes_alone(root):
    configs = [BenchmarkConfig.from_toml(path) for path in root.glob("configs/paper/*.toml")]
    assert len({config.data for config in configs} & {*datasets.registry(), *SYNTHETIC}) == 10
    assert not any(config.model_fields_set & {"published", "default"} for config in configs)
