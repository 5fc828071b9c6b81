"""From a raw video to objects with ids."""

from itertools import islice

import numpy as np
import pytest
from rigs import DARK, body, circling, film, floor, one_animal, overlaps, plate_of_wells

from napari_hlrf import samples
from napari_hlrf.annotation import Annotation
from napari_hlrf.annotation.foreground import train_foreground
from napari_hlrf.annotation.tracking import track_foreground, well_image
from napari_hlrf.errors import InputError
from napari_hlrf.io.zones import zones_from_shapes

QUICK = {"sizes": (20, 4)}


def boxes(*corners):
    shapes = [[(y0, x0), (y0, x1), (y1, x1), (y1, x0)] for y0, x0, y1, x1 in corners]
    return zones_from_shapes(shapes, ["rectangle"] * len(shapes))


def tracked(video, **options):
    with Annotation(video) as work:
        steps = list(track_foreground(work, **options, **({} if "model" in options else QUICK)))
        assert steps[-1] == (len(video), len(video))
        return np.asarray(work.labels)


def worst_overlap(found, truth):
    """Of any animal on any frame, with the ids matched on frame 0."""
    ids = {i: np.bincount(found[0][truth[0] == i]).argmax() for i in np.unique(truth)[1:]}
    assert set(ids.values()) == set(np.unique(found)[1:])
    return min(overlaps(found == mine, truth == i).min() for i, mine in ids.items())


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("coat", [DARK, (250, 250, 245)])
def test_g1_an_animal_that_rests_from_the_start_keeps_its_id_beside_one_that_roams(coat, count):
    def things(t):
        resting = body((82, 20 + 4.5 * max(t - 80, 0)))
        return [(1, resting, coat), (2, body(circling(t, (35, 64), (20, 42))), DARK)]

    video, truth = film(things, 100)
    assert worst_overlap(tracked(video, count=count), truth) > 0.7


@pytest.mark.parametrize("count", [None, 1])
@pytest.mark.parametrize("bedding", ["moved", "left behind", "as dark as the animal"])
def test_g2_neither_a_reflection_nor_moved_bedding_becomes_an_animal(bedding, count):
    shape = (96, 176)

    def things(t):
        y, x = circling(t)
        patch = body((48, 50) if bedding == "moved" and t < 35 else (74, 70), shape, (12, 9))
        patch &= bedding == "moved" or t >= 35
        straw = DARK if "dark" in bedding else (floor(shape, 5) * (1.3, 1.15, 0.6))[patch]
        mirrored = body((y, 175 - 0.4 * x), shape)
        return [(0, patch, straw), (0, mirrored, (90, 75, 70)), (1, body((y, x), shape), DARK)]

    video, truth = film(things, 80, shape)
    found = tracked(video, zones=boxes((0, 0, 95, 119)), count=count)
    assert set(np.unique(found)) == {0, 1}
    scores = overlaps(found, truth)
    # On a patch of its own colour, nothing shows where the animal ends.
    assert np.quantile(scores, 0.3 if "dark" in bedding else 0) > 0.65
    assert scores.min() > 0.2


@pytest.mark.parametrize("count", [None, 1])
def test_g3_six_wells_give_six_ids_each_in_its_well(count):
    video, truth, wells = plate_of_wells()
    found = tracked(video, zones=zones_from_shapes(wells, ["rectangle"] * 6), count=count)
    assert worst_overlap(found, truth) > 0.7
    if count:
        assert (found == truth)[(found > 0) & (truth > 0)].all()


def test_an_empty_well_keeps_its_id_unused():
    video, truth, wells = plate_of_wells()
    video[:, :48, 48:96] = video[:, :48, 48:96].max(axis=0)
    found = tracked(video, zones=zones_from_shapes(wells, ["rectangle"] * 6), count=1)
    assert np.unique(found).tolist() == [0, 1, 3, 4, 5, 6]
    assert overlaps(found == 6, truth == 6).min() > 0.7


