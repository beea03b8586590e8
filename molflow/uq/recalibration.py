"""A smooth increasing map of the normal score, which makes held-out scores standard normal."""

import torch
from torch import Tensor
from zuko.transforms import ComposedTransform

from molflow.config.flow import FlowConfig
from molflow.uq.transforms import Flow, log_likelihood

_FLOW = Flow(FlowConfig(heavy_tails=False, splines=1, bins=8))
_PRIOR_SD = 0.1  # of each parameter, around the identity
SIZE = sum(_FLOW.sizes)


def recalibration(parameters: Tensor) -> ComposedTransform:
    return _FLOW(parameters.double())


def fit_recalibration(scores: Tensor, relations: Tensor) -> Tensor:
    """The most probable parameters, `(SIZE,)`, given the normal scores of values and bounds, `(N,)`."""
    parameters = torch.zeros(SIZE, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([parameters], max_iter=25, line_search_fn="strong_wolfe")
    scores = scores.clamp(-5, 5)  # one wild label must not widen every row

    def loss() -> Tensor:
        optimizer.zero_grad()
        z, log_slope = recalibration(parameters).call_and_ladj(scores)
        fit = log_likelihood(z, log_slope, relations).sum()
        value = (0.5 * (parameters / _PRIOR_SD).square().sum() - fit) / len(scores)
        value.backward()
        return value.detach()

    optimizer.step(loss)
    return parameters.detach()
