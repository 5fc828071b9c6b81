"""`propagate` and the lazy arrays, mostly with the real method."""

import gc
import shutil
import tempfile
import tracemalloc

import dask.array as da
import distributed
import numpy as np
import pytest
import tifffile
from drift import boxes, clip, ids_of, stack
from numpy.testing import assert_array_equal as same

from napari_hlrf import Annotation, HlrfError, propagate
from napari_hlrf.errors import InputError


def discs(length=8, shape=(64, 96), ids=(1, 2)):
    """Two bright discs that move apart, and the truth."""
    y, x = np.indices(shape)
    truth = np.zeros((length, *shape), np.uint32)
    for t in range(length):
        truth[t][np.hypot(y - 18, x - 30 - 2 * t) < 10] = ids[0]
        truth[t][np.hypot(y - 45, x - 60 + t) < 9] = ids[1]
    noise = np.random.default_rng(0).integers(0, 20, truth.shape)
    return (noise + 100 * (truth > 0)).astype(np.uint8), truth


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope="module")
def expected():
    video, truth = discs()
    with Annotation(video) as work:
        work.set_labels(3, truth[3])
        return stack(work)


def test_a_frame_costs_one_step_and_then_none(drift):
    labels = propagate(clip(), {0: boxes({1: 0})})
    assert isinstance(labels, da.Array)
    assert (labels.shape, labels.dtype, drift.targets) == ((20, 24, 40), np.uint32, [])
    for t in (4, 5, 5, 2):
        same(labels[t].compute(), boxes({1: t}))
    assert drift.targets == [1, 2, 3, 4, 5]
    same(labels[::-7, 2, 3:].compute(), [boxes({1: t})[2, 3:] for t in (19, 12, 5)])


def test_the_view_follows_edits(work):
    work.labels.compute()
    work.set_labels(3, boxes({1: 20}))
    same(work.labels[4].compute(), boxes({1: 21}))


def test_the_folder_lives_as_long_as_the_array(drift, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    last = propagate(clip(), {0: boxes({1: 0})})[-1]
    gc.collect()
    same(last.compute(), boxes({1: 19}))
    assert len(list(tmp_path.iterdir())) == 1
    del last, drift.tasks[:]
    gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_any_order_of_reading_gives_the_same_labels(expected):
    video, truth = discs()
    assert min(overlap(expected[t] == i, truth[t] == i) for t in (0, 7) for i in (1, 2)) > 0.7
    labels = propagate(video, {3: truth[3]})
    for t in (5, 0, 7, 2):
        same(labels[t].compute(), expected[t])
    same(propagate(video, {3: truth[3]}).compute(scheduler="threads", num_workers=4), expected)


@pytest.mark.parametrize("processes", [False, True])
def test_the_distributed_scheduler_gives_the_same_labels(expected, processes):
    video, truth = discs()
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(processes=processes, set_as_default=False, **options) as client:
        labels = propagate(video, {3: truth[3]})
        labels[4].compute()
        same(client.compute(labels).result(), expected)


def test_an_interrupted_run_of_the_real_method_ends_the_same(expected, tmp_path):
    video, truth = discs()
    with Annotation(video, tmp_path / "a.hlrf") as work:
        work.set_labels(3, truth[3])
        work.frame(5), work.frame(2)
        crashed = shutil.copytree(work.path, tmp_path / "b.hlrf")
    with Annotation.open(crashed) as work:
        same(stack(work), expected)


def test_flow_reliability_and_scores_are_lazy_arrays():
    video, truth = discs()
    with Annotation(video) as work:
        work.set_labels(0, truth[0])
        flow, reliability, scores = work.flow, work.reliability, work.scores
        assert (flow.shape, reliability.dtype, work.pending) == ((8, 64, 96, 2), bool, 7)
        inside = truth[3] == 1
        assert np.median(flow[3].compute()[inside], 0) == pytest.approx((0, -2), abs=0.7)
        assert reliability[3].compute()[inside].mean() > 0.5
        belief = scores[3].compute()
        assert belief[inside].mean() > 0.7 > 0.3 > belief[truth[3] == 0].mean()


def test_p9_high_ids_cost_no_more_than_low_ones(expected):
    video, truth = discs(ids=(3, 500_000_000))
    tracemalloc.start()
    labels = propagate(video, {3: truth[3]}).compute()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    same(labels, np.array([0, 3, 500_000_000])[expected])
    assert peak < 100e6


def with_nan(video):
    video = video.astype(np.float32)
    video[:, 0, :3] = np.nan
    return video


@pytest.mark.parametrize(
    "change",
    [
        lambda video: video[:, None, None],
        lambda video: video[:1],
        lambda video: video.astype(np.int8),
        lambda video: video.astype(">u2"),
        lambda video: video > 60,
        with_nan,
    ],
    ids=["5 axes", "1 frame", "int8", "big-endian", "bool", "NaN"],
)
def test_p12_odd_videos_run(change):
    video, truth = discs(3)
    labels = propagate(change(video), {0: truth[0]}).compute()
    assert labels.shape == (len(change(video)), 64, 96)
    assert overlap(labels[-1] == 1, truth[len(labels) - 1] == 1) > 0.7


def test_p12_frames_of_9_by_7_pixels_run():
    truth = np.zeros((3, 9, 7), np.uint8)
    truth[:, 2:7, 2:5] = 1
    assert overlap(propagate(truth * 200, {0: truth[0]})[2].compute() == 1, truth[2] == 1) > 0.5


@pytest.mark.parametrize(
    ("labels", "message"),
    [({}, "empty"), ({0: boxes({})}, "empty"), (boxes({1: 0}), "which frame"), ({30: 1}, "frame")],
)
def test_bad_labels_are_refused_at_once(labels, message):
    with pytest.raises(InputError, match=message):
        propagate(clip(), labels)


def test_a_video_that_is_deleted_mid_run_gives_a_message_and_the_run_resumes(tmp_path):
    video, truth = discs(24)
    frames = tmp_path / "frames"
    frames.mkdir()
    for t, frame in enumerate(video):
        tifffile.imwrite(frames / f"{t}.tif", frame)
    with Annotation(frames, tmp_path / "a.hlrf") as work:
        work.set_labels(0, truth[0])
        work.frame(2)
        frames.rename(tmp_path / "away")
        with pytest.raises(HlrfError, match=r"\.tif"):
            work.compute()
        (tmp_path / "away").rename(frames)
        assert ids_of(work.frame(12)) == {1, 2}


def test_f6_memory_is_flat(drift):
    """At the rate that is allowed here, 20,000 frames take 16 MB. The benchmark runs them all."""
    drift.before_step = lambda task: drift.tasks.clear()
    with Annotation(np.broadcast_to(clip(1), (20_000, 24, 40))) as work:
        work.set_labels(0, boxes({1: 0, 2: 5}))
        work.frame(500)
        tracemalloc.start()
        work.frame(1000)
        grown = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert grown < 500 * 800


def test_a_long_hd_video_opens_without_being_read():
    reads = []

    def frame(block_id=None):
        reads.append(block_id)
        return np.zeros((1, 1080, 1920), np.uint8)

    chunks = ((1,) * 10_000, (1080,), (1920,))
    with Annotation(da.map_blocks(frame, chunks=chunks, meta=np.empty((0, 0, 0), "u1"))) as work:
        work.paint(5000, np.s_[10:30, 10:30], 1)
        assert (work.labels.shape, work.pending) == ((10_000, 1080, 1920), 9999)
        assert sum(path.stat().st_size for path in work.path.rglob("*")) < 1e6
    assert len(reads) < 10
