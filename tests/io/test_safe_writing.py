"""An export is there whole or not at all, and destroys nothing unasked."""

import tracemalloc

import numpy as np
import pytest
import tifffile
from lab_files import Given, moving_disks

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import FORMATS, ExistsError, export

every_format = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def work():
    frames, labels = moving_disks()
    return Given(labels, frames)


def target(folder, format):
    return folder / f"out{FORMATS[format].suffix}"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@every_format
def test_overwriting_needs_asking(work, tmp_path, format):
    export(work, target(tmp_path, format), format)
    before = contents(tmp_path)
    work.stack[:, 10:20] = 0
    with pytest.raises(ExistsError):
        export(work, target(tmp_path, format), format)
    assert contents(tmp_path) == before
    export(work, target(tmp_path, format), format, overwrite=True)
    assert contents(tmp_path) != before


@every_format
def test_ctrl_c_leaves_the_earlier_export(work, tmp_path, format):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    export(work, target(tmp_path, format), format)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        export(work, target(tmp_path, format), format, overwrite=True, progress=interrupt)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("format", "share"), [("overlay", 0.02), *((f, 1) for f in FORMATS)])
def test_a_full_disk_leaves_the_earlier_export(work, tmp_path, format, share):
    resource = pytest.importorskip("resource")
    export(work, target(tmp_path, format), format)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    room = max(int(share * max(len(content) for content in before.values() if content)) - 10, 9)
    # Past this size, the system refuses a write just as it does on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(HlrfError, match="cannot be written: File too large"):
            export(work, target(tmp_path, format), format, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_folder_with_the_users_own_files_is_never_replaced(work, tmp_path):
    export(work, tmp_path)
    (tmp_path / "thesis.docx").touch()
    with pytest.raises(InputError, match="more than an earlier export"):
        export(work, tmp_path, overwrite=True)


def test_the_video_is_never_replaced(tmp_path):
    frames, labels = moving_disks()
    tifffile.imwrite(tmp_path / "a.tif", frames)
    with pytest.raises(InputError, match="destroy the video"):
        export(Given(labels, tmp_path / "a.tif"), tmp_path / "a.tif", overwrite=True)


@pytest.mark.parametrize(
    ("name", "how", "words"),
    [
        ("a.xyz", {}, "what to write"),
        ("a", {"format": "ctc", "every": 2}, "every frame"),
        ("a.tif", {"accepted_only": True}, "No frame has been accepted"),
        ("a.tif", {"every": 0}, "at least 1"),
    ],
)
def test_a_bad_request_writes_nothing(work, tmp_path, name, how, words):
    with pytest.raises(InputError, match=words):
        export(work, tmp_path / name, **how)
    assert not contents(tmp_path)


@every_format
def test_frames_are_not_kept_in_memory(tmp_path, format):
    labels = np.zeros((64, 256, 256), np.uint32)
    labels[:, 20:200, 20:200] = 1
    work = Given(labels, np.zeros(labels.shape, np.uint8))
    work.frame = lambda t: labels[t].copy()
    held = {}

    def note(done, total):
        held[done] = tracemalloc.get_traced_memory()[0]
        if done == 8:
            tracemalloc.start()

    try:
        export(work, target(tmp_path, format), format, progress=note)
    finally:
        tracemalloc.stop()
    assert held[64] - held[24] < 3 * labels[0].nbytes
