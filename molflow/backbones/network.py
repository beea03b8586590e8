"""What molflow's own networks share: a trunk that runs once, then a dense head with dropout."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from molflow.backbones.dropout import FixedDropout, drawing
from molflow.config.network import NetworkConfig
from molflow.uq.draws import Draws

QUANTILES = (0.05, 0.5, 0.95)
_ROWS_AT_ONCE = 80  # few enough for the activations to stay in the processor's cache
_DRAWN_ROWS_AT_ONCE = 6400


class Network(nn.Module, ABC):
    """A regressor with T outputs, and a `Backbone` for its first target.

    Attributes:
        centre, scale: From the standardised outputs to the targets' own units, `(T,)`.
        point: The output that predicts the first target.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, config: NetworkConfig, features: int, targets: int) -> None:
        super().__init__()
        self.config = config
        self.point = QUANTILES.index(0.5) if config.quantiles else 0
        self.norm = nn.BatchNorm1d(features) if config.batch_norm else nn.Identity()
        self.head = nn.Sequential()
        for width in [features, *[config.head_width] * (config.head_layers - 1)]:
            self.head.append(nn.Linear(width, config.head_width))
            self.head.append(nn.ReLU(inplace=True))
            self.head.append(FixedDropout(config.head_width, config.dropout, config.draws))
        outputs = len(QUANTILES) if config.quantiles else targets
        self.output = nn.Linear(config.head_width, outputs)
        self.register_buffer("centre", torch.zeros(outputs))
        self.register_buffer("scale", torch.ones(outputs))

    @abstractmethod
    def encode(self, inputs: Any) -> Tensor:
        """The trunk's features, `(N, F)`; `(S, N, F)` while drawing, if the trunk has dropout."""

    @abstractmethod
    def describe(self, inputs: Any) -> Tensor:
        """Features that need no training and help the flow, `(N, D)`, on the CPU."""

    def inherit(self, other: "Network", *, head: bool) -> None:
        """Take the weights of a network of the same shape: its trunk's, and perhaps its head's hidden layers'."""
        own = ("output.",) if head else ("output.", "head.", "norm.")
        weights = {name: weight for name, weight in other.named_parameters() if not name.startswith(own)}
        self.load_state_dict(weights, strict=False)

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that lie between two hidden layers."""
        outer = ("embed.", "output.")
        return [weight for name, weight in self.named_parameters() if weight.ndim == 2 and not name.startswith(outer)]

    def hidden(self, features: Tensor) -> Tensor:
        """The head's last hidden layer, `(..., N, H)`, from the trunk's features."""
        return self.head(self.norm(features.flatten(end_dim=-2)).view_as(features))

    def forward(self, inputs: Any) -> Tensor:
        """Standardised outputs, `(N, T)`."""
        return self.output(self.hidden(self.encode(inputs)))

    @torch.no_grad()
    def predict(self, inputs: Any) -> Tensor:
        """Outputs without dropout, `(N, T)`."""
        return torch.cat([self._in_units(self(batch)) for batch in _batches(inputs, _ROWS_AT_ONCE)])

    @torch.no_grad()
    def sample(self, inputs: Any, draws: int) -> Tensor:
        """Any number of dropout draws of every output, `(N, S, T)`."""
        batches = _batches(inputs, max(1, _DRAWN_ROWS_AT_ONCE // draws))
        with drawing(self, draws):
            return torch.cat([self._in_units(self(batch)).transpose(0, 1) for batch in batches])

    def draw(self, inputs: Any) -> Draws:
        return self.draw_with_features(inputs)[0]

    @torch.no_grad()
    def draw_with_features(self, inputs: Any) -> tuple[Draws, Tensor]:
        """The draws, with the last hidden layer's mean as h(x), and that beside the trunk's features, `(N, F + H)`."""
        samples, embeddings, trunks = [], [], []
        with drawing(self):
            for batch in _batches(inputs, _ROWS_AT_ONCE):
                features = self.encode(batch)
                hidden = self.hidden(features)
                samples.append(self._in_units(self.output(hidden))[..., self.point].T)
                embeddings.append(hidden.mean(0).cpu())
                trunks.append((features if features.ndim == 2 else features.mean(0)).cpu())
        embedding = torch.cat(embeddings)
        return Draws.of_one_network(torch.cat(samples), embedding), torch.cat([torch.cat(trunks), embedding], dim=1)

    def _in_units(self, outputs: Tensor) -> Tensor:
        return (self.centre + self.scale * outputs).cpu()


def _batches(inputs: Any, size: int) -> Iterator[Any]:
    """Slices of the inputs; one empty slice if there are none, so that results keep their shape."""
    for start in range(0, max(len(inputs), 1), size):
        yield inputs[start : start + size]
