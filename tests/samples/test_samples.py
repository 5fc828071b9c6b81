import numpy as np
import pytest

from napari_hlrf import samples


@pytest.mark.parametrize("make", [samples.cells, samples.animals])
def test_a_seed_fixes_the_sample(make):
    first, again, other = (make(frames=3, size=(60, 80), count=2, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.video, again.video)
    assert not np.array_equal(first.labels, other.labels)
    assert first.video.shape[:3] == first.labels.shape == (3, 60, 80)


def test_daughters_start_on_the_frame_after_their_mother_ends():
    sample = samples.cells(frames=30, size=(128, 160), count=6)
    seen = {i: np.flatnonzero((sample.labels == i).any((1, 2))) for i in range(1, 11)}
    assert sample.lineage == {7: 1, 8: 1, 9: 2, 10: 2}
    for daughter, mother in sample.lineage.items():
        assert list(np.concatenate([seen[mother], seen[daughter]])) == list(range(30))


def test_cells_are_bright_and_animals_dark_where_the_truth_says():
    cells = samples.cells(frames=10, size=(128, 160), count=4)
    assert np.mean((cells.video > 500) == (cells.labels > 0)) > 0.98
    animals = samples.animals(frames=40, size=(128, 160))
    assert np.mean((animals.video[..., 2] < 80) == (animals.labels > 0)) > 0.99
    assert all(set(np.unique(frame)) == {0, 1, 2, 3} for frame in animals.labels)
    assert (animals.labels[0] != animals.labels[-1]).sum() > (animals.labels[0] > 0).sum()
