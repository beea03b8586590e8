"""From a labelled file to a `Model`."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import molflow
from molflow.backbones.devices import choose_device
from molflow.config.network import ARCHITECTURE
from molflow.config.recipe import Recipe, Teaching
from molflow.console import counted
from molflow.errors import MolflowError, require_extra
from molflow.files import check_output
from molflow.manifest import DataRecord, Manifest, Provenance, locate
from molflow.memory import Memory
from molflow.model import Model, load
from molflow.training.checkpoints import Checkpoints
from molflow.training.members import Examples
from molflow.training.recipe import Fitted, Run, fit_examples
from molflow.uq.metrics import Scores
from molflow.workflows.train.rows import Featurizer, LabelledRows, choose_featurizer, read_extra, read_rows
from molflow.workflows.train.sources import Source, read_all
from molflow.workflows.train.splitting import assign_folds, seen_for_same_property

log = logging.getLogger("molflow")
_ROWS_FOR_STEADY_INTERVALS = 100
Config = Recipe | Mapping[str, Any] | str | Path | None


def train(
    data: Any,
    target: str | Sequence[str],
    *,
    name: str | None = None,
    unit: str | None = None,
    config: Config = None,
    start: Model | str | Path | None = None,
    seed: int = 0,
    smiles_column: str | None = None,
    device: str = "auto",
    checkpoints: str | Path | None = None,
) -> Model:
    """Train a graph model if the data has a column of structures, and otherwise a tabular one.

    Args:
        data: A DataFrame, or the path of a file.
        target: The column to predict. Any further ones are learnt beside it, to help; they may have gaps.
        name: What to call the target in the output.
        unit: The unit of its values, if the header does not say.
        config: A TOML file of settings, or a dict of the same.
        start: A molecular model to fine-tune, such as `"solubility"`.
        checkpoints: A folder that keeps each finished member, so that a second run need not train it again.
    """
    run = Run(seed, choose_device(device), Checkpoints(Path(checkpoints) if checkpoints else None))
    return Job(data, target, name, unit, config, start, smiles_column).fit(run)[0]


@dataclass(frozen=True)
class Job:
    """What to train; see `train`."""

    data: Any
    target: str | Sequence[str]
    name: str | None = None
    unit: str | None = None
    config: Config = None
    start: Model | str | Path | None = None
    smiles_column: str | None = None

    def to_file(self, output: Path, seed: int, device: str) -> None:
        """Train and save. Until then, finished members are kept beside the file, and a new run takes them up."""
        check_output(output, self.data, self.config, locate(self.start) if isinstance(self.start, str) else self.start)
        run = Run(seed, choose_device(device), Checkpoints(output.with_name(f"{output.name}.checkpoints")))
        self.fit(run)[0].save(output)
        run.checkpoints.discard()
        log.info("saved %s", output)

    def fit(self, run: Run) -> tuple[Model, Fitted]:
        recipe = _read_recipe(self.config)
        parent = load(self.start, device="cpu") if isinstance(self.start, str | os.PathLike) else self.start
        if parent:
            recipe, run = _for_fine_tuning(recipe, parent), replace(run, start=parent.backbone.networks)

        structures = True if parent or self.smiles_column else None
        source = Source.read(self.data, smiles_column=self.smiles_column, structures=structures)
        columns = self._columns(source)
        featurizer, excluded = choose_featurizer(source.chunk, columns, recipe), _excluded(recipe)
        rows = read_rows(source, featurizer, columns, excluded, name=self.name, unit=self.unit)
        for extra in recipe.extra:
            rows = rows.joined_with(read_extra(extra, excluded), pool_neutral=extra.pool_neutral)

        seen = seen_for_same_property(parent, rows) if parent else np.empty(0, np.uint64)
        folds = assign_folds(rows, source.chunk, recipe, run.seed, seen)
        if recipe.teaching:
            run, libraries = _with_teaching(run, recipe, recipe.teaching, rows, excluded)
            rows = replace(rows, records=rows.records + libraries)

        log.info("training %s on %s", counted(recipe.folds, "member"), counted(len(rows.keys), "row"))
        fitted = fit_examples(Examples(rows.inputs, rows.labels, rows.keys, folds, rows.pooled), recipe, run)
        manifest = _manifest(rows, featurizer, recipe, fitted, run.seed, parent)
        return Model(manifest, fitted.backbone, fitted.head, _memory(rows, recipe).including(seen)), fitted

    def _columns(self, source: Source) -> list[str]:
        names = [self.target] if isinstance(self.target, str) else self.target
        if not names:
            raise MolflowError("name the column to predict as the target")
        return list(dict.fromkeys(map(source.chunk.find, names)))


def _read_recipe(config: Config) -> Recipe:
    if isinstance(config, Recipe):
        return config
    return Recipe.from_toml(config) if isinstance(config, str | os.PathLike) else Recipe.from_mapping(config or {})


def _excluded(recipe: Recipe) -> frozenset[str]:
    if not recipe.exclude:
        return frozenset()
    from molflow.chem.splits import skeletons

    return frozenset(skeletons(text for source in read_all(recipe.exclude) for text in source.chunk.structures or []))


def _for_fine_tuning(recipe: Recipe, parent: Model) -> Recipe:
    """The recipe with the starting model's architecture, and gentler training unless the user set it."""
    if parent.manifest.gnn is None:
        raise MolflowError("only a molecular model can be fine-tuned: train a tabular one from scratch")
    chosen, theirs = recipe.gnn.model_dump(exclude_unset=True), parent.manifest.gnn.model_dump(include=ARCHITECTURE)
    if clash := next((key for key, value in theirs.items() if chosen.get(key, value) != value), None):
        raise MolflowError(f"the starting model has gnn.{clash} = {theirs[clash]}, which fine-tuning cannot change")
    return recipe.model_copy(update={"gnn": recipe.gnn.for_fine_tuning().model_copy(update=theirs)})


