import numpy as np
import pytest
from rigs import one_animal, overlaps

from napari_hlrf.annotation import Annotation
from napari_hlrf.annotation.foreground import chosen_frames, foreground, train_foreground
from napari_hlrf.bilayer import ForegroundModel
from napari_hlrf.errors import InputError


@pytest.fixture(scope="module")
def model():
    (first, truth), (second, _) = one_animal(30, seed=1), one_animal(30, seed=2)
    return train_foreground([(first, {3: truth[3], 20: truth[20]}), second], sizes=(20, 4))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "rig é.npz")
    return tmp_path / "rig é.npz"


def test_a_model_of_several_videos_applies_to_another_and_saving_changes_nothing(model, saved):
    video, truth = one_animal(30, seed=3)
    masks = np.asarray(foreground(video, model=saved))
    assert overlaps(masks, truth).min() > 0.8
    np.testing.assert_array_equal(foreground(video, model=model), masks)
    assert list(saved.parent.iterdir()) == [saved]


def test_a_model_trains_on_propagated_frames():
    video, truth = one_animal(12, seed=1)
    with Annotation(video) as work:
        work.set_labels(0, truth[0])
        assert list(chosen_frames(work, work.video)) == [0]
        work.compute()
        assert list(chosen_frames(work, work.video, 4)) == [0, 6, 11]
        model = train_foreground([work], sizes=(20, 4))
    video, truth = one_animal(30, seed=3)
    assert overlaps(foreground(video, model=model), truth).min() > 0.75


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("nodes", lambda nodes: nodes * np.int32([1, 1, 0])),
        ("nodes", lambda nodes: nodes + np.int32([0, 10**6, 0])),
        ("roots", lambda roots: roots - 1),
        ("filters", lambda filters: filters + np.int16(99) * (np.arange(11) == 1)),
        ("motons", lambda motons: motons + 16),
        ("votes", lambda votes: votes[1:]),
        ("values", lambda values: values * np.nan),
        ("weights", lambda weights: -weights),
        ("channels", lambda channels: channels - 5),
        ("settings", lambda _: np.array({"code": print})),
    ],
)
def test_a_model_that_would_mislead_the_kernels_is_refused(saved, name, spoil):
    arrays = dict(np.load(saved))
    np.savez(saved, **arrays | {name: spoil(arrays[name])})
    with pytest.raises(InputError, match="damaged"):
        ForegroundModel.load(saved)


def test_a_file_that_is_cut_short_or_has_a_wrong_byte_loads_right_or_not_at_all(model, saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(whole), size=60):
        for spoilt in (whole[:place], whole[:place] + rng.bytes(1) + whole[place + 1 :]):
            saved.write_bytes(spoilt)
            try:
                loaded = ForegroundModel.load(saved)
            except InputError:
                continue
            np.testing.assert_array_equal(loaded.classifier.values, model.classifier.values)


def test_a_newer_format_and_a_missing_folder_get_a_message(model, saved):
    np.savez(saved, hlrf_foreground_format=2)
    with pytest.raises(InputError, match="newer release"):
        ForegroundModel.load(saved)
    with pytest.raises(InputError, match="Cannot write"):
        model.save(saved.parent / "nowhere" / "rig.npz")
