"""The out-of-fold recipe: nothing that the flow learns from comes from a network that trained on that row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from molflow.arrays import Floats, Ints
from molflow.backbones.ensemble import Ensemble, Member
from molflow.backbones.gnn import GNN
from molflow.backbones.mlp import MLP
from molflow.backbones.neighbours import DISTANCES
from molflow.backbones.network import Network
from molflow.config.recipe import Recipe
from molflow.domain import domain_limits
from molflow.errors import MolflowError
from molflow.labels import Labels
from molflow.training.checkpoints import Checkpoints
from molflow.training.folds import random_folds
from molflow.training.members import Examples, align, seeded, train_member
from molflow.uq.draws import Draws
from molflow.uq.head import FlowHead, fit_head
from molflow.uq.predictive import Predictive

if TYPE_CHECKING:
    from molflow.training.teaching import Student, Tutor

FEWEST_ROWS = 20


@dataclass(frozen=True)
class Run:
    """What a training run needs besides its rows and its recipe.

    Attributes:
        start: Trained networks to begin from, taken in turn by the members.
        pretrained: Without those, a network whose trunk they begin from.
        tutor: Distils the members into one student.
    """

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    start: Sequence[Network] = ()
    pretrained: Network | None = None
    tutor: "Tutor | None" = None


@dataclass(frozen=True)
class Fitted:
    """
    Attributes:
        rows: The rows that the flow learnt from.
        labels: Their values of the first target.
        draws, held_out: Their draws and distributions, from a member and a flow that left them out.
    """

    backbone: Ensemble
    head: FlowHead
    domain_limits: tuple[float, float]
    rows: Ints
    labels: Labels
    draws: Draws
    held_out: Predictive


def fit(inputs: Any, labels: Labels, recipe: Recipe, *, groups: ArrayLike | None = None, seed: int = 0) -> Fitted:
    """Fit one target, `(N,)`, with random folds."""
    group = np.arange(len(labels)) if groups is None else np.asarray(groups)
    folds = random_folds(group, labels.known, recipe.folds, seed)
    return fit_examples(Examples(inputs, labels[:, None], group, folds), recipe, Run(seed))


def fit_examples(examples: Examples, recipe: Recipe, run: Run) -> Fitted:
    bare = recipe.folds == 1
    if bare:
        examples = examples.never_held_out()
    held_out = [np.flatnonzero(examples.scored & (bare | (examples.folds == fold))) for fold in range(recipe.folds)]
    rows = np.concatenate(held_out)
    _require_rows(examples, rows, recipe)

    with seeded(run.seed):
        networks = [
            train_member(_first_network(examples, recipe, run, fold), examples, fold, recipe, run.checkpoints, run.seed)
            for fold in range(recipe.folds)
        ]
        members = align(networks, examples)
        student = run.tutor.distil(Ensemble(members), examples, run.seed) if run.tutor else None

    backbone = Ensemble([student.member] if student else members, bare=bare)
    draws, novelty = _held_out_draws(members, examples, held_out, student, bare=bare)
    labels = examples.labels[rows, 0]
    fitted = fit_head(draws, labels, recipe.flow, seed=run.seed, groups=examples.groups[rows])
    return Fitted(backbone, fitted.head, domain_limits(novelty), rows, labels, draws, fitted.held_out)


def _require_rows(examples: Examples, rows: Ints, recipe: Recipe) -> None:
    distinct = len(np.unique(examples.groups[rows]))
    if distinct < (needed := max(FEWEST_ROWS, 2 * recipe.folds)):
        raise MolflowError(
            f"training needs at least {needed} different rows with a value that it can hold out, and has {distinct}. "
            "With few measurements, calibrate an existing model instead (a 90% interval needs 9)"
        )
    values = examples.labels[rows, 0]
    if len(np.unique(values.values[~values.censored])) < 2:
        raise MolflowError("the target does not have two different exact values, so there is nothing to learn")
    if recipe.folds > 1 and len(np.unique(examples.folds[rows])) < 2:
        raise MolflowError(f"a {recipe.split} split puts all the rows in one fold: choose another split")


def _first_network(examples: Examples, recipe: Recipe, run: Run, fold: int) -> Network:
    """A member before its training: new, or with what the starting model or pretraining can give it."""
    targets = examples.labels.values.shape[1]
    network: Network
    with seeded(run.seed, fold):
        if examples.are_molecules:
            network = GNN(recipe.gnn, targets)
        else:
            network = MLP(recipe.mlp, examples.inputs.shape[1], targets)
    if network.config.quantiles and targets > 1:
        raise MolflowError("a network with quantiles = true learns one target only")
    if run.start:
        network.inherit(run.start[fold % len(run.start)], head=True)
    elif run.pretrained:
        network.inherit(run.pretrained, head=False)
    return network.to(run.device)


def _held_out_draws(
    members: Sequence[Member], examples: Examples, held_out: Sequence[Ints], student: "Student | None", *, bare: bool
) -> tuple[Draws, Floats]:
    """Each row's draws and novelty, from the member that left it out, on the student's scale if there is one."""
    shifts = student.shifts if student else np.zeros(len(examples.labels))
    own, common = zip(
        *(
            member.observe(examples.inputs[rows], torch.tensor(shifts[rows], dtype=torch.float32))
            for member, rows in zip(members, held_out, strict=True)
        ),
        strict=True,
    )
    draws = Draws.concatenate(common)
    if student:
        draws.extra[:, DISTANCES] += student.novelty_gap
    return Draws.concatenate(own) if bare else draws, draws.extra[:, 0].numpy()
