"""How a model does on a user's measurements, beside what could be had without it."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from molflow.arrays import Floats
from molflow.console import counted, printable
from molflow.labels import Labels
from molflow.measured import Measured
from molflow.report.figures import BOUNDS_NOTE, Table, as_text, compared, shown
from molflow.uq.conformal import conformal_size
from molflow.uq.correction import normal_score
from molflow.uq.metrics import LEVEL, Pit, Scores, errors, interval_score
from molflow.uq.predictive import Predictive

_FEWEST_ROWS = 10  # distinct ones, for ranges, baselines and a verdict
_GOOD_COVERAGE = (0.87, 0.94)
_SURE = normal_score(0.95)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Made by `molflow.evaluate`. Print it, or read its `figures`."""

    measured: Measured

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.measured.prediction.predictive, self.measured.labels)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The metrics on all rows, then their ranges, the baselines and the subsets. One that has no value is None."""
        measured, scores = self.measured, self.scores
        domains, enough = np.array(measured.prediction.domain), len(set(measured.keys)) >= _FEWEST_ROWS

        def subsets(masks: dict[str, Any]) -> dict[str, Any]:
            return {name: scores[rows].summary() for name, rows in masks.items() if rows.any()}

        figures = scores.summary() | {
            "n_bounds": int(measured.labels.censored.sum()),
            "n_seen": int(measured.seen.sum()),
            "ranges": scores.ranges(measured.keys) if enough else {},
            "baselines": {name: plain.summary() for name, plain in _baselines(scores).items() if enough},
            "by_domain": subsets({name: domains == name for name in ("in", "edge", "out")}),
            "by_overlap": subsets({"unseen": ~measured.seen, "seen": measured.seen}),
            "verdict": self._verdict(),
        }
        return _without_nan(figures)

    @property
    def tables(self) -> dict[str, Table]:
        figures = self.figures
        baselines = {name.replace("_", " "): values for name, values in figures["baselines"].items()}
        ranges = {"95% range": figures["ranges"]} if figures["ranges"] else {}
        tables = {"All rows": {"model": figures, **ranges, **baselines}, "By domain": figures["by_domain"]}
        if figures["n_seen"]:
            tables["By whether the model learnt from the row"] = figures["by_overlap"]
        return {title: compared(columns) for title, columns in tables.items()}

    @property
    def notes(self) -> list[str]:
        notes = [f"Errors and widths are in {printable(str(self.measured.prediction.target))}."]
        if self.figures["baselines"]:
            notes.append("Both baselines are fitted to these very rows, which favours them.")
        if bounds := self.figures["n_bounds"]:
            notes.append(f"The rows include {counted(bounds, 'bound')}. {BOUNDS_NOTE}")
        return notes

    def __repr__(self) -> str:
        tables = [f"{title}\n{as_text(table)}" for title, table in self.tables.items()]
        prose = [textwrap.fill(" ".join(sentences), 100) for sentences in (self.notes, self.figures["verdict"])]
        return "\n\n".join([*tables, *prose])

    def _verdict(self) -> list[str]:
        """In plain sentences, from the rows that the model has not seen."""
        measured, rows = self.measured, ~self.measured.seen
        distinct, sentences = len(set(measured.keys[rows])), []
        if seen := measured.seen.sum():
            sentences.append(
                f"The model was trained or calibrated on {seen:,} of the {counted(len(rows), 'row')}. "
                "That flatters the overall figures, so this verdict leaves those rows out."
            )
        if distinct < _FEWEST_ROWS:
            return [*sentences, f"A verdict needs {_FEWEST_ROWS} distinct unseen rows, and there are {distinct}."]
        scores, pit = self.scores[rows], Pit.of(measured.prediction.predictive[rows], measured.labels[rows])
        findings = [
            _on_coverage(scores.covered.mean(), distinct),
            _on_offset(pit.below(0.5).mean(), distinct),
            *_on_baselines(scores, distinct),
        ]
        return [*sentences, *filter(None, findings)]


def _baselines(scores: Scores) -> dict[str, Scores]:
    """Normals of the one width that covers 90% of these rows: around the model's medians, and around the labels'."""
    labels = scores.labels
    centres = {"constant_width": scores.median, "predict_median": np.full(len(labels), np.median(labels.values))}
    return {name: Scores.of(_covering(centre, labels), labels) for name, centre in centres.items()}


def _covering(centre: Floats, labels: Labels) -> Predictive:
    size = conformal_size(labels.values - centre, labels.relations, LEVEL)
    return Predictive.normal(centre, size * (1 + 1e-6) / normal_score(LEVEL))  # rounding must not lose the last row


def _on_coverage(coverage: float, count: int) -> str:
    held = f"the 90% intervals hold {coverage:.0%} of the measurements"
    chance = _SURE * math.sqrt(LEVEL * (1 - LEVEL) / count)
    if _GOOD_COVERAGE[0] <= coverage <= _GOOD_COVERAGE[1]:
        return f"The intervals are about right: {held}, give or take {chance:.0%}."
    if abs(coverage - LEVEL) <= chance:
        return f"The intervals may be right: {held}, which is within chance for so few rows."
    if coverage < LEVEL:
        return f"The intervals are too narrow: {held}. Run `molflow calibrate` before you trust them."
    return f"The intervals are wider than they need be: {held}. `molflow calibrate` would narrow them."


def _on_offset(below: float, count: int) -> str:
    if abs(below - 0.5) < max(0.1, _SURE * 0.5 / math.sqrt(count)):
        return ""
    way, side = ("high", "below") if below > 0.5 else ("low", "above")
    return f"The predictions run {way}: {max(below, 1 - below):.0%} of the measurements lie {side} them."


def _on_baselines(scores: Scores, count: int) -> list[str]:
    def compare(ours: Floats, theirs: Floats, rival: str, metric: str) -> str:
        gains = theirs - ours
        clear = abs(gains.mean()) > _SURE * gains.std() / math.sqrt(count - 1)
        word = "about as good as" if not clear else "better than" if gains.mean() > 0 else "worse than"
        return f"{word} {rival} ({metric} {shown(ours.mean())} against {shown(theirs.mean())})."

    constant, median = _baselines(scores).values()
    ours, theirs = (np.abs(errors(each.median, each.labels)) for each in (scores, median))
    points = compare(ours, theirs, "always guessing the median", "MAE")
    ours, theirs = (interval_score(each.lower, each.upper, each.labels) for each in (scores, constant))
    intervals = compare(ours, theirs, "one width for all rows", "interval score")
    return [f"The predictions are {points}", f"The intervals are {intervals}"]


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
