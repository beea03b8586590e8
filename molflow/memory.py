"""What a model remembers of its training rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from molflow.arrays import Bools, Ints
from molflow.labels import Labels
from molflow.store import Arrays, pack_lines, unpack_lines


@dataclass(frozen=True)
class Memory:
    """
    Attributes:
        seen: For each target, the sorted hashes of the rows that had a value for it.
        measured: The structures and their values of the first target, if the model was asked to keep them.
    """

    seen: tuple[Ints, ...]
    measured: tuple[list[str], Labels] | None = None

    def has_seen(self, keys: Ints, targets: Iterable[int]) -> Bools:
        return np.isin(keys, np.concatenate([np.empty(0, np.uint64), *(self.seen[target] for target in targets)]))

    def including(self, keys: Ints) -> Self:
        """With more rows seen for the first target."""
        return replace(self, seen=(np.union1d(self.seen[0], keys), *self.seen[1:]))

    def arrays(self) -> Arrays:
        arrays = {f"seen.{target}": keys for target, keys in enumerate(self.seen)}
        if self.measured is None:
            return arrays
        smiles, labels = self.measured
        kept = {"smiles": pack_lines(smiles), "values": labels.values, "relations": labels.relations}
        return arrays | {f"measured.{name}": array for name, array in kept.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, targets: int) -> Self:
        seen = tuple(arrays[f"seen.{target}"] for target in range(targets))
        if "measured.smiles" not in arrays:
            return cls(seen)
        labels = Labels(arrays["measured.values"], arrays["measured.relations"])
        return cls(seen, (unpack_lines(arrays["measured.smiles"]), labels))
