import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile
import zarr
from drift import boxes, clip, stack, stored
from numpy.testing import assert_array_equal as same

from napari_hlrf.annotation import (
    Annotation,
    MissingVideoError,
    Status,
    discard_unsaved,
    unsaved_projects,
)
from napari_hlrf.errors import ProjectError

VERSION_1 = Path(__file__).parent / "version-1.hlrf"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def on_file(drift, tmp_path):
    """A closed project beside its video."""
    (tmp_path / "lab").mkdir()
    tifffile.imwrite(tmp_path / "lab/v.tif", clip(), metadata={"axes": "TYX"})
    with Annotation(tmp_path / "lab/v.tif", tmp_path / "lab/ü 1.hlrf") as work:
        work.set_labels(0, boxes({1: 0}))
    return tmp_path / "lab/ü 1.hlrf"


def test_it_reopens_with_nothing_recomputed(work, drift):
    work.configure(preset="cells")
    work.mark_division(8, 1)
    work.describe(2, name="Bo")
    before = stack(work)
    work.close()
    drift.tasks.clear()
    with Annotation.open(work.path) as again:
        same(stack(again), before)
        same(again.video.read(3)[..., 0], clip()[3])
        assert (again.lineage, again.names) == ({3: 1, 4: 1}, {2: "Bo"})
        assert (again.settings.preset, drift.tasks) == ("cells", [])


def test_the_labels_are_plain_zarr(work):
    work.compute()
    same(zarr.open_array(work.path / "labels.zarr", mode="r")[:], stack(work))


def test_a_run_that_is_interrupted_at_every_step_ends_the_same(work, drift, tmp_path):
    drift.divisions, drift.hidden = {4, 12}, {(6, 3), (7, 3)}
    work.save_as(tmp_path / "copy.hlrf")
    for _ in range(19):
        with Annotation.open(tmp_path / "work.hlrf") as resumed:
            next(resumed.run())
            labels, lineage = stored(resumed), resumed.known_lineage
    same(labels, stack(work))
    assert lineage == work.lineage
    assert 3 in labels[8]


def test_a_project_of_version_1_opens(drift, tmp_path):
    with Annotation.open(shutil.copytree(VERSION_1, tmp_path / "old.hlrf")) as work:
        assert (work.keyframes, work.accepted, work.names) == ([0, 2, 3], [1], {2: "Bo"})
        assert (work.known_lineage, work.status(4)) == ({3: 1, 4: 1}, Status.STALE)
        same(work.frame(4) > 0, boxes({1: 4, 2: 21}) > 0)


def test_unsaved_work_is_offered_again_until_it_has_a_folder(drift, tmp_path):
    with Annotation(clip()) as work:
        work.keep_unsaved = True
        work.set_labels(0, boxes({1: 0}))
        assert unsaved_projects() == []
    (found,) = unsaved_projects()
    with pytest.raises(MissingVideoError, match="array"):
        Annotation.open(found.path)
    with Annotation.open(found.path, clip()) as work:
        work.set_labels(5, boxes({1: 20}))
        work.save_as(tmp_path / "kept.hlrf")
        assert work.undo() == "edit"
    assert not found.path.exists()
    with Annotation.open(tmp_path / "kept.hlrf") as work:
        same(work.frame(6), boxes({1: 6}))
    with pytest.raises(ProjectError, match="left alone"):
        discard_unsaved(tmp_path / "kept.hlrf")


def test_a_script_leaves_nothing_behind(drift, unsaved_folder):
    with Annotation(clip()) as work:
        work.set_labels(0, boxes({1: 0}))
    Annotation(clip()).set_labels(0, boxes({1: 0}))
    assert list(unsaved_folder.iterdir()) == []


