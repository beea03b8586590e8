"""The training loop of molflow's own networks."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from molflow.arrays import Floats
from molflow.backbones.muon import Muon
from molflow.backbones.network import QUANTILES, Network
from molflow.config.network import NetworkConfig
from molflow.console import track
from molflow.errors import MolflowError
from molflow.labels import Labels


def train_network(
    network: Network, inputs: Any, labels: Labels, config: NetworkConfig, side_weight: float, description: str
) -> None:
    """Train in place, with torch's global generator, and leave the network in eval mode.

    Args:
        labels: `(N, T)`, with gaps. A bound costs nothing while the prediction lies on its side.
        side_weight: Of every target but the first in the loss.
    """
    device = network.centre.device
    centre, scale = _location_and_scale(labels, config)
    network.centre[:], network.scale[:] = torch.from_numpy(centre), torch.from_numpy(scale)
    weights = np.where(np.arange(len(centre)) == 0, 1, side_weight)
    values, relations, importance = (
        torch.tensor(array, dtype=torch.float32, device=device)
        for array in (np.nan_to_num((labels.values - centre) / scale), labels.relations, weights * labels.known)
    )

    batches = math.ceil(len(labels) / config.batch_size)
    epochs = max(config.epochs, math.ceil(config.min_steps / batches))
    one_cycle = config.schedule == "one-cycle"
    parameters = list(network.parameters())
    optimizers = _optimizers(network, config)

    network.train()
    for epoch in track(range(epochs), description, total=epochs):
        # Batches of nearly equal size, since batch norm cannot take a last one of a single row.
        for batch, rows in enumerate(torch.randperm(len(labels)).tensor_split(batches)):
            errors = values[rows] - network(inputs[rows.numpy()])
            errors = errors.masked_fill(errors * relations[rows] < 0, 0)
            loss = (_loss(errors, config) * importance[rows]).sum(1).mean()
            loss.backward()
            if one_cycle:
                torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            progress = (epoch * batches + batch + 0.5) / (epochs * batches)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = config.learning_rate * (_one_cycle(progress) if one_cycle else 1)
                optimizer.step()
                optimizer.zero_grad()
        if not loss.isfinite():
            raise MolflowError("training diverged: set a lower learning_rate in the config")
    network.eval()


def _optimizers(network: Network, config: NetworkConfig) -> list[torch.optim.Optimizer]:
    rate, decay = config.learning_rate, config.weight_decay
    matrices = network.hidden_matrices() if config.muon else []
    others = [parameter for parameter in network.parameters() if all(parameter is not matrix for matrix in matrices)]
    adam = torch.optim.AdamW if config.schedule == "one-cycle" else torch.optim.Adam
    optimizers: list[torch.optim.Optimizer] = [adam(others, rate, weight_decay=decay, fused=True)]
    return [*optimizers, Muon(matrices, rate, decay)] if matrices else optimizers


def _location_and_scale(labels: Labels, config: NetworkConfig) -> tuple[Floats, Floats]:
    """What each target is shifted and then divided by, `(T,)`; 0 and 1 where they are undefined."""
    values = np.ma.masked_invalid(labels.values)
    scale = (values.std(axis=0) if config.centred else abs(values).mean(axis=0)).filled(1)
    return values.mean(axis=0).filled(0) * config.centred, np.where(scale > 0, scale, 1)


def _one_cycle(progress: float, warm_up: float = 0.08) -> float:
    return min(progress / warm_up, (1 - progress) / (1 - warm_up))


def _loss(errors: Tensor, config: NetworkConfig) -> Tensor:
    if config.quantiles:
        return errors * (errors.new_tensor(QUANTILES) - (errors < 0).float())
    return torch.nn.functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=config.huber)
