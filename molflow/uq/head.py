"""The MCNF head: from a backbone's draws to a distribution for each row."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from molflow.arrays import Ints
from molflow.config.flow import FlowConfig
from molflow.errors import MolflowError
from molflow.labels import Labels
from molflow.uq import recalibration
from molflow.uq.conditioner import Conditioners
from molflow.uq.draws import Draws
from molflow.uq.fitting import Examples, deal_folds, train
from molflow.uq.predictive import Predictive
from molflow.uq.transforms import Flow

_FEWEST_ROWS = 5


class FlowHead(nn.Module):
    """
    Attributes:
        context_range: The least and the greatest value of each context column among the fitted rows, `(2, C)`.
        context_moments: Their mean and standard deviation, `(2, C)`.
        error_scale: The size of a typical error, which is the flow's unit.
        warp: The parameters of the recalibration.
    """

    context_range: Tensor
    context_moments: Tensor
    error_scale: Tensor
    warp: Tensor

    def __init__(self, config: FlowConfig, context_size: int) -> None:
        super().__init__()
        self.config, self.context_size, self.flow = config, context_size, Flow(config)
        base = 2 * config.trainable_base
        self.conditioners = Conditioners(
            config.folds, [context_size, *config.hidden, sum(self.flow.sizes) - base], base
        )
        self.register_buffer("context_range", torch.zeros(2, context_size))
        self.register_buffer("context_moments", torch.ones(2, context_size))
        self.register_buffer("error_scale", torch.ones(()))
        self.register_buffer("warp", torch.zeros(recalibration.SIZE))

    @torch.no_grad()
    def forward(self, draws: Draws) -> Predictive:
        predictive = self._predictive(draws, self.conditioners(self._scaled(context_of(draws))).mean(0))
        return predictive.warped(recalibration.recalibration(self.warp)) if self.config.folds > 1 else predictive

    def _scaled(self, context: Tensor) -> Tensor:
        """Standardised, and held within the fitted range, beyond which a perceptron's output means nothing."""
        if not self.config.standardize:
            unit = self.error_scale
            return torch.cat([context[:, :1] / unit, context[:, 1:2] - 2 * unit.log(), context[:, 2:]], dim=1)
        mean, sd = self.context_moments
        return 2 * ((context.clamp(*self.context_range) - mean) / (2 * sd)).asinh()

    def _predictive(self, draws: Draws, parameters: Tensor) -> Predictive:
        samples, scale = draws.pooled.double(), self.error_scale.double()
        centre = samples.mean(1)
        offsets = (samples - centre[:, None]) / scale
        return Predictive(centre, scale.expand(len(draws)), offsets, parameters.double(), self.flow)

    def _fit(self, draws: Draws, labels: Labels, folds: Ints) -> Predictive:
        """Fit the head, and return each row's distribution from the conditioner that left it out."""
        context, values = context_of(draws), torch.tensor(labels.values, dtype=torch.float64)
        errors = values[:, None] - draws.pooled.double()
        sd = context.std(0)
        self.context_range = torch.stack(context.aminmax(dim=0))
        self.context_moments = torch.stack([context.mean(0), sd.where(sd > 1e-6 * context.abs().amax(0), 1.0)])
        if self.config.standardize:
            self.error_scale = _typical_size(errors if self.config.mixture else errors.mean(1))
        else:
            self.error_scale = values.abs().mean().clamp_min(1e-6).float()

        examples = Examples.of(self._scaled(context), errors / self.error_scale, labels, folds, self.config)
        held_out = self._predictive(draws, train(self.conditioners, self.flow, examples))
        if self.config.folds == 1:
            return held_out
        self.warp = recalibration.fit_recalibration(
            held_out.scores(labels.values)[0], torch.tensor(labels.relations)
        ).float()
        return replace(held_out, warps=(recalibration.recalibration(self.warp),))


@dataclass(frozen=True)
class FittedHead:
    """
    Attributes:
        held_out: The distributions of `rows`, each from a conditioner that did not fit it. With one fold, it did.
        rows: The rows that had a label.
    """

    head: FlowHead
    held_out: Predictive
    rows: Ints


def fit_head(
    draws: Draws, labels: Labels, config: FlowConfig, *, seed: int = 0, groups: ArrayLike | None = None
) -> FittedHead:
    """Fit a head to draws from a backbone that did not train on these rows. Rows of one group share a fold."""
    rows = np.flatnonzero(labels.known)
    draws, labels = draws[rows], labels[rows]
    if (exact := int((~labels.censored).sum())) < _FEWEST_ROWS:
        raise MolflowError(f"the flow needs at least {_FEWEST_ROWS} exact values to learn from, and has {exact}")
    if not (context_of(draws).isfinite().all() and np.isfinite(labels.values).all()):
        raise MolflowError("the labels or the network's outputs are not all finite: check the data, or train again")
    folds = deal_folds(rows if groups is None else np.asarray(groups)[rows], config.folds, seed)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        head = FlowHead(config, context_of(draws[:1]).shape[1])
        return FittedHead(head.eval(), head._fit(draws, labels, folds), rows)


def context_of(draws: Draws) -> Tensor:
    """The draws' mean, the log of their variance, h(x) and the extra columns, `(N, 2 + H + E)`.

    The variance is that within a member: a head is fitted on one member's draws a row, and used on all members'.
    """
    mean = draws.samples.mean(2, keepdim=True)
    variance = (draws.samples - mean).double().square().mean((1, 2)).clamp_min(1e-60)
    columns = [mean.mean(1), variance.log()[:, None], draws.embedding, draws.extra]
    return torch.cat([column.detach().float() for column in columns], dim=1)


def _typical_size(errors: Tensor) -> Tensor:
    """The standard deviation of a normal with the same 90% range, which a few wild errors do not move."""
    sizes = errors.abs().numpy()
    return torch.tensor(np.quantile(sizes, 0.9) / 1.645 or sizes.max() or 1e-6, dtype=torch.float32)
