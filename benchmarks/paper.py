"""The tables and pictures of docs/paper.md, from the configs in configs/paper. It takes 90 minutes on one core.

    for name in boston concrete abalone protein superconductivity lovric2021; do molflow data get $name; done
    python benchmarks/paper.py

It resumes, and takes up whatever `molflow benchmark configs/paper/NAME.toml` has left in runs/NAME.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from molflow import datasets
from molflow.config.benchmark import BenchmarkConfig
from molflow.workflows.benchmark import pictures, run_benchmark
from molflow.workflows.benchmark.problem import Problem
from molflow.workflows.benchmark.results import Results, markdown, spread

ROOT = Path(__file__).parents[1]
METHODS = ("CQR", "DQR", "MCCP", "MCD", "MCQR", "MCNF", "NF")
# Table 1 of Sosa Marco et al. 2025: coverage / median width.
PAPER = {
    "Boston": ".957/.820 .950/.543 .961/.777 .726/.254 .949/.541 .904/.409 .782/.277",
    "Concrete": ".938/.660 .952/.689 .942/.682 .601/.290 .949/.688 .920/.491 .814/.366",
    "Abalone": ".904/.574 .915/.586 .898/.569 .341/.132 .914/.587 .886/.514 .874/.507",
    "Protein": ".899/1.827 .922/1.861 .901/1.828 .354/.406 .921/1.857 .927/1.781 .887/1.673",
    "Wave": ".898/.010 .962/.016 .900/.010 .828/.009 .964/.016 .938/.013 .807/.006",
    "Superconductivity": ".899/.847 .934/.879 .902/.857 .482/.270 .934/.888 .912/.791 .866/.679",
    "Romano-OG": ".915/3.631 .900/3.567 .911/3.604 .239/.348 .901/3.573 .926/3.321 .912/3.371",
    "Romano-Mod": ".912/.424 .948/.495 .918/.401 .540/.138 .966/.505 .952/.438 .876/.382",
    "Solubility": ".922/1.700 .860/1.155 .947/1.685 .537/.504 .910/1.289 .891/1.184 .831/1.021",
}
Rows = Iterator[list[object]]


def run(name: str, folder: Path) -> Results | None:
    """None for a set that has not been downloaded."""
    path = ROOT / f"configs/paper/{name.lower().replace('-', '_')}.toml"
    config = BenchmarkConfig.from_toml(path)
    if config.data in datasets.registry() and not datasets.is_cached(config.data):
        return None
    return run_benchmark(config, Problem.read(config, path.parent), folder / path.stem)


def mean(results: Results, method: str, figure: str) -> float:
    return results.frame.query("method == @method")[figure].mean()


def cell(results: Results, method: str, figure: str) -> str:
    return spread(results.frame.query("method == @method")[figure])


def published(sets: dict[str, Results]) -> Rows:
    yield ["Data", "Runs", "Coverage", "Paper", "Median width", "Paper", "Ratio", "Reproduced"]
    for name, printed in PAPER.items():
        coverage, width = map(float, printed.split()[METHODS.index("MCNF")].split("/"))
        if not (results := sets.get(name)):
            yield [name, "not run", "", f"{coverage:.3f}", "", f"{width:.3f}", "", ""]
            continue
        ratio = mean(results, "MCNF", "width_90") / width
        close = abs(mean(results, "MCNF", "coverage_90") - coverage) <= 0.04 and abs(ratio - 1) <= 0.2
        ours = cell(results, "MCNF", "coverage_90"), cell(results, "MCNF", "width_90")
        verdict = "yes" if close else "**no**"
        yield [name, len(results.runs), ours[0], f"{coverage:.3f}", ours[1], f"{width:.3f}", f"{ratio:.2f}", verdict]


def baselines(sets: dict[str, Results]) -> Rows:
    others = [method for method in METHODS if method != "MCNF"]
    yield ["Data", "", *others]
    for name, results in sets.items():
        ours = (f"{mean(results, own, 'coverage_90'):.3f}/{mean(results, own, 'width_90'):.3f}" for own in others)
        printed = dict(zip(METHODS, PAPER[name].split(), strict=True))
        yield [name, "ours", *(text.removeprefix("0").replace("/0.", "/.") for text in ours)]
        yield ["", "paper", *(printed[method] for method in others)]


def default(sets: dict[str, Results]) -> Rows:
    methods = ["molflow", "MCNF", "CQR", "MCCP", "Constant", "MAPIE"]
    yield ["Data", "molflow's coverage", "MAPIE's coverage", *methods]
    for name, results in sets.items():
        best = min(methods, key=lambda method: mean(results, method, "interval_score_90"))
        scores = {method: cell(results, method, "interval_score_90") for method in methods}
        scores[best] = f"**{scores[best]}**"
        yield [name, *(cell(results, method, "coverage_90") for method in ("molflow", "MAPIE")), *scores.values()]


def outliers(results: Results) -> Rows:
    figures = {"coverage_90": "Coverage", "width_90": "Median width", "interval_score_90": "Interval score"}
    yield ["tau", *figures.values()]
    methods = {results.config.published.flow.tau: "MCNF"} | {tau: f"MCNF tau={tau:g}" for tau in results.config.taus}
    for tau, method in methods.items():
        yield [f"{tau:g}", *(cell(results, method, figure) for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs"), help="where the runs are kept")
    folder = parser.parse_args().folder
    sets = {name: results for name in PAPER if (results := run(name, folder))}
    study = run("outliers", folder)
    for rows in published(sets), baselines(sets), default(sets), outliers(study):
        print(markdown(list(rows)), end="\n\n")
    pictures.draw_tradeoff(sets, ROOT / "docs/images/paper-coverage.png")
    pictures.draw_adaptivity(sets, ROOT / "docs/images/paper-adaptivity.png")
    pictures.draw_densities(sets["Romano-Mod"], ROOT / "docs/images/paper-peaks.png")


if __name__ == "__main__":
    main()
