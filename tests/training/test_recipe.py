"""The recipe's one promise: nothing that the flow learns from has seen that row's label."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from molflow.config.recipe import Recipe
from molflow.errors import MolflowError
from molflow.labels import Labels
from molflow.training import members
from molflow.training.checkpoints import Checkpoints
from molflow.training.descriptor_models import predict_from_descriptors
from molflow.training.folds import random_folds
from molflow.training.members import Examples
from molflow.training.recipe import Run, fit, fit_examples
from molflow.uq.head import fit_head


@pytest.fixture
def recipe(tiny_recipe):
    return Recipe.from_mapping(tiny_recipe)


@pytest.fixture
def examples():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 3)).astype(np.float32)
    labels = Labels.exact(x[:, :1] + 0.3 * rng.normal(size=(150, 1)))
    return Examples(x, labels, np.arange(150), random_folds(np.arange(150), np.ones(150, bool), 3, seed=0))


def test_a_folds_draws_do_not_depend_on_its_own_labels(examples, recipe):
    scrambled = examples.labels.values.copy()
    scrambled[examples.folds == 0] *= -5
    honest = fit_examples(examples, recipe, Run())
    changed = fit_examples(replace(examples, labels=Labels.exact(scrambled)), recipe, Run())
    own = examples.folds[honest.rows] == 0
    assert torch.equal(honest.draws.samples[own], changed.draws.samples[own])
    assert not torch.allclose(honest.draws.samples[~own], changed.draws.samples[~own], atol=0.1)


def test_each_rows_whole_context_comes_from_the_member_that_left_it_out(examples, recipe):
    fitted = fit_examples(examples, recipe, Run())
    assert sorted(fitted.rows) == list(range(150))
    for fold, member in enumerate(fitted.backbone):
        own = examples.folds[fitted.rows] == fold
        _, expected = member.observe(examples.inputs[fitted.rows[own]])
        for part in "samples", "embedding", "extra":
            torch.testing.assert_close(getattr(fitted.draws[own], part), getattr(expected, part))


def test_a_members_neighbours_hold_no_label_of_its_own_fold(examples, recipe):
    marked = examples.labels.values + 1000 * (examples.folds == 0)[:, None]
    first, second, _ = fit_examples(replace(examples, labels=Labels.exact(marked)), recipe, Run()).backbone
    assert first.index.means.max() < 5 < second.index.means.max()


def test_pure_noise_cannot_be_predicted_out_of_fold_by_networks_that_memorise_it(tiny_recipe):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(200, 20)).astype(np.float32), rng.normal(size=200)
    recipe = Recipe.from_mapping(tiny_recipe | {"mlp": {"min_steps": 300}, "flow": {"epochs": 60}})
    fitted = fit(x, Labels.exact(y), recipe)
    assert np.corrcoef(fitted.backbone.draw(x).pooled.mean(1), y)[0, 1] > 0.9
    assert np.corrcoef(fitted.held_out.median(), y[fitted.rows])[0, 1] < 0.2


def test_descriptor_models_leave_each_fold_out(examples):
    values = examples.labels.values[:, 0]
    honest = predict_from_descriptors(examples.inputs, values, examples.folds, 0)
    changed = predict_from_descriptors(examples.inputs, values + 9 * (examples.folds == 0), examples.folds, 0)
    assert np.abs(honest["held_out"] - values).mean() < 0.4
    np.testing.assert_array_equal(honest["held_out"][examples.folds == 0], changed["held_out"][examples.folds == 0])


def test_fitting_a_head_leaves_the_backbone_unchanged(examples, recipe):
    backbone = fit_examples(examples, recipe, Run()).backbone
    before = copy.deepcopy(backbone.state_dict())
    fit_head(backbone.draw(examples.inputs), examples.labels[:, 0], recipe.flow)
    assert all(torch.equal(tensor, before[name]) for name, tensor in backbone.state_dict().items())


def test_a_seed_fixes_the_result_and_leaves_the_callers_generator_alone(examples, recipe):
    state = torch.random.get_rng_state()
    first, again, other = (fit_examples(examples, recipe, Run(seed)).held_out.median().tolist() for seed in (3, 3, 4))
    assert first == again != other
    assert torch.equal(state, torch.random.get_rng_state())


def test_an_interrupted_run_resumes_from_its_finished_members(examples, recipe, tmp_path, monkeypatch):
    whole = fit_examples(examples, recipe, Run()).held_out.median()
    trained, train_network = [], members.train_network

    def train_until_interrupted(*arguments):
        trained.append(arguments[-1])
        if len(trained) == 3:
            raise KeyboardInterrupt
        train_network(*arguments)

    monkeypatch.setattr(members, "train_network", train_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit_examples(examples, recipe, Run(checkpoints=Checkpoints(tmp_path)))
    resumed = fit_examples(examples, recipe, Run(checkpoints=Checkpoints(tmp_path)))
    assert trained == ["member 1", "member 2", "member 3", "member 3"]
    np.testing.assert_array_equal(resumed.held_out.median(), whole)

    other_labels = replace(examples, labels=Labels.exact(examples.labels.values + 1))
    fit_examples(other_labels, recipe, Run(checkpoints=Checkpoints(tmp_path)))
    assert len(trained) == 7


def test_a_constant_target_is_refused(examples, recipe):
    with pytest.raises(MolflowError, match="two different exact values"):
        fit(examples.inputs, Labels.exact(np.ones(150)), recipe)
