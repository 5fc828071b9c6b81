import pickle

import dask
import numpy as np
import pytest
from rigs import DARK, SHAPE, body, circling, film, one_animal, overlaps

from napari_hlrf.annotation.foreground import foreground, replace_background, train_foreground
from napari_hlrf.errors import InputError

QUICK = {"sizes": (20, 4)}


@pytest.fixture(scope="module")
def clip():
    return one_animal()


@pytest.fixture(scope="module")
def masks(clip):
    return foreground(clip[0])


def test_it_needs_no_labels_and_is_right_from_the_first_frame(clip, masks):
    assert (masks.shape, masks.dtype) == (clip[1].shape, np.uint8)
    assert overlaps(masks, clip[1]).min() > 0.8


def test_the_masks_are_the_same_in_any_order_and_after_pickling(clip, masks):
    whole = masks.compute()
    with dask.config.set(scheduler="synchronous"):
        for t in (59, 3, 24, 23, 0):
            np.testing.assert_array_equal(masks[t], whole[t])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(masks))[30], whole[30])
    np.testing.assert_array_equal(foreground(clip[0]), whole)


@pytest.mark.parametrize("rest", [0.8, 0.93])
@pytest.mark.parametrize("colour", [DARK, (250, 250, 245), (120, 116, 105)])
def test_g1_an_animal_that_rests_from_the_start_stays_foreground_and_leaves_no_ghost(rest, colour):
    leaves = int(100 * rest)
    video, truth = film(lambda t: [(1, body((40, 25 + 4.5 * max(t - leaves, 0))), colour)], 100)
    found = np.asarray(foreground(video, **QUICK))
    assert overlaps(found, truth).min() > 0.75
    assert not found[-1][truth[0] > 0].any()


@pytest.mark.parametrize("light", ["steady", "switch", "fade", "slant"])
def test_g4_neither_light_nor_shake_changes_the_foreground(clip, masks, light):
    video, _ = clip
    time = np.arange(len(video))[:, None, None, None]
    gain = {
        "steady": 1 + 0 * time,
        "switch": np.where(time < 25, 1, [0.55, 0.6, 0.7]),
        "fade": 1.2 - time / 100,
        "slant": 1 + (time > 30) * np.linspace(-0.25, 0.15, SHAPE[1])[:, None],
    }[light]
    shakes = np.random.default_rng(1).integers(-2, 3, (len(video), 2))

    def shaken(frames):
        padded = np.pad(frames, [(0, 0), (2, 2), (2, 2), (0, 0)][: frames.ndim], mode="edge")
        return np.array(
            [
                f[2 + y :, 2 + x :][: SHAPE[0], : SHAPE[1]]
                for f, (y, x) in zip(padded, shakes, strict=True)
            ]
        )

    found = foreground(shaken((video * gain).clip(0, 255).astype(np.uint8)))
    assert overlaps(found, shaken(np.asarray(masks))).min() > 0.85


def sitter_and_walker(seed):
    def things(t):
        sway = 1.5 * np.sin(t / 4 + seed)
        sitter = body((92, 64 + sway), axes=(30, 34)) | body((42, 64 + sway), axes=(13, 18))
        walker = body((45, (4 * t + 40 * seed) % 150 - 10), axes=(8, 28))
        stripes = 25 * np.sin((np.indices(SHAPE)[1] - sway) / 2)[sitter, None]
        return [(0, walker, (70, 60, 90)), (1, sitter, np.array([80, 65, 70]) + stripes)]

    return film(things, 75, seed=seed)


@pytest.mark.parametrize("settings", [{}, {"preset": "paper", "sizes": (50, 6)}])
def test_g5_someone_who_walks_behind_a_nearly_still_subject_is_background(settings):
    video, truth = sitter_and_walker(0)
    model = train_foreground([(video, {t: truth[t] for t in range(3, 38, 5)})], **settings)
    video, truth = sitter_and_walker(1)
    scores = overlaps(foreground(video, model=model), truth)
    assert scores.mean() > 0.93
    assert scores.min() > 0.8


def test_it_finds_a_background_that_is_covered_most_of_the_time():
    rng = np.random.default_rng(0)
    crowd = rng.uniform([0, 0, 0, 0.6], [*SHAPE, 50, 1.4], (42, 4))
    video, truth = film(
        lambda t: [
            (
                1,
                body(circling(t + lag, (y, x), (20, 25), 23 + lag), axes=(15, 9)),
                shade * np.array([50, 95, 35]),
            )
            for y, x, lag, shade in crowd
        ]
    )
    assert truth.mean() > 0.6
    by_median = np.abs(video - np.median(video, axis=0)).max(axis=-1) > 20
    assert (
        overlaps(foreground(video, **QUICK), truth).mean() > 0.8 > overlaps(by_median, truth).max()
    )


def test_an_animal_that_only_fidgets_is_found_whole():
    def things(t):
        return [(1, body((48 + 3 * np.sin(t / 3), 64 + 9 * np.sin(t / 5)), axes=(16, 8)), DARK)]

    video, truth = film(things)
    assert overlaps(foreground(video, **QUICK), truth).min() > 0.8


