"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "data/README.md"]
BLOCK = re.compile(r"(<!-- not run: .*? -->\n+)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for skipped, language, code in blocks if not skipped and language in ("bash", "python")]


def commands(code):
    """The arguments of each `molflow` command, without what the shell does around it."""
    for line in code.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^|&& )molflow ([^|>]*)", line):
            yield shlex.split(found[1], comments=True)


@pytest.mark.filterwarnings("ignore::molflow.MolflowWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, run_cli, tmp_path, monkeypatch):
    for folder in "data", "configs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            for arguments in commands(code):
                result = run_cli(*arguments)
                assert result.exit_code == 0, f"molflow {shlex.join(arguments)}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme, ci = ((ROOT / name).read_text(encoding="utf-8") for name in ("README.md", ".ci/run"))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    (command,) = re.findall(r"^pip install .* && pytest.*", readme, re.MULTILINE)
    assert all(f"\n{step}\n" in ci.replace(" --quiet", "") for step in command.split(" && "))


def test_the_readme_shows_real_output(model):
    rows = re.findall(
        r"^ *(\w+) .*? (-?\d\.\d\d) +(-?\d\.\d\d) +(-?\d\.\d\d) ", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    drugs = dict(line.split(",") for line in (ROOT / "data/example_drugs.csv").read_text().splitlines())
    assert len(rows) >= 4
    for name, *shown in rows:
        prediction = model.predict(drugs[name])
        numbers = [values[0] for values in (prediction.median(), *prediction.interval())]
        assert list(map(float, shown)) == pytest.approx(numbers, abs=0.008)
