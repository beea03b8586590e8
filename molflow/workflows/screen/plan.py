"""The plan of a screen: what is scored, how, and which records make each part. It is written once, before any part."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from molflow.config.base import Settings
from molflow.console import printable, track
from molflow.errors import MolflowError
from molflow.files import atomic, reason, sha256
from molflow.tables import open_table
from molflow.tables.names import unique
from molflow.workflows.scoring import Scorer

FORMAT = 1
# Readers of Parquet folders pass over names that start with an underscore.
PLAN_FILE = "_plan.json"


class Source(Settings):
    """An input file, known by its contents, so that it may be moved."""

    name: str
    sha256: str
    header: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return unique([name.strip() for name in self.header])


class Part(Settings):
    """`rows` records of input number `source`, from the bookmark `line`, `offset`."""

    source: int
    line: int
    offset: int
    rows: int


class Plan(Settings):
    format: int = FORMAT
    model_sha256: str
    options: dict[str, Any]
    sources: tuple[Source, ...]
    parts: tuple[Part, ...]

    @classmethod
    def for_folder(
        cls, folder: Path, paths: Sequence[Path], scorer: Scorer, smiles_column: str | None, part_rows: int
    ) -> Self:
        """The folder's plan if it has one and that is for the same work; else a new one, which is put there."""
        digests = [sha256(path) for path in paths]
        if len(set(digests)) < len(digests):
            twin = next(path for path, digest in zip(paths, digests, strict=True) if digests.count(digest) > 1)
            raise MolflowError(f"{twin} is given twice, or has a copy among the inputs. Give each file once")
        options = _options(scorer, smiles_column, part_rows)
        if not (folder / PLAN_FILE).exists():
            sources, parts = _divide(paths, digests, scorer.is_molecular, smiles_column, part_rows)
            cls(model_sha256=scorer.model_sha256, options=options, sources=sources, parts=parts)._write(folder)
        plan = cls._read(folder)
        if change := plan._change(scorer.model_sha256, digests, options):
            raise MolflowError(f"{folder} holds a screen with {change}. Resume it as it began, or give a new folder")
        return plan

    @property
    def identity(self) -> str:
        """Each part carries this, so a part of another screen cannot pass for one of this."""
        work = [self.format, self.model_sha256, self.options, [source.sha256 for source in self.sources]]
        return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()

    @property
    def columns(self) -> list[str]:
        """Those of every input."""
        return list(dict.fromkeys(name for source in self.sources for name in source.columns))

    def _change(self, model_sha256: str, digests: list[str], options: dict[str, Any]) -> str | None:
        if model_sha256 != self.model_sha256:
            return "another model"
        if digests != [source.sha256 for source in self.sources]:
            return f"other inputs, or the same in another order ({', '.join(s.name for s in self.sources[:5])})"
        changed = {name: self.options.get(name) for name in options if options[name] != self.options.get(name)}
        began = [f"--{name} was {_as_typed(value)}" for name, value in changed.items()]
        return f"other options ({'; '.join(began)})" if began else None

    def _write(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MolflowError(f"cannot make the folder {folder}: {reason(error)}") from None
        has_parts = any(folder.glob("part-*.parquet"))
        if (folder / PLAN_FILE).exists():  # another shard was quicker
            return
        if has_parts:
            raise MolflowError(
                f"{folder} has Parquet parts but no {PLAN_FILE}, so they are not ours. Give a new folder"
            )
        with atomic(folder / PLAN_FILE) as temporary:
            temporary.write_text(json.dumps(self.model_dump()), encoding="utf-8")

    @classmethod
    def _read(cls, folder: Path) -> Self:
        path = folder / PLAN_FILE
        try:
            content = json.loads(path.read_bytes())
            is_newer = content["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise MolflowError(f"{path} is damaged, so the screen cannot be resumed. Give a new folder") from None
        if is_newer:
            raise MolflowError(f"{path} has format {content['format']}, and this molflow reads up to {FORMAT}: upgrade")
        return cls.from_mapping(content, f"{path} is damaged")


def _options(scorer: Scorer, smiles_column: str | None, part_rows: int) -> dict[str, Any]:
    """All that changes a part, under the names of the command's options."""
    outputs = scorer.outputs
    return {
        "level": list(outputs.levels),
        "above": [threshold.text for threshold in outputs.above],
        "below": [threshold.text for threshold in outputs.below],
        "quantile": list(outputs.quantiles),
        "unit": outputs.unit and outputs.unit.symbol,
        "parent": scorer.parent,
        "smiles-column": smiles_column,
        "part-rows": part_rows,
    }


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        value = " and ".join(map(str, value))
    return "given" if value is True else str(value or "not given")


def _divide(
    paths: Sequence[Path], digests: list[str], structures: bool, smiles_column: str | None, part_rows: int
) -> tuple[tuple[Source, ...], tuple[Part, ...]]:
    """Read every input once, so that a cut-off file is found before hours of work, and note where parts start."""
    sources, parts = [], []
    names = [path.name for path in paths]
    for index, (path, digest) in enumerate(zip(paths, digests, strict=True)):
        with open_table(path, smiles_column=smiles_column, structures=structures) as table:
            start = table.tell()
            for count in track(table.skim(part_rows), f"dividing {path.name}"):
                parts.append(Part(source=index, line=start.line, offset=start.offset, rows=count))
                start = table.tell()
            name = path.name if names.count(path.name) == 1 else str(path)
            sources.append(Source(name=printable(name), sha256=digest, header=tuple(table.header)))
    return tuple(sources), tuple(parts)