def test_a_spoilt_frame_does_no_harm_to_later_ones(clip):
    video = clip[0].copy()
    video[0], video[30] = 0, np.random.default_rng(0).integers(0, 255, video[0].shape)
    found = np.asarray(foreground(video, **QUICK))
    assert np.delete(overlaps(found, foreground(clip[0], **QUICK)), [0, 30]).min() > 0.9
    assert not found[0].any()


def test_an_empty_scene_has_no_foreground():
    assert not np.any(foreground(film(lambda t: [], 20)[0]))


@pytest.mark.parametrize("kind", ["grey", "12 bits", "float with NaN", "signed", "five channels"])
def test_any_type_of_video_works(clip, kind):
    grey, axes = clip[0].mean(axis=-1), None
    if kind == "five channels":
        video, axes = np.random.default_rng(0).normal(900, 60, (60, 5, *SHAPE)), "TCYX"
        video[:, 3] = grey
    else:
        video = {
            "grey": grey.astype(np.uint8),
            "12 bits": (grey * 9 + 400).astype(">u2"),
            "float with NaN": grey / 1e4,
            "signed": (grey - 128).astype(np.int8),
        }[kind]
        if kind == "12 bits":
            video[:, 3, 3] = 65535
        if kind == "float with NaN":
            video[:, 5, 5] = np.nan
    assert overlaps(foreground(video, axes=axes, **QUICK), clip[1]).min() > 0.75


@pytest.mark.parametrize("shape", [(1, 40, 40), (2, 9, 7), (5, 1, 30), (4, 30, 2)])
def test_tiny_videos_run(shape):
    video = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert np.asarray(foreground(video, axes="TYX", **QUICK)).shape == shape


def test_small_animals_in_a_large_frame_get_a_finer_working_size():
    shape = (800, 1000)
    rng = np.random.default_rng(0)
    truth = np.array([body((300, 100 + 40 * t), shape, (5, 3)) for t in range(10)])
    video = (200 - 130 * truth + rng.integers(0, 6, truth.shape)).astype(np.uint8)
    assert overlaps(foreground(video, **QUICK), truth).min() > 0.7


def test_labels_decide_what_counts_and_uncertain_pixels_teach_nothing():
    def things(t):
        return [(0, body(circling(t + 25)), (200, 60, 50)), (1, body(circling(t)), DARK)]

    video, truth = film(things)
    labels = {t: truth[t].copy() for t in (2, 9, 17, 28)}
    for t in (2, 9, 17):
        labels[t][body(circling(t + 25), axes=(14, 9))] = 255
    assert overlaps(foreground(video, labels, **QUICK), truth).min() > 0.8


def test_black_and_white_masks_ids_and_stacks_are_the_same_labels(clip):
    video, truth = clip
    stack = np.zeros_like(truth)
    stack[[4, 20]] = truth[[4, 20]]
    expected = np.asarray(foreground(video, stack, **QUICK)[:24])
    for value in (np.True_, np.uint8(255), np.uint32(70_000)):
        labels = {t: (truth[t] > 0) * value for t in (4, 20)}
        np.testing.assert_array_equal(foreground(video, labels, **QUICK)[:24], expected)


@pytest.mark.parametrize(
    ("labels", "settings", "words"),
    [
        ({60: np.ones(SHAPE)}, {}, "no frame 60"),
        ({0: np.ones((5, 5))}, {}, "shape"),
        ({0: np.zeros(SHAPE)}, {}, "no foreground"),
        ({0: np.ones(SHAPE)}, {}, "no background"),
        ({}, {}, "no labelled frames"),
        (np.ones(SHAPE), {}, "frame: mask"),
        (None, {"classifier": "HH"}, "classifier"),
        (None, {"sizes": (3,)}, "each letter"),
        (None, {"model": "missing.npz"}, "Cannot read"),
    ],
)
def test_bad_input_names_its_cause(clip, labels, settings, words):
    with pytest.raises(InputError, match=words):
        foreground(clip[0], labels, **settings)


def test_the_background_becomes_a_colour_an_image_or_a_blur_with_a_soft_edge(clip):
    video, truth = clip
    inside, outside = body(circling(5), axes=(4, 1)), ~body(circling(5), axes=(19, 14))
    image = np.full((10, 10, 3), (9, 8, 7), np.uint8)
    green, pictured, blurred = (
        np.asarray(replace_background(video, truth, behind, softness=1)[5])
        for behind in ((0, 255, 0), image, "blur")
    )
    for frame in (green, pictured, blurred):
        np.testing.assert_array_equal(frame[inside], video[5][inside])
    assert (green[outside] == (0, 255, 0)).all()
    assert (pictured[outside] == (9, 8, 7)).all()
    assert blurred[outside, 0].std() < video[5][outside, 0].std() / 2
    assert np.count_nonzero((green[..., 1] > 180) & (green[..., 1] < 250)) > 30
    with pytest.raises(InputError, match="channel"):
        replace_background(video[..., 0], truth, (0, 255, 0))
