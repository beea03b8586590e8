"""What a finished screen found. Parts are read one at a time."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import compute, parquet

from molflow.console import track
from molflow.errors import MolflowError
from molflow.files import atomic
from molflow.outputs import Outputs
from molflow.tables.formats import Delimiter
from molflow.tables.names import unique
from molflow.tables.results import as_texts

SUMMARY_FILE = "_summary.json"
TOP_FILE = "_top.csv"


@dataclass
class Summary:
    """
    Attributes:
        expected: For each threshold's column, its sum: the expected number of rows that truly pass.
        top: The best rows by the first threshold, if any were asked for.
    """

    statuses: Counter[str] = field(default_factory=Counter)
    domains: Counter[str] = field(default_factory=Counter)
    expected: dict[str, float] = field(default_factory=dict)
    top: pa.Table | None = None

    @property
    def expected_in_top(self) -> dict[str, float]:
        return {} if self.top is None else {name: _total(self.top[name]) for name in self.expected}


def threshold_columns(outputs: Outputs) -> list[str]:
    sides = {"above": outputs.above, "below": outputs.below}
    return [f"p_{side}_{threshold.text}" for side, thresholds in sides.items() for threshold in thresholds]


def summarize(parts: Sequence[Path], own_columns: list[str], outputs: Outputs, top: int | None) -> Summary:
    status, domain, *chances = unique(["status", "domain", *threshold_columns(outputs)], taken=own_columns)
    summary = Summary(expected=dict.fromkeys(chances, 0.0))
    for path in track(parts, "summing up"):
        try:
            rows = parquet.ParquetFile(path).read(None if top else [status, domain, *chances], use_threads=False)
        except (OSError, pa.ArrowException):
            raise MolflowError(f"{path} is damaged. Remove it and run the same command again") from None
        summary.statuses.update(rows[status].to_pylist())
        summary.domains.update(filter(None, rows[domain].to_pylist()))
        for name in chances:
            summary.expected[name] += _total(rows[name])
        if top:
            summary.top = _best(summary.top, rows, chances[0], top)
    return summary


def write_summary(summary: Summary, folder: Path) -> None:
    content: dict[str, Any] = {
        "rows": summary.statuses.total(),
        "status": summary.statuses,
        "domain": summary.domains,
        "expected_passes": summary.expected,
    }
    if summary.top is None:
        (folder / TOP_FILE).unlink(missing_ok=True)
    else:
        content["top"] = {"rows": len(summary.top), "expected_passes": summary.expected_in_top}
        with atomic(folder / TOP_FILE) as temporary:
            temporary.write_bytes(_as_csv(summary.top))
    with atomic(folder / SUMMARY_FILE) as temporary:
        temporary.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _best(kept: pa.Table | None, rows: pa.Table, column: str, count: int) -> pa.Table:
    """The sort is stable, so of equal rows the earlier wins."""
    floor = kept[column][-1].as_py() if kept is not None and len(kept) == count else -1.0
    better = rows.filter(compute.greater(rows[column], floor))
    if kept is not None and not len(better):
        return kept
    return pa.concat_tables([better] if kept is None else [kept, better]).sort_by([(column, "descending")])[:count]


def _total(column: Any) -> float:
    return compute.sum(column).as_py() or 0.0


def _as_csv(rows: pa.Table) -> bytes:
    delimiter = Delimiter()
    columns = [
        as_texts(column.to_numpy())
        if pa.types.is_floating(column.type)
        else delimiter.guard(column.cast("string").fill_null("").to_pylist())
        for column in rows.columns
    ]
    encoded = delimiter.encode([delimiter.guard(rows.column_names), *zip(*columns, strict=True)])
    delimiter.report()
    return encoded
