"""The windowed search against the definition: a dense product, masked."""

import numpy as np
import pytest
import torch

from noougat_ros.propagation.affinity import References, normalised, strongest, strongest_by_tiles


def features(rng, *shape):
    return torch.nn.functional.normalize(torch.tensor(rng.normal(size=(*shape, 6)), dtype=torch.float32), dim=-1)


def dense(target, references, radius):
    rows, columns, frames, _ = references.shape
    cells = torch.cartesian_prod(torch.arange(rows), torch.arange(columns))
    far = ((cells[:, None] - cells).abs().amax(dim=2) > radius).repeat_interleave(frames, dim=1)
    return (target.flatten(0, 1) @ references.flatten(0, 2).T).masked_fill(far, -torch.inf)


@pytest.mark.parametrize("search", [strongest, strongest_by_tiles])
def test_the_search_finds_what_a_dense_masked_product_does(search):
    rng = np.random.default_rng(0)
    for _ in range(25):
        rows, columns, frames, radius, k = (int(rng.integers(1, top)) for top in (22, 22, 4, 9, 25))
        target, references = features(rng, rows, columns), features(rng, rows, columns, frames)
        everything = dense(target, references, radius)
        expected = torch.nn.functional.pad(everything, (0, k), value=-torch.inf).topk(k).values
        similarities, cells = (part.flatten(0, 1) for part in search(target, references, k, radius))
        torch.testing.assert_close(similarities, expected)
        real = expected.isfinite()
        torch.testing.assert_close(everything.gather(1, cells)[real], expected[real])


def test_both_normalisations_weigh_only_the_cells_that_were_found():
    similarities = torch.tensor([0.6, 0.2, -0.1, -torch.inf])
    powers = np.exp([6.0, 2.0, -1.0, -np.inf])
    assert normalised(similarities, 0.1, "softmax").numpy() == pytest.approx(powers / powers.sum(), abs=1e-6)
    assert normalised(similarities, 0.1, "simple").numpy() == pytest.approx([0.75, 0.25, 0, 0], abs=1e-6)
    assert normalised(torch.tensor([-0.5, -torch.inf]), 0.1, "simple").tolist() == [1, 0]


@pytest.mark.parametrize("context", [0, 1, 3])
def test_the_references_are_the_first_frame_and_the_latest_ones_together(context):
    same = features(np.random.default_rng(1), 1, 1)
    references = References(same, np.eye(8, dtype=np.float32)[None, :1], context)
    for frame in range(1, 8):
        references.add(same, np.eye(8, dtype=np.float32)[None, frame : frame + 1])
    shares = references.propagate(same, 10, 1, 0.1, "softmax")[0][0, 0]
    assert shares == pytest.approx(np.array([1] + [0] * (7 - context) + [1] * context) / (1 + context))


def test_labels_move_with_their_features_but_no_further_than_the_radius():
    first, labels = features(np.random.default_rng(2), 9, 9), np.zeros((9, 9, 1), np.float32)
    labels[4, 2] = 1
    references, moved = References(first, labels, 1), first.roll(3, dims=1)
    assert references.propagate(moved, 1, 3, 0.1, "softmax")[0][4, 5] == 1
    assert references.propagate(moved, 1, 2, 0.1, "softmax")[0][4, 5] == 0