def _with_teaching(
    run: Run, recipe: Recipe, settings: Teaching, rows: LabelledRows, excluded: frozenset[str]
) -> tuple[Run, tuple[DataRecord, ...]]:
    require_extra("teaching", "sklearn")
    from molflow.training.corpus import Corpus
    from molflow.training.teaching import Tutor

    sources = read_all(settings.libraries)
    libraries = [source.chunk.structures or [] for source in sources]
    corpus = Corpus.build(rows.smiles, libraries, excluded, settings, run.checkpoints)
    tutor = Tutor(corpus, settings, run.checkpoints, run.device)
    pretrained = tutor.pretrain(recipe.gnn) if settings.pretraining_epochs and not run.start else None
    records = tuple(source.record("unlabelled", min(len(source.chunk), settings.library_rows)) for source in sources)
    return replace(run, pretrained=pretrained, tutor=tutor if settings.student_epochs else None), records


def _manifest(
    rows: LabelledRows, featurizer: Featurizer, recipe: Recipe, fitted: Fitted, seed: int, parent: Model | None
) -> Manifest:
    figures = _held_out_figures(fitted)
    libraries = ["torch", "zuko", "numpy", *(["torch-geometric", "rdkit"] if rows.smiles else [])]
    provenance = Provenance(
        description=recipe.description,
        data=rows.records,
        recipe=recipe.model_dump(mode="json", exclude={"description"}),
        seed=seed,
        libraries={"molflow": molflow.__version__} | {library: version(library) for library in libraries},
        figures=figures,
        start=parent.fingerprint if parent else None,
    )
    return Manifest(
        targets=rows.targets,
        featurizer=featurizer,
        gnn=recipe.gnn if rows.smiles else None,
        mlp=None if rows.smiles else recipe.mlp,
        members=len(fitted.backbone.members),
        bare=fitted.backbone.bare,
        flow=recipe.flow,
        context_size=fitted.head.context_size,
        domain_limits=fitted.domain_limits,
        provenance=provenance,
    )


def _held_out_figures(fitted: Fitted) -> dict[str, float]:
    """The metrics that have a value. The user is told the main ones."""
    summary = Scores.of(fitted.held_out, fitted.labels).summary()
    figures = {key: value for key, value in summary.items() if value is not None and np.isfinite(value)}
    kind, rows = "in sample" if fitted.backbone.bare else "out of fold", counted(len(fitted.rows), "row")
    log.info("%s, %s: MAE %.3g, and the 90%% interval covers %.2f", kind, rows, figures["mae"], figures["coverage_90"])
    if len(fitted.rows) < _ROWS_FOR_STEADY_INTERVALS:
        log.info("intervals learnt from so few rows may be well off: check them on new rows with `molflow evaluate`")
    return figures


def _memory(rows: LabelledRows, recipe: Recipe) -> Memory:
    seen = tuple(np.unique(rows.keys[known]) for known in rows.labels.known.T)
    if not (recipe.keep_structures and rows.smiles):
        return Memory(seen)
    scored = np.flatnonzero(rows.labels.known[:, 0] & ~rows.pooled)
    return Memory(seen, ([rows.smiles[row] for row in scored], rows.labels[scored, 0]))