def test_a_zone_inside_another_is_no_well():
    zones = boxes((30, 40, 60, 80), (0, 0, 95, 100), (0, 98, 95, 127))
    wells = well_image(zones, (96, 128))
    assert (wells[45, 60], wells[5, 5], wells[5, 120], wells.max()) == (1, 1, 2, 2)


def test_a_count_parts_animals_that_start_in_a_heap():
    def things(t):
        return [
            (i, body((48 + way * (5.5 + 0.7 * t), 25 + 2 * t)), DARK)
            for i, way in ((1, -1), (2, 1))
        ]

    video, truth = film(things, 40)
    assert worst_overlap(tracked(video, count=2), truth) > 0.65


def test_animals_that_brush_past_each_other_keep_their_ids():
    sample = samples.animals(frames=70, size=(144, 192), count=3)
    assert worst_overlap(tracked(sample.video, count=3), sample.labels) > 0.5


@pytest.mark.parametrize("gap", ["hidden", "blank"])
def test_an_animal_that_comes_back_elsewhere_has_its_id_and_is_flagged(gap):
    video, truth = film(lambda t: [] if 20 <= t < 40 else [(1, body(circling(t)), DARK)], 70)
    if gap == "blank":
        video[20:40] = 0
    with Annotation(video) as work:
        list(track_foreground(work, count=1, **QUICK))
        found = np.asarray(work.labels)
        assert [doubt.frame for doubt in work.doubts()][:1] == [20]
    assert not found[20:40].any()
    assert np.delete(overlaps(found == 1, truth), range(20, 40)).min() > 0.7


def test_labels_decide_whether_a_faint_tail_belongs_to_the_animal():
    def things(t):
        y, x = circling(t, radii=(28, 25))
        return [(1, body((y, x + 20), axes=(12, 1.5)), (130, 125, 110)), (1, body((y, x)), DARK)]

    video, truth = film(things)
    tail = np.array([things(t)[0][1] & ~things(t)[1][1] for t in range(60)])
    model = train_foreground([(video, {t: truth[t] for t in (3, 17, 31, 45)})], **QUICK)
    assert tracked(video, count=1)[tail].mean() < 0.2
    assert tracked(video, count=1, model=model)[tail].mean() > 0.7


def test_a_stopped_run_resumes_to_the_same_labels_and_corrections_outlast_it(tmp_path):
    video, _ = one_animal(70)
    with Annotation(video, tmp_path / "a.hlrf") as work:
        list(islice(track_foreground(work, count=1, **QUICK), 56))
    with Annotation.open(tmp_path / "a.hlrf") as work:
        steps = iter(track_foreground(work, count=1, **QUICK))
        assert next(steps) == (57, 70)
        list(steps)
        np.testing.assert_array_equal(work.labels, tracked(video, count=1))

        corrected = work.frame(66)
        corrected[:, : int(circling(66)[1]) - 6] = 0
        work.set_labels(66, corrected)
        assert not list(track_foreground(work, count=1, **QUICK))
        with pytest.raises(InputError, match="would replace"):
            list(track_foreground(work, count=2, **QUICK))
        np.testing.assert_array_equal(work.frame(66), corrected)
        assert work.frame(69).any()


def test_an_empty_scene_has_no_objects():
    assert not tracked(film(lambda t: [], 12)[0], count=2).any()


@pytest.mark.parametrize("shape", [(1, 40, 40), (2, 9, 7), (5, 1, 30)])
def test_tiny_videos_run(shape):
    video = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert tracked(video, count=2).shape == shape


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"count": 0}, "whole number"),
        ({"count": 1.5}, "whole number"),
        ({"zones": boxes((200, 200, 300, 300))}, "outside"),
        ({"colour": 1}, "no setting"),
    ],
)
def test_bad_input_names_its_cause(options, words):
    with pytest.raises(InputError, match=words):
        tracked(one_animal(3)[0], **options)
