import numpy as np
import pytest
from scipy import sparse


@pytest.fixture
def incidences():
    """Seeded videos-by-users matrices, from scattered to dense, some with an owner of them all."""

    def draw(count, videos=14, users=30):
        rng = np.random.default_rng(0)
        for _ in range(count):
            shape = rng.integers(1, videos), rng.integers(2, users)
            cells = rng.random(shape) < rng.choice([0.05, 0.15, 0.3, 0.6]) * 2 * rng.random(
                shape[1]
            )
            cells[:, rng.integers(shape[1])] |= rng.random() < 0.3
            cells[0, :2] = True
            yield rng, sparse.csr_array(cells.astype(np.int32))

    return draw


@pytest.fixture(scope="session")
def planted():
    """Four groups of 60 users who keep mostly to their own 15 videos, and each user's group."""
    groups = np.arange(240) // 60
    chance = np.where((np.arange(60) // 15)[:, None] == groups, 0.35, 0.01)
    cells = np.random.default_rng(0).random(chance.shape) < chance
    cells[15 * groups, np.arange(240)] = True
    return sparse.csr_array(cells.astype(np.int32)), groups
