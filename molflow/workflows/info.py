"""A model's card, as plain text."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from molflow import store
from molflow.console import counted, printable
from molflow.manifest import DataRecord, Manifest, locate, read_model_file
from molflow.tabular import TableFeaturizer

_WIDTH, _INDENT = 100, 14
_FIGURES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "spearman": "Spearman",
    "coverage_90": "90% coverage",
    "width_90": "median width",
    "interval_score_90": "interval score",
    "crps": "CRPS",
}


def describe(model: str | Path) -> str:
    manifest, arrays = read_model_file(model)
    facts = _facts(manifest, locate(model), keeps_structures="measured.smiles" in arrays)
    indent = " " * _INDENT
    return "\n".join(
        textwrap.fill(printable(text), _WIDTH, initial_indent=label.ljust(_INDENT), subsequent_indent=indent)
        for label, text in facts
    )


def _facts(manifest: Manifest, path: Path, *, keeps_structures: bool) -> Iterator[tuple[str, str]]:
    provenance = manifest.provenance
    yield "Predicts", str(manifest.targets[0])
    for number, paragraph in enumerate(filter(str.strip, provenance.description.split("\n\n"))):
        yield "" if number else "About", " ".join(paragraph.split())

    if isinstance(manifest.featurizer, TableFeaturizer):
        yield "Reads", f"a table with the columns {', '.join(column.name for column in manifest.featurizer.columns)}"
    else:
        yield "Reads", "structures as drawn, blind to stereo marks and isotopes"
    kind = "graph network" if manifest.gnn else "tabular network"
    yield "Model", f"{counted(manifest.members, kind)} with dropout, and a conditional flow"
    if provenance.start:
        yield "Tuned from", f"the model with fingerprint {provenance.start[:12]}"
    for number, record in enumerate(provenance.data):
        yield "" if number else "Trained on", _data(record)

    figures = provenance.figures
    listed = ", ".join(f"{label} {figures[key]:.3g}" for key, label in _FIGURES.items() if key in figures)
    caveat = ", before calibration" if manifest.corrections else ""
    yield "In sample" if manifest.bare else "Out of fold", f"{counted(int(figures['n']), 'row')}{caveat}: {listed}"
    for correction in manifest.corrections:
        yield "Calibrated", str(correction)

    if keeps_structures:
        yield "Privacy", "THIS FILE HOLDS ITS TRAINING STRUCTURES and their values, to show neighbours"
        yield "", "To leave them out, train with keep_structures = false in the config"
    else:
        yield "Privacy", "holds no training rows, only hashes that tell whether a given row was among them"
    libraries = ", ".join(f"{name} {version}" for name, version in provenance.libraries.items())
    yield "Made with", f"seed {provenance.seed}, {libraries}"
    yield "File", f"{path.name}, {path.stat().st_size / 1e6:.1f} MB, format {store.FORMAT}"


def _data(record: DataRecord) -> str:
    credit = f" {record.credit}. Licence: {record.licence}." if record.credit else ""
    return f"{record.name}: {counted(record.rows, 'row')} ({record.use}), SHA-256 {record.sha256[:12]}.{credit}"
