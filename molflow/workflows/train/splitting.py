"""The folds of a training run."""

import logging
import re
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from molflow.arrays import Bools, Ints
from molflow.config.recipe import Recipe
from molflow.console import counted
from molflow.errors import MolflowError
from molflow.tables import Chunk
from molflow.training.folds import NEVER_HELD_OUT, date_folds, random_folds, scaffold_folds
from molflow.training.recipe import FEWEST_ROWS
from molflow.workflows.train.rows import LabelledRows

if TYPE_CHECKING:
    from molflow.model import Model

log = logging.getLogger("molflow")

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?")
_SAME_PROPERTY = 0.8  # a correlation above this marks the same property under another name


def assign_folds(rows: LabelledRows, chunk: Chunk, recipe: Recipe, seed: int, seen: Ints) -> Ints:
    """A fold for each row. Those whose keys are `seen` are never held out: the starting model knows their values."""
    known = rows.labels.known[:, 0]
    leaky = np.isin(rows.keys, seen)
    scored = known & ~leaky
    if (known & leaky).any():
        count = counted((known & leaky).sum(), "row")
        if len(np.unique(rows.keys[scored])) < FEWEST_ROWS:
            raise MolflowError(
                f"the starting model has seen {count} of this file for the same property, and the other "
                f"{scored.sum()} are too few to learn honest intervals from: {FEWEST_ROWS} are needed. "
                "Train from scratch, or add new compounds"
            )
        log.info("the starting model has seen %s for the same property: trained on, but never held out", count)

    if recipe.split == "date":
        folds = date_folds(rows.keys, _days(chunk, recipe.date_column, rows.positions), scored, recipe.folds)
    elif recipe.split == "scaffold":
        if not rows.smiles:
            raise MolflowError("a scaffold split needs molecules, and this table has no structure column")
        from molflow.chem.splits import scaffolds

        folds = scaffold_folds(rows.keys, scaffolds(rows.smiles), scored, recipe.folds, seed)
    else:
        folds = random_folds(rows.keys, scored, recipe.folds, seed)
    return np.where(leaky, NEVER_HELD_OUT, folds)


def seen_for_same_property(start: "Model", rows: LabelledRows) -> Ints:
    """The keys of all rows for which `start` learnt what `rows` now measure, even under another name or unit."""
    target, labels = rows.targets[0], rows.labels[:, 0]
    predicted = start.backbone.networks[0].predict(rows.inputs).numpy()
    keys: list[Ints] = [np.empty(0, np.uint64)]
    for output, (theirs, seen) in enumerate(zip(start.manifest.targets, start.memory.seen, strict=True)):
        alike = theirs.name.casefold() == target.name.casefold() or (target.unit and theirs.unit == target.unit)
        shared = np.isin(rows.keys, seen) & labels.known
        if alike or _correlated(predicted[:, output], labels.values, shared):
            keys.append(seen)
    return np.concatenate(keys)


def _correlated(predicted: np.ndarray, measured: np.ndarray, rows: Bools) -> bool:
    if rows.sum() < 3 or not np.ptp(predicted[rows]) or not np.ptp(measured[rows]):
        return False
    return bool(abs(np.corrcoef(predicted[rows], measured[rows])[0, 1]) > _SAME_PROPERTY)


def _days(chunk: Chunk, column: str, positions: Ints) -> Ints:
    """Each row's date as a day number. A row from another file counts as the latest."""
    cells = chunk.column(column)
    return np.array([_day(cells[row], chunk.lines[row]) if row >= 0 else date.max.toordinal() for row in positions])


def _day(cell: str, line: int) -> int:
    try:
        if match := _YEAR_FIRST.fullmatch(cell.strip()):
            return date(*(int(part or 1) for part in match.groups())).toordinal()
        return date.fromisoformat(cell.strip()).toordinal()
    except ValueError:
        raise MolflowError(
            f"line {line}: cannot read the date {cell!r}. Write the year first, as in 2025-03-01: "
            "01/03/2025 may be January or March"
        ) from None
