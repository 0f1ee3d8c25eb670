import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from noougat_ros.tracking.rounding import match


@pytest.mark.parametrize("levels", [3, 10**6], ids=["ties", "no ties"])
def test_rounding_is_as_good_as_the_dense_hungarian_method(levels):
    rng = np.random.default_rng(0)
    for _ in range(400):
        shape, threshold = rng.integers(1, 14, 2), rng.uniform(0, 0.6)
        weights = rng.integers(1, levels + 1, shape) / levels * (rng.random(shape) < rng.random())
        tails, heads = map(np.ascontiguousarray, np.nonzero(weights))
        partners = match(tails, heads, weights[tails, heads], threshold, shape[1])

        linked = np.flatnonzero(partners >= 0)
        gains = (weights - threshold).clip(0)
        assert len(set(partners[linked])) == len(linked)
        assert (gains[partners[linked], linked] > 0).all()
        assert gains[partners[linked], linked].sum() == pytest.approx(gains[linear_sum_assignment(-gains)].sum())
