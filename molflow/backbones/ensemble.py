"""Several networks behind one `Backbone`, with the context that the flow learns from."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from molflow.backbones.neighbours import ClusterIndex
from molflow.backbones.network import Network
from molflow.uq.draws import Draws

_EMBEDDING_AXES = 8  # of the common axes, the first few are h(x); neighbours are found in all of them


class Member(nn.Module):
    """A network, a map from its own features to axes that all members share, and its training rows on those axes.

    Attributes:
        projection: `(F + 1, D)`; its last row is the offset.
        spread: Widens the draws around their mean, so that a student's vary as much as its teachers' did.
    """

    projection: Tensor
    spread: Tensor

    def __init__(self, network: Network, projection: Tensor, index: ClusterIndex, spread: float = 1.0) -> None:
        super().__init__()
        self.network, self.index = network, index
        self.register_buffer("projection", projection)
        self.register_buffer("spread", torch.tensor(spread))

    @classmethod
    def restore(cls, network: Network, state: dict[str, Tensor]) -> Self:
        index = ClusterIndex(state["index.centres"], state["index.means"], state["index.spreads"])
        member = cls(network, state["projection"], index)
        member.load_state_dict(state)
        return member.eval()

    def observe(self, inputs: Any, shift: Tensor | None = None) -> tuple[Draws, Draws]:
        """The network's own draws, and the same with the common context, whose first extra column is novelty.

        The latter are moved by `shift`, `(N,)`.
        """
        own, features = self.network.draw_with_features(inputs)
        mean = own.samples.mean(-1, keepdim=True)
        centre = mean if shift is None else mean + shift.view_as(mean)
        points = project(features, self.projection)
        extra = torch.cat([self.index(points, centre.flatten()), self.network.describe(inputs)], dim=1)
        return own, Draws(centre + self.spread * (own.samples - mean), points[:, :_EMBEDDING_AXES], extra)


class Ensemble(nn.Module):
    """Pools its members' draws and averages their contexts.

    With `bare`, it has one member and gives only that network's draws and hidden layer, as the paper does.
    """

    def __init__(self, members: Sequence[Member], *, bare: bool = False) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.bare = bare

    def __iter__(self) -> Iterator[Member]:
        return (member for member in self.members if isinstance(member, Member))

    @property
    def networks(self) -> list[Network]:
        return [member.network for member in self]

    def draw(self, inputs: Any) -> Draws:
        return self.draw_with_novelty(inputs)[0]

    def draw_with_novelty(self, inputs: Any) -> tuple[Draws, Tensor]:
        """The draws, and each row's log distance from the training data, `(N,)`."""
        own, common = zip(*(member.observe(inputs) for member in self), strict=True)
        pooled = Draws(
            torch.cat([draws.samples for draws in common], dim=1),
            torch.stack([draws.embedding for draws in common]).mean(0),
            torch.stack([draws.extra for draws in common]).mean(0),
        )
        return own[0] if self.bare else pooled, pooled.extra[:, 0]


def project(features: Tensor, projection: Tensor) -> Tensor:
    return torch.addmm(projection[-1], features, projection[:-1])
