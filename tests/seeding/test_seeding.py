import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import film, ids_of, iou

import napari_hlrf as hlrf
from napari_hlrf import samples
from napari_hlrf.errors import InputError
from napari_hlrf.seeding import Seeder

DISCS = {1: (35, 35, 16), 2: (80, 70, 14), 3: (80, 96, 14), 4: (30, 120, 15), 5: (95, 25, 13)}


@pytest.fixture(scope="module", params=["grey", "colour", "16-bit"])
def frame(request):
    (image,), (truth,) = film(lambda t: DISCS, 1)
    if request.param == "colour":
        image = np.dstack([image, 255 - image, image // 2])
    return 30_000 + 9 * image.astype(np.uint16) if request.param == "16-bit" else image, truth


@pytest.mark.parametrize("prompt", [{"box": (16, 16, 55, 55)}, {"inside": [(37, 33)]}])
def test_a_box_or_a_click_gives_the_object(frame, prompt):
    image, truth = frame
    mask = hlrf.select(image, **prompt)
    assert mask.dtype == bool
    assert iou(mask, truth == 1) > 0.9


def test_a_click_takes_a_neighbour_away_or_adds_it(frame):
    image, truth = frame
    both = np.isin(truth, (2, 3))
    less = hlrf.select(image, start=both, outside=[(80, 98)])
    more = hlrf.select(image, start=truth == 2, inside=[(80, 98)])
    assert iou(less, truth == 2) > 0.75
    assert iou(more, both) > 0.85


def test_a_rough_outline_snaps_to_the_edge(frame):
    image, truth = frame
    rough = np.zeros(truth.shape, bool)
    rough[21:53, 17:49] = True
    assert iou(rough, truth == 1) < 0.8
    assert iou(Seeder(image).snap(rough), truth == 1) > 0.9


@pytest.mark.parametrize("with_ground", [False, True])
def test_scribbles_become_masks(frame, with_ground):
    image, truth = frame
    strokes, ground = np.zeros_like(truth), np.zeros(truth.shape, bool)
    strokes[35, 27:44], strokes[73:88, 68], strokes[73:88, 98] = 1, 2, 3
    ground[58, 5:150] = with_ground
    labels = Seeder(image).from_scribbles(strokes, ground)
    assert ids_of(labels) == {1, 2, 3}
    assert all(iou(labels == i, truth == i) > 0.8 for i in (1, 2, 3))


def test_the_rest_are_found_and_touching_ones_are_split(frame):
    image, truth = frame
    found = Seeder(image).find_rest(truth * np.isin(truth, (1, 4)))
    assert len(ids_of(found)) == 3
    for i in (2, 3, 5):
        assert iou(found == found[DISCS[i][:2]], truth == i) > 0.75


def test_deep_features_outline_a_box():
    sample = samples.animals(frames=1)
    true = sample.labels[0] == 1
    where = np.argwhere(true)
    box = (*(where.min(axis=0) - 3), *(where.max(axis=0) + 4))
    assert iou(hlrf.select(sample.video[0], box=box, features="deep"), true) > 0.8


points = st.tuples(st.integers(0, 119), st.integers(0, 159))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(points, min_size=1, max_size=5, unique=True), st.integers(1, 5))
def test_every_click_is_obeyed(clicks, inside):
    mask = hlrf.select(
        film(lambda t: DISCS, 1)[0][0], inside=clicks[:inside], outside=clicks[inside:]
    )
    assert [mask[click] for click in clicks] == [n < inside for n in range(len(clicks))]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ({}, "Give a box"),
        ({"inside": [(500, 5)]}, "not on the image"),
        ({"box": (1, 2, 3)}, "box"),
        ({"inside": [(5, 5)], "features": "shallow"}, "features"),
    ],
)
def test_a_bad_prompt_is_named(frame, prompt, words):
    with pytest.raises(InputError, match=words):
        hlrf.select(frame[0], **prompt)
