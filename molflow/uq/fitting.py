"""The flow's training loop."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from molflow.arrays import Ints
from molflow.config.flow import FlowConfig
from molflow.labels import Labels
from molflow.uq.conditioner import Conditioners
from molflow.uq.transforms import Flow, log_likelihood

_AVERAGING = 0.015  # weight of the newest step in the running average of the weights
_CHECK_EVERY = 10  # steps, at least
_PATIENCE = 120  # steps without a gain, at least
_PLENTY = 10_000  # rows, beyond which weight decay fades as a prior would
_BLOCK = 4096
_SURE = 2.0  # standard errors


def deal_folds(groups: ArrayLike, count: int, seed: int) -> Ints:
    """A fold for each row, `(N,)`, shared by the rows of a group."""
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    return np.random.default_rng(seed).permutation(len(names))[group] % count


@dataclass(frozen=True)
class Examples:
    """What the flow learns from.

    Attributes:
        context: `(N, C)`.
        errors: Each draw's error, `(N, S)`, or the error of their mean, `(N, 1)`.
        relations: Which labels are bounds, `(N,)`; None if none is.
        log_weights: log p / tau, where p is the label's likelihood under the normal fitted to the draws, `(N,)`.
        folds: The conditioner that leaves each row out, `(N,)`.
    """

    context: Tensor
    errors: Tensor
    relations: Tensor | None
    log_weights: Tensor
    folds: Tensor

    @classmethod
    def of(cls, context: Tensor, errors: Tensor, labels: Labels, folds: Ints, config: FlowConfig) -> Self:
        relations = torch.tensor(labels.relations) if labels.censored.any() else None
        mean, sd = errors.mean(1), errors.std(1, correction=0).clamp_min(1e-3)
        log_weights = log_likelihood(mean / sd, -sd.log(), relations) / config.tau
        errors = errors if config.mixture else mean[:, None]
        return cls(context, errors.float(), relations, log_weights.float().clamp_min(-1e30), torch.tensor(folds))

    def resampled_errors(self) -> Tensor:
        """The error of one random draw for each row, `(N,)`."""
        rows, draws = self.errors.shape
        return self.errors[torch.arange(rows), torch.randint(draws, (rows,))]


def train(conditioners: Conditioners, flow: Flow, examples: Examples) -> Tensor:
    """Fit the conditioners in place. Returns each row's parameters from the one that left it out, `(N, D)`."""
    if flow.config.folds == 1:
        for _ in _steps(conditioners, flow, examples):
            pass
    else:
        _train_in_stages(conditioners, flow, examples)
    return _held_out_parameters(conditioners, examples)


def _train_in_stages(conditioners: Conditioners, flow: Flow, examples: Examples) -> None:
    """Free more of the flow only where that clearly helps the rows left out.

    Freedom that the data do not call for makes the median worse, and gives the density peaks that are not there.
    """
    errors = examples.resampled_errors()
    first, *later = flow.stages()
    fit = _stop_early(conditioners, flow, examples, errors, first)
    for free in later:
        trial = copy.deepcopy(conditioners)
        gains = _stop_early(trial, flow, examples, errors, free) - fit
        if gains.sum() > _SURE * gains.std() * math.sqrt(len(gains)):
            conditioners.load_state_dict(trial.state_dict())
            fit += gains


def _steps(conditioners: Conditioners, flow: Flow, examples: Examples, free: Tensor | None = None) -> Iterator[int]:
    """Take one step of the optimiser at a time, and count them."""
    config, rows = flow.config, len(examples.context)
    groups = [
        {"params": list(conditioners.weights), "weight_decay": config.weight_decay * min(1, _PLENTY / rows)},
        {"params": [*conditioners.biases, conditioners.base], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=config.learning_rate, fused=True)
    fitted = (examples.folds != torch.arange(config.folds)[:, None]) | (config.folds == 1)
    step = 0
    for _ in range(config.epochs):
        errors = examples.resampled_errors()
        for batch in torch.randperm(rows).tensor_split(math.ceil(rows / config.batch_size)):
            relations = None if examples.relations is None else examples.relations[batch]
            z, log_slope = flow(conditioners(examples.context[batch]), free).call_and_ladj(errors[batch])
            fit = log_likelihood(z, log_slope, relations)
            optimizer.zero_grad()
            fit.backward(-examples.log_weights[batch].softmax(0) * fitted[:, batch])
            optimizer.step()
            yield (step := step + 1)


def _stop_early(conditioners: Conditioners, flow: Flow, examples: Examples, errors: Tensor, free: Tensor) -> Tensor:
    """Keep the running average of the weights from the step at which the rows left out were fitted best.

    All conditioners stop together, so that no fold's luck picks its own stopping point. Returns each row's weighted
    log likelihood there, at its one of `errors`.
    """
    weights = examples.log_weights.softmax(0)
    interval = max(_CHECK_EVERY, len(errors) // (2 * flow.config.batch_size))
    learner, average = copy.deepcopy(conditioners), copy.deepcopy(conditioners).requires_grad_(False)

    def held_out_fit() -> Tensor:
        z, log_slope = flow(_held_out_parameters(average, examples), free).call_and_ladj(errors)
        return log_likelihood(z, log_slope, examples.relations) * weights

    best, best_step = held_out_fit(), 0
    for step in _steps(learner, flow, examples, free):
        for kept, newest in zip(average.parameters(), learner.parameters(), strict=True):
            kept.lerp_(newest.detach(), max(_AVERAGING, 1 / step))
        if step % interval:
            continue
        if (fit := held_out_fit()).sum() > best.sum():
            best, best_step = fit, step
            conditioners.load_state_dict(average.state_dict())
        elif step - best_step > max(_PATIENCE, 4 * interval):
            break
    return best


@torch.no_grad()
def _held_out_parameters(conditioners: Conditioners, examples: Examples) -> Tensor:
    blocks = zip(examples.context.split(_BLOCK), examples.folds.split(_BLOCK), strict=True)
    return torch.cat([conditioners(context)[folds, torch.arange(len(folds))] for context, folds in blocks])
