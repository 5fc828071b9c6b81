"""The paper's classifiers, deep features, weak borders, and learning from a correction."""

import zlib

import numpy as np
import pytest
from scenes import carried, film, grain, iou

from napari_hlrf import Annotation
from napari_hlrf.propagation.hierarchy import train_classifier
from napari_hlrf.propagation.state import State
from napari_hlrf.propagation.tracks import tracks_of
from napari_hlrf.vision.encoder import Encoder


def gliding(t):
    return {1: (40, 30 + 4 * t, 14), 2: (88, 125 - 3 * t, 12)}


@pytest.mark.parametrize("classifier", ["none", "knn", "global", "local", "hierarchy"])
def test_each_classifier_of_the_paper_follows_two_colours(classifier):
    grey, truth = film(gliding, 8)
    video = (grey[..., None] * np.array([[1, 1, 1], [1, 0.3, 0.3], [0.3, 1, 0.4]])[truth]).astype(
        "u1"
    )
    labels, _ = carried(video, truth[0], preset="paper", classifier=classifier)
    assert all(iou(labels == i, truth == i).min() > 0.6 for i in (1, 2))


def test_local_forests_tell_apart_what_looks_the_same_elsewhere():
    """Bright is object 1 on the left, and ground on the right. A global forest cannot know."""
    bright = np.indices((64, 64))[0] % 16 < 8
    left = np.indices((64, 64))[1] < 32
    labels, features = (bright == left).astype(np.uint32), 200 * bright.reshape(1, -1).astype("u1")
    origins = np.column_stack(np.divmod(np.arange(labels.size), 64)[::-1]).astype(np.float32)
    right = {
        name: train_classifier(name, features, labels).scores(features, origins).argmax(axis=1)
        == labels.ravel()
        for name in ("global", "local", "hierarchy")
    }
    assert right["global"].mean() == 0.5
    assert min(right["local"].mean(), right["hierarchy"].mean()) > 0.95


@pytest.mark.parametrize("colour", [False, True])
def test_deep_features_follow_and_a_rerun_does_not_encode_again(monkeypatch, colour):
    calls, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *a: calls.append(1) or encode(*a))
    video, truth = film(gliding, 4)
    video = np.stack([video, video // 2, 255 - video], axis=3) if colour else video
    labels, work = carried(video, truth[0], features="deep")
    assert all(iou(labels == i, truth == i).min() > 0.8 for i in (1, 2))
    paid = len(calls)
    work.rerun()
    np.testing.assert_array_equal(work.labels, labels)
    assert len(calls) == paid >= 4


def test_cells_that_show_only_their_borders_are_followed():
    """Inside and outside are the same texture, as in DIC. The cells touch, and grow."""
    ys, xs = np.indices((150, 200))
    video, truth = np.zeros((12, 150, 200), np.float32), np.zeros((12, 150, 200), np.uint32)
    for t in range(12):
        video[t] = 120 + 8 * grain((150, 200), t, 1)
        for i, (y, x) in enumerate([(45, 50), (50, 103), (98, 72), (104, 128)], 1):
            depth = 22 + t / 3 - np.hypot(ys - y - t / 2, xs - x - 2 * t)
            video[t] += 40 * depth * np.exp(-(depth**2) / 4)
            truth[t][depth > 0] = i
    labels, work = carried(video, truth[0], preset="cells")
    assert all(iou(labels == i, truth == i).min() > 0.8 for i in range(1, 5))
    assert not work.lineage


def test_a_correction_teaches_the_forests():
    """The object puts out a part in a new colour. Once shown, the next such part is found too."""
    ys, xs = np.indices((100, 160))
    video = np.repeat(100 + 6 * grain((100, 160), 0)[None, ..., None], 8, 0).repeat(3, 3)
    truth = np.zeros((8, 100, 160), np.uint32)
    for t in range(8):
        body = np.hypot(ys - 50, xs - 80) < 20
        flap = (np.hypot(ys - 50, xs - (106 if t < 5 else 54)) < 12) & ~body & (t > 1)
        video[t][body], video[t][flap], truth[t] = (200, 60, 60), (60, 90, 210), body | flap
    with Annotation(video.astype(np.uint8), motion=0) as work:
        work.set_labels(0, truth[0])
        assert iou(work.frame(7) > 0, truth[7] > 0) < 0.85
        work.set_labels(2, truth[2], ids=[1])
        assert iou(work.frame(7) > 0, truth[7] > 0) > 0.9


def test_confidence_falls_where_an_object_changes_abruptly():
    video, truth = film(lambda t: gliding(t) | {2: (88, 120, 12 if t < 5 else 6)}, 7)
    _, work = carried(video, truth[0])
    assert work.confidence(5)[2] < 0.5 < min(work.confidence(4)[2], work.confidence(5)[1])


def test_a_restless_object_does_not_outrank_a_new_fault():
    def discs(t):
        return {1: (35, 40, 8 + 6 * (t % 2)), 2: (85, 110, 10 if t < 8 else 14)}

    video, truth = film(discs, 10)
    _, work = carried(video, truth[0])
    assert work.confidence(1)[1] < work.confidence(8)[2] < min(work.confidence(9)[1], 0.5)


@pytest.mark.parametrize("leap", [0, 26])
def test_one_object_of_many_is_redone_as_in_a_full_run(leap):
    def discs(t):
        still = {n + 2: (25 + 170 * (n // 6), 30 + 48 * (n % 6), 9) for n in range(12)}
        return still | {1: (110, 90 + t + leap * (t > 3), 9)}

    video, truth = film(discs, 7, (220, 300))
    before, work = carried(video, truth[0])
    work.rerun([1])
    after = np.asarray(work.labels)
    assert iou(after == 1, truth == 1).min() > 0.85
    assert np.array_equal(after * (after > 1), before * (before > 1))


def test_a_state_of_the_first_release_still_serves():
    tracks = tracks_of(film(gliding, 1)[1][0], 1)
    state = State(course=np.array([1, 1, 0]), tracks=tracks).to_bytes()
    # It ended before the habits, whose place is now the last four bytes.
    released = state[:1] + zlib.compress(zlib.decompress(state[1:])[:-4])
    assert np.array_equal(State.from_bytes(released, 1, 1).tracks, tracks)
