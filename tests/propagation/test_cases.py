"""What lab video does to a tracker."""

import numpy as np
import pytest
from scenes import carried, film, ids_of, iou

PRESETS = pytest.mark.parametrize("preset", ["general", "cells"])
EVERY_PRESET = pytest.mark.parametrize("preset", ["general", "cells", "paper"])


def two_discs(t):
    return {1: (35, 30 + 2 * t, 12), 2: (85, 125 - 2 * t, 12)}


def one_dividing(t):
    if t < 23:
        return {1: (60, 70 + 0.4 * t, 14), 2: (22, 25 + 0.5 * t, 12)}
    apart = 11 + 0.8 * (t - 23)
    return {3: (60, 79 - apart, 10), 4: (60, 79 + apart, 10), 2: (22, 25 + 0.5 * t, 12)}


def assert_followed(labels, truth, least=0.8):
    assert ids_of(labels) == ids_of(truth)
    for label in ids_of(truth):
        assert iou(labels == label, truth == label).min() > least


@PRESETS
def test_p1_unpainted_lookalikes_stay_unlabelled(preset):
    def six(t):
        return {
            n + 1: (35 + 50 * (n // 3) + 12 * np.sin(t / 5 + n), 25 + 42 * (n % 3) + t, 10)
            for n in range(6)
        }

    video, truth = film(six, 25)
    labels, _ = carried(video, truth[0] * (truth[0] == 2), preset=preset)
    assert_followed(labels, truth * (truth == 2))


@PRESETS
@pytest.mark.parametrize("offset", [19, 12])
def test_p2_ids_hold_through_contact(preset, offset):
    video, truth = film(lambda t: {1: (50, 25 + 3 * t, 10), 2: (50 + offset, 135 - 3 * t, 10)}, 36)
    labels, work = carried(video, truth[0], preset=preset)
    assert_followed(labels[-8:], truth[-8:])
    assert not work.lineage


@PRESETS
def test_p3_an_object_that_leaves_is_gone(preset):
    video, truth = film(lambda t: {1: (40, 120 + 4 * t, 12), 2: (90, 40 + t, 12)}, 25)
    labels, work = carried(video, truth[0], preset=preset)
    assert not (labels[15:] == 1).any()
    assert ((labels == 1) & (truth != 1)).sum(axis=(1, 2)).max() < 40
    assert [event.ids for event in work.events() if event.kind == "gone"] == [(1,)]


@PRESETS
def test_p4_a_hidden_object_returns_under_its_id(preset):
    def discs(t):
        return {2: two_discs(t)[2]} if 8 <= t < 18 else two_discs(t)

    video, truth = film(discs, 26)
    assert_followed(carried(video, truth[0], preset=preset)[0], truth)


@PRESETS
def test_p5_a_small_fast_dot_is_followed(preset):
    video, truth = film(lambda t: {1: (30.5 + 6 * t, 20.5 + 8 * t, 2)}, 14)
    assert_followed(carried(video, truth[0], preset=preset)[0], truth, 0.35)


def test_p6_a_division_is_on_its_frame():
    video, truth = film(one_dividing, 30)
    labels, work = carried(video, truth[0], preset="cells")
    daughters = ids_of(labels[23]) - {2}
    assert ids_of(labels[22]) == {1, 2}
    assert len(daughters) == 2
    assert work.lineage == dict.fromkeys(daughters, 1)
    assert iou(np.isin(labels[23:], list(daughters)), truth[23:] > 2).min() > 0.8


def test_daughters_join_when_run_backward():
    video, truth = film(one_dividing, 32)
    labels, work = carried(video, truth[31], frame=31, preset="cells")
    (mother,) = ids_of(labels[22]) - {2}
    assert ids_of(labels[23]) == {2, 3, 4}
    assert work.lineage == {3: mother, 4: mother}
    assert iou(labels[:23] == mother, truth[:23] == 1).min() > 0.8


def test_neighbours_that_touch_do_not_join_when_run_backward():
    video, truth = film(lambda t: {1: (60, 60, 12), 2: (60, 82 + max(t - 8, 0), 12)}, 20)
    labels, work = carried(video, truth[19], frame=19, preset="cells")
    assert_followed(labels, truth)
    assert not work.lineage


def test_the_default_preset_never_adds_an_id():
    video, truth = film(one_dividing, 30)
    assert ids_of(carried(video, truth[0])[0]) == {1, 2}


@pytest.mark.parametrize(
    ("painted", "newcomers", "count"),
    [([1, 2], "auto", 3), ([1], "auto", 1), ([1, 2], "never", 2), ([1], "always", 3)],
)
def test_a_cell_that_enters_gets_an_id_if_all_were_painted(painted, newcomers, count):
    video, truth = film(lambda t: two_discs(t / 2) | {3: (85, 3 * t - 20, 12)}, 18)
    first = truth[0] * np.isin(truth[0], painted)
    labels, work = carried(video, first, preset="cells", newcomers=newcomers)
    assert len(ids_of(labels)) == len(ids_of(labels[-1])) == count
    assert not work.lineage


@PRESETS
def test_p7_bleaching_a_hot_pixel_and_a_blank_frame(preset):
    video, truth = film(two_discs, 30)
    faded = 100 + video * np.linspace(15, 5, 30)[:, None, None]
    faded[14] = np.random.default_rng(0).normal(100, 8, faded.shape[1:])
    faded[:, 60, 5] = 4095
    labels, work = carried(faded.astype(np.uint16), truth[0], preset=preset)
    assert_followed(np.delete(labels, 14, 0), np.delete(truth, 14, 0), 0.85)
    assert ids_of(labels[14]) == {1, 2}
    assert [(event.frame, event.kind) for event in work.events()] == [(14, "blank frame")]


@PRESETS
def test_flicker_and_a_drifting_background(preset):
    video, truth = film(two_discs, 24)
    t = np.arange(24)[:, None, None]
    flickering = video * (1 + 0.2 * np.sin(2.3 * t)) + 8 * t
    assert_followed(carried(flickering, truth[0], preset=preset)[0], truth)


@PRESETS
def test_p8_ids_survive_a_stage_jump(preset):
    def discs(t):
        return {1: (40, 40 + t, 11), 2: (110, 120 + t, 11), 3: (50, 125 - t, 11)}

    video, truth = film(discs, 12, (160, 260), lambda t: (0, 80 * (t >= 6)))
    assert_followed(carried(video, truth[0], preset=preset)[0], truth)


@EVERY_PRESET
def test_p9_ids_of_any_size(preset):
    video, truth = film(two_discs, 5)
    ids = np.array([0, 3, 500_000_000], np.uint32)
    labels, _ = carried(video, ids[truth[0]], preset=preset)
    np.testing.assert_array_equal(labels, ids[carried(video, truth[0], preset=preset)[0]])
    assert_followed(labels, ids[truth], 0.7)


def test_p10_ids_do_not_wrap_around():
    video, truth = film(one_dividing, 26)
    _, work = carried(video, np.array([0, 255, 254], np.uint8)[truth[0]], preset="cells")
    assert list(work.lineage.values()) == [255, 255]
    assert min(work.lineage) > 255


@EVERY_PRESET
def test_p11_an_object_in_one_of_five_channels(preset):
    video, truth = film(two_discs, 8)
    stack = np.random.default_rng(0).normal(900, 60, (8, 5, *video.shape[1:])).astype(np.uint16)
    stack[:, 3] = video
    assert_followed(carried(stack, truth[0], axes="TCYX", preset=preset)[0], truth, 0.7)


def with_holes(video):
    video = video / 255
    video[:, ::17, ::13] = np.nan
    return video


@EVERY_PRESET
@pytest.mark.parametrize(
    "convert",
    [
        lambda video: video[:, None, None],
        lambda video: video[:3],
        lambda video: video[:1],
        lambda video: (video - 128.0).astype(np.int8),
        lambda video: video.astype(">u2"),
        lambda video: video > 110,
        with_holes,
    ],
)
def test_p12_any_shape_and_type(preset, convert):
    video, truth = film(two_discs, 4)
    video = convert(video)
    assert_followed(carried(video, truth[0], preset=preset)[0], truth[: len(video)], 0.7)


@EVERY_PRESET
def test_p12_tiny_frames(preset):
    video, truth = film(lambda t: {1: (4, 3, 2)}, 4, (9, 7))
    assert_followed(carried(video, truth[0], preset=preset)[0], truth, 0.5)
