import numpy as np
import pytest
import torch

from molflow.labels import Labels
from molflow.uq.draws import Draws


@pytest.fixture(scope="session")
def simulate():
    """Draws around 2 x0 with x as their embedding, and labels that are off by `noise(x, random)`."""

    def make(rows, noise, seed=0, columns=3):
        random = np.random.default_rng(seed)
        x = random.standard_normal((rows, columns))
        samples = 2 * x[:, :1] + 0.1 * random.standard_normal((rows, 20))
        draws = Draws.of_one_network(torch.tensor(samples).float(), torch.tensor(x).float())
        return draws, Labels.exact(samples.mean(1) + noise(x, random))

    return make
