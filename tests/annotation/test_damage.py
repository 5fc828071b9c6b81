"""Crashes, Ctrl-C and damaged files."""

import json
import random
import shutil
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from drift import boxes, clip, stack, stored
from numpy.testing import assert_array_equal as same

from napari_hlrf.annotation import Annotation
from napari_hlrf.annotation.mending import MendedWarning
from napari_hlrf.errors import HlrfError, ProjectError


@pytest.fixture
def finished(work):
    """The folder and the labels of a closed project with a second keyframe."""
    work.set_labels(6, boxes({1: 20}), ids=[1])
    labels = stack(work)
    work.close()
    return work.path, labels


def test_e8_killed_at_50_random_moments(tmp_path):
    script = Path(__file__).with_name("killing.py")
    result = subprocess.run(
        [sys.executable, script, tmp_path, "50"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    kills, strokes = map(int, result.stdout.split())
    assert kills == 50
    assert strokes > 50


def test_ctrl_c_at_any_line_leaves_a_whole_project(drift, tmp_path):
    def session(work):
        work.set_labels(1, boxes({1: 20}), ids=[1])
        work.compute()
        work.undo()

    def interrupt_at(line):
        def trace(frame, event, _):
            nonlocal line
            if "annotation" not in frame.f_code.co_filename:
                return None
            if (line := line - 1) == 0:
                signal.raise_signal(signal.SIGINT)
            return trace

        return trace

    interrupted, tracer = 0, sys.gettrace()
    for line in range(1, 4000, 37):
        with Annotation(clip(3), tmp_path / f"{line}.hlrf") as work:
            work.set_labels(0, boxes({1: 0}))
            try:
                sys.settrace(interrupt_at(line))
                session(work)
            except KeyboardInterrupt:
                interrupted += 1
            finally:
                sys.settrace(tracer)
            labels = stack(work)
            places = (0, 20, 21) if 1 in work.keyframes else (0, 1, 2)
            same(labels, [boxes({1: x}) for x in places])
        with Annotation.open(work.path) as again:
            same(stored(again), labels)
    assert interrupted > 40
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("how", [Path.unlink, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize(
    "name",
    ["labels.zarr/c.9.0.0", "labels.zarr/c.6.0.0", "frames/9.json", "edits.zarr/c.6.0.0"],
)
def test_a_lost_file_is_made_anew(finished, name, how):
    folder, labels = finished
    how(folder / name)
    with (
        warnings.catch_warnings(record=True, action="always") as told,
        Annotation.open(folder) as work,
    ):
        same(stack(work), labels)
        assert [o[:3] for o in work.objects()] == [(1, 0, 19), (2, 0, 19)]
    assert (MendedWarning in [w.category for w in told]) == name.startswith("labels")


def test_a_file_that_goes_while_the_project_is_open_is_not_an_empty_frame(finished):
    with Annotation.open(finished[0]) as work:
        (work.path / "labels.zarr/c.9.0.0").unlink()
        with pytest.raises(ProjectError, match=r"c\.9\.0\.0 is damaged"):
            work.frame(9)


def test_a_journal_that_has_lost_its_last_steps_to_a_power_cut(work, tmp_path):
    work.compute()
    work.mark_gone(5, 1)
    journal = (work.path / "journal.jsonl").read_bytes()
    work.compute()
    copy = shutil.copytree(work.path, tmp_path / "copy.hlrf")
    (copy / "journal.jsonl").write_bytes(journal + bytes(100))
    with Annotation.open(copy) as found:
        same(stack(found), stack(work))
        assert found.objects() == work.objects()


def test_a_journal_that_has_lost_an_edit_says_where_it_is(work, tmp_path):
    copy = shutil.copytree(work.path, tmp_path / "copy.hlrf")
    journal = copy / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().splitlines(keepends=True)[0])
    with pytest.raises(ProjectError, match=r"still in .*edits\.zarr"):
        Annotation.open(copy)
    assert (copy / "edits.zarr/c.0.0.0").exists()


def scramble_bytes(data, rng):
    start = rng.randrange(len(data))
    noise = rng.choice([b"", rng.randbytes(3), b"9" * 30, b"-", b"[" * 5000, b"\n"])
    return data[:start] + noise + data[rng.choice([start, start + 1, len(data)]) :]


def scramble_json(data, rng):
    """One value or key of one line becomes something else, and it is still JSON."""
    lines = [json.loads(line) for line in data.splitlines()]
    holder = lines
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[key], dict | list) or not holder[key] or rng.random() < 0.1:
            break
        holder = holder[key]
    other = rng.choice([-1, 0, 1, 7, 19, 20, 2**32, 10**30, 1e300, None, "../x", [], {}, True])
    if isinstance(holder, dict) and rng.random() < 0.3:
        holder[str(other)] = holder.pop(key)
    else:
        holder[key] = other
    return b"".join(json.dumps(line).encode() + b"\n" for line in lines)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "scramble", "rounds"),
    [
        ("journal.jsonl", scramble_json, 200),
        ("journal.jsonl", scramble_bytes, 40),
        ("frames/2.json", scramble_json, 60),
        ("project.json", scramble_bytes, 30),
        ("labels.zarr/c.2.0.0", scramble_bytes, 20),
        ("video.npy", scramble_bytes, 10),
    ],
)
def test_a_scrambled_file_gives_a_message_or_a_result(drift, tmp_path, name, scramble, rounds):
    drift.divisions = {2}
    with Annotation(clip(6), tmp_path / "a.hlrf") as work:
        work.set_labels(0, boxes({1: 0, 2: 5}))
        work.frame(2)
        work.set_labels(4, boxes({3: 20}), ids=[3], direction="both")
        whole = shutil.copytree(work.path, tmp_path / "whole.hlrf")
    rng, refused = random.Random(0), 0
    for _ in range(rounds):
        copy = shutil.copytree(whole, tmp_path / "copy.hlrf")
        (copy / name).write_bytes(scramble((copy / name).read_bytes(), rng))
        try:
            with Annotation.open(copy) as found:
                stack(found), found.events(), found.objects(), found.tracks(), list(found.doubts())
                found.set_labels(1, boxes({1: 9}), ids=[1])
                found.compute()
        except HlrfError:
            refused += 1
        assert (copy / "edits.zarr/c.4.0.0").exists()
        shutil.rmtree(copy)
    assert refused