def test_no_folder_of_the_users_is_written_over(work, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.txt").write_text("mine")
    for attempt in (work.save_as, lambda path: Annotation(clip(), path)):
        with pytest.raises(ProjectError, match="already there"):
            attempt(tmp_path / "data")
    assert contents(tmp_path / "data") == {Path("a.txt"): b"mine"}


def test_a_video_that_moves_with_its_project_is_found(on_file, tmp_path):
    on_file.parent.rename(tmp_path / "archive")
    with Annotation.open(tmp_path / "archive" / on_file.name) as work:
        assert work.video.path == tmp_path / "archive/v.tif"


def test_a_video_that_has_moved_is_pointed_to_once(on_file, tmp_path):
    (tmp_path / "lab/v.tif").rename(tmp_path / "w.tif")
    with pytest.raises(MissingVideoError, match="no longer at"):
        Annotation.open(on_file)
    Annotation.open(on_file, tmp_path / "w.tif").close()
    with Annotation.open(on_file) as work:
        assert work.video.path == tmp_path / "w.tif"


def test_a_different_video_is_noticed(on_file, tmp_path):
    before = contents(on_file)
    tifffile.imwrite(tmp_path / "lab/v.tif", clip(seed=1), metadata={"axes": "TYX"})
    for attempt in (lambda: Annotation.open(on_file), lambda: Annotation(clip(seed=1), on_file)):
        with pytest.raises(ProjectError, match="pixels differ"):
            attempt()
    assert contents(on_file) == before


def test_a_second_writer_is_refused(work):
    with pytest.raises(ProjectError, match="open in another"):
        Annotation.open(work.path)
    take = "import sys, filelock; filelock.FileLock(sys.argv[1], timeout=0).acquire()"
    other = subprocess.run([sys.executable, "-c", take, work.path / "lock"], capture_output=True)
    assert b"Timeout" in other.stderr
    same(work.frame(1), boxes({1: 1, 2: 6}))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "format 2.*upgrade"), ({"shape": [10**12, 24, 40]}, "at most")],
)
def test_a_newer_format_or_an_absurd_size_is_refused(on_file, change, message):
    manifest = on_file / "project.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | change))
    before = contents(on_file)
    with pytest.raises(ProjectError, match=message):
        Annotation.open(on_file)
    assert contents(on_file) == before


@pytest.mark.parametrize(
    ("code", "message"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")]
)
@pytest.mark.parametrize("act", ["set_labels", "swap", "undo", "frame"])
def test_a_write_that_fails_at_any_point_damages_nothing(work, monkeypatch, code, message, act):
    work.frame(3)
    arguments = {"set_labels": (2, boxes({1: 9})), "swap": (2, 1, 2), "undo": (), "frame": (4,)}
    before, left = (stored(work).tobytes(), work.keyframes, work.pending), [0]

    def failing(function):
        def call(*given):
            left[0] -= 1
            if left[0] == -1:
                raise OSError(code, os.strerror(code))
            return function(*given)

        return call

    for owner, name in ((Path, "write_bytes"), (Path, "replace"), (os, "fsync")):
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    for allowed in range(100):
        left[0] = allowed
        try:
            getattr(work, act)(*arguments[act])
            break
        except ProjectError as error:
            assert message in str(error)  # noqa: PT017
        assert (stored(work).tobytes(), work.keyframes, work.pending) == before
        copy = shutil.copytree(work.path, work.path.with_name(f"{allowed}.hlrf"))
        with Annotation.open(copy) as found:
            assert (stored(found).tobytes(), found.keyframes, found.pending) == before
    assert 3 < allowed < 99
    assert (stored(work).tobytes(), work.keyframes, work.pending) != before


def test_a_read_only_folder_gets_a_message(on_file, monkeypatch):
    def refuse(path, flags, *rest, **options):
        raise PermissionError(errno.EACCES, "Permission denied", path)

    before = contents(on_file)
    with monkeypatch.context() as patch:
        # Permissions do not bind root, as whom tests may run.
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "mkdir", refuse)
        for attempt in (
            lambda: Annotation.open(on_file),
            lambda: Annotation(clip(), on_file.with_name("new.hlrf")),
        ):
            with pytest.raises(ProjectError, match="read-only"):
                attempt()
    assert contents(on_file) == before
