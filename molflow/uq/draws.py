"""All that the flow head ever sees of a backbone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Draws:
    """Monte Carlo draws and what is known about each of N rows, on the CPU.

    Attributes:
        samples: S dropout draws from each of M members, in the target's unit, `(N, M, S)`.
        embedding: h(x), `(N, H)`.
        extra: Further context, such as descriptors and neighbour statistics, `(N, E)`. E may be 0.
    """

    samples: Tensor
    embedding: Tensor
    extra: Tensor

    @classmethod
    def of_one_network(cls, samples: Tensor, embedding: Tensor) -> Self:
        """Draws from `samples` of shape `(N, S)`, with no extra context."""
        return cls(samples.unsqueeze(1), embedding, embedding[:, :0])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            torch.cat([part.samples for part in parts]),
            torch.cat([part.embedding for part in parts]),
            torch.cat([part.extra for part in parts]),
        )

    @property
    def pooled(self) -> Tensor:
        """Every member's draws side by side, `(N, M * S)`."""
        return self.samples.flatten(1)

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.samples[rows], self.embedding[rows], self.extra[rows])
