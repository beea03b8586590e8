"""A user's own trained network as a `Backbone`."""

import difflib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from molflow.console import track
from molflow.errors import MolflowError
from molflow.uq.draws import Draws

_DROPOUTS = {F.dropout, F.dropout1d, F.dropout2d, F.dropout3d, F.alpha_dropout, F.feature_alpha_dropout}
_DROP_INTERNALLY = (nn.RNNBase, nn.MultiheadAttention)


def wrap(network: nn.Module, *, embedding: str, output: int | None = None, draws: int = 50) -> "Wrapped":
    """Make a trained torch or torch-geometric module a backbone for `MCNF`. The module is never changed.

    Args:
        network: Takes a tensor of rows or a batch of graphs, gives a prediction for each, and has dropout.
        embedding: The layer whose output is h(x), as `network.named_modules()` calls it.
        output: Which column is the prediction, if the network gives several.
        draws: Dropout draws for each row.
    """
    if not isinstance(network, nn.Module) or isinstance(network, torch.jit.ScriptModule):
        raise MolflowError(f"wrap needs a torch.nn.Module that is not scripted, not a {type(network).__name__}")
    layers = [name for name, _ in network.named_modules() if name]
    if embedding not in layers:
        close = difflib.get_close_matches(str(embedding), layers, n=20, cutoff=0)
        raise MolflowError(f"the network has no layer {embedding!r}; its layers include {', '.join(map(repr, close))}")
    if draws < 2:
        raise MolflowError(f"a spread needs at least 2 draws, not {draws}")
    return Wrapped(network, embedding, output, draws)


class Wrapped(nn.Module):
    """Runs each row by itself, as a batch of copies and from the same seed, so no other row can affect its draws."""

    def __init__(self, network: nn.Module, embedding: str, output: int | None, draws: int) -> None:
        super().__init__()
        self.network, self.embedding, self.output, self.draws = network, embedding, output, draws

    def extra_repr(self) -> str:
        return f"embedding={self.embedding!r}, output={self.output}, draws={self.draws}"

    @torch.no_grad()
    def draw(self, inputs: Any) -> Draws:
        """Draws for the rows of a tensor, an array or a DataFrame, or for a sequence of torch-geometric graphs."""
        if not len(inputs):
            raise MolflowError("there are no rows to score")
        weight = next(self.network.parameters(), torch.zeros(()))
        samples, embeddings = [], []
        with _dropout_only(self.network), _recording(self.network.get_submodule(self.embedding)) as recorded:
            for row in track(_rows(inputs, weight.dtype), "drawing"):
                recorded.clear()
                with _seeded(weight.device):
                    samples.append(self._prediction(self._run(row, weight.device)).float().cpu())
                if not recorded:
                    raise MolflowError(f"the network never runs its layer {self.embedding!r}: name another embedding")
                embeddings.append(recorded[-1])
        return Draws.of_one_network(torch.stack(samples), torch.stack(embeddings))

    def _run(self, row: Any, device: torch.device) -> Any:
        try:
            arguments, keywords = self._copies(row, device)
            with _ForceDropout():
                return self.network(*arguments, **keywords)
        except (RuntimeError, TypeError) as error:
            raise MolflowError(f"the network cannot read these inputs: {error}") from error

    def _copies(self, row: Any, device: torch.device) -> tuple[list[Any], dict[str, Any]]:
        """A batch of copies of the row, as the arguments that the network asks for."""
        if isinstance(row, Tensor):
            return [torch.stack([row.to(device)] * self.draws)], {}
        from torch_geometric.data import Batch

        batch = Batch.from_data_list([row] * self.draws).to(device)
        named = {name: batch[name] for name in inspect.signature(self.network.forward).parameters if name in batch}
        return ([], named) if len(named) > 1 else ([batch], {})

    def _prediction(self, result: Any) -> Tensor:
        """The draws, `(S,)`, out of what the network returned."""
        if not isinstance(result, Tensor) or result.shape[:1] != (self.draws,):
            found = f"shape {tuple(result.shape)}" if isinstance(result, Tensor) else f"a {type(result).__name__}"
            raise MolflowError(
                f"the network must return one tensor with a prediction for each row or graph, "
                f"but for {self.draws} of them it returned {found}"
            )
        columns = result.reshape(self.draws, -1)
        count = columns.shape[1]
        if (self.output is None and count > 1) or not -count <= (self.output or 0) < count:
            raise MolflowError(f"say which of the network's {count} outputs is the prediction: output=0 to {count - 1}")
        return columns[:, self.output or 0]


class _ForceDropout(TorchFunctionMode):
    """Turns on every call of a dropout function, which is also how the dropout modules work."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        forced = {"training": True} if func in _DROPOUTS else {}
        return func(*args, **{**(kwargs or {}), **forced})


@contextmanager
def _dropout_only(network: nn.Module) -> Iterator[None]:
    """Eval mode, which freezes batch norm, but for the layers whose dropout no function call shows."""
    modes = {layer: layer.training for layer in network.modules()}
    try:
        for layer in modes:
            layer.training = isinstance(layer, _DROP_INTERNALLY)
        yield
    finally:
        for layer, training in modes.items():
            layer.training = training


@contextmanager
def _recording(layer: nn.Module) -> Iterator[list[Tensor]]:
    """The layer's outputs, each averaged over its first axis: over the draws, and over a graph's nodes."""
    recorded: list[Tensor] = []

    def record(_layer: nn.Module, _inputs: Any, output: Any) -> None:
        first = output[0] if isinstance(output, tuple) else output
        recorded.append(first.float().mean(0).flatten().cpu())

    with layer.register_forward_hook(record):
        yield recorded


@contextmanager
def _seeded(device: torch.device) -> Iterator[None]:
    """The same random numbers each time, and the user's own stream as it was afterwards."""
    generator = torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
    state = generator.get_state()
    generator.manual_seed(0)
    try:
        yield
    finally:
        generator.set_state(state)


def _rows(inputs: Any, dtype: torch.dtype) -> Sequence[Any] | Tensor:
    """Graphs as they are; numbers as a tensor. Only a tensor of integers stays one, as indices."""
    if isinstance(inputs, Tensor):
        return inputs.to(dtype) if inputs.is_floating_point() else inputs
    if geometric := sys.modules.get("torch_geometric.data"):
        if isinstance(inputs, geometric.Batch):
            return inputs.to_data_list()
        if isinstance(next(iter(inputs)), geometric.Data | geometric.HeteroData):
            return inputs
    try:
        return torch.tensor(np.array(inputs, dtype=np.float64, order="C"), dtype=dtype)
    except (TypeError, ValueError) as error:
        raise MolflowError(f"the inputs must be rows of numbers, or a list of graphs: {error}") from None
