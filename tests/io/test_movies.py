import threading

import av
import numpy as np
import pytest
from lab_files import number_on, numbered_frame, write_movie

from napari_hlrf.errors import InputError
from napari_hlrf.io import ReadingWarning, open_video
from napari_hlrf.io.readers import movie, movie_cursor

COUNT = 60
FRAMES = [numbered_frame(t) for t in range(COUNT)]
B_FRAMES = {"x264-params": "keyint=12:min-keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GROUPS = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1"}
UNEVEN = np.cumsum([0, *np.random.default_rng(0).integers(2, 9, COUNT - 1)])
GAP = np.arange(COUNT) * 4 + 300 * (np.arange(COUNT) >= 25)


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    """So that a short clip needs as many seeks as a long one."""
    monkeypatch.setattr(movie, "_CACHE_FRAMES", 4)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("b.mp4", B_FRAMES),
        ("b.mov", B_FRAMES),
        ("b.mkv", B_FRAMES),
        ("b.avi", B_FRAMES),
        ("b.h264", B_FRAMES),
        ("b.mts", B_FRAMES),
        ("open.mp4", OPEN_GROUPS),
        ("open.avi", OPEN_GROUPS),
        ("uneven.mp4", B_FRAMES | {"stamps": UNEVEN}),
        ("uneven.mkv", B_FRAMES | {"stamps": UNEVEN}),
        ("gap.mp4", B_FRAMES | {"stamps": GAP}),
        ("mpeg4.avi", {"codec": "mpeg4", "bf": "2", "g": "10"}),
        ("mjpeg.avi", {"codec": "mjpeg"}),
        ("plain.gif", {"codec": "gif"}),
    ],
)
def test_f1_any_order_of_reading_gives_the_same_frames(tmp_path, name, how):
    video = open_video(write_movie(tmp_path / name, FRAMES, **how))
    assert len(video) == COUNT
    forward = [video.read(t).copy() for t in range(COUNT)]
    assert [number_on(frame) for frame in forward] == list(range(COUNT))
    for t in (*range(COUNT - 1, -1, -1), *np.random.default_rng(1).permutation(COUNT)):
        np.testing.assert_array_equal(video.read(t), forward[t], f"frame {t}")
    if "stamps" in how:
        np.testing.assert_allclose(video.times, how["stamps"] / 100)
        assert video.time_unit == "s"


def test_a_seek_decodes_at_most_one_group_of_pictures(tmp_path, monkeypatch):
    video, decoded = open_video(write_movie(tmp_path / "a.mp4", FRAMES, **B_FRAMES)), []
    decode = movie_cursor._decode

    def counting(*arguments):
        for frame in decode(*arguments):
            decoded.append(frame)
            yield frame

    monkeypatch.setattr(movie_cursor, "_decode", counting)
    costs = []
    for t in np.random.default_rng(2).permutation(COUNT):
        decoded.clear()
        assert number_on(video.read(t)) == t
        costs.append(len(decoded))
    assert 1 < max(costs) <= 12


def test_threads_may_read_at_once(tmp_path):
    video, seen = open_video(write_movie(tmp_path / "a.mp4", FRAMES, **B_FRAMES)), {}

    def read(step):
        seen[step] = [number_on(video.read(t)) for t in range(COUNT)[::step]]

    threads = [threading.Thread(target=read, args=(step,)) for step in (1, -1, 7)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {step: list(range(COUNT))[::step] for step in (1, -1, 7)}


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {"container": {"movflags": "faststart"}, "bf": "0"}),
        ("b.mp4", {"container": {"movflags": "faststart"}, **B_FRAMES}),
        ("a.avi", {"codec": "mjpeg"}),
        ("a.mkv", {"bf": "0"}),
    ],
)
def test_f2_a_movie_that_is_cut_short_gives_what_it_has(tmp_path, name, how):
    path = write_movie(tmp_path / name, FRAMES, **how)
    with av.open(str(path)) as file:
        packets = [(p.pos, p.size) for p in file.demux(video=0) if p.size]
    path.write_bytes(path.read_bytes()[: packets[36][0] + packets[36][1] // 2])
    with pytest.warns(ReadingWarning, match=f"should have {COUNT} frames, but only 36 can"):
        video = open_video(path)
    assert [number_on(video.read(t)) for t in range(len(video))] == list(range(36))


def test_f2_a_header_that_counts_too_many_frames(tmp_path):
    path = write_movie(tmp_path / "a.avi", FRAMES, "mjpeg")
    content = bytearray(path.read_bytes())
    at = content.index(b"strh") + 40
    content[at : at + 4] = (2_000_000_000).to_bytes(4, "little")
    path.write_bytes(content)
    with pytest.warns(ReadingWarning, match=f"only {COUNT} can be read"):
        assert number_on(open_video(path).read(-1)) == COUNT - 1


def test_a_recording_that_was_never_finished_is_named(tmp_path):
    path = write_movie(tmp_path / "a.mp4", FRAMES)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="never finished"):
        open_video(path)


def test_a_damaged_frame_does_not_shift_the_others(tmp_path):
    path = write_movie(tmp_path / "a.avi", FRAMES, "mjpeg")
    with av.open(str(path)) as file:
        start, size = [(p.pos, p.size) for p in file.demux(video=0)][20]
    content = bytearray(path.read_bytes())
    content[start : start + size] = bytes(size)
    path.write_bytes(content)
    video = open_video(path)
    with pytest.warns(ReadingWarning, match="Frame 20 .* frame 19 stands in"):
        numbers = [number_on(video.read(t)) for t in range(len(video))]
    assert numbers == [*range(20), 19, *range(21, COUNT)]
    assert video.notes == ["Frame 20 of a.avi cannot be decoded; frame 19 stands in."]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_f3_frames_are_upright(tmp_path, degrees):
    plain = open_video(write_movie(tmp_path / "a.mp4", FRAMES[:3]))
    turned = open_video(write_movie(tmp_path / "b.mp4", FRAMES[:3], rotation=degrees))
    # FFmpeg's angle is anticlockwise, as NumPy's is.
    np.testing.assert_array_equal(turned.read(1), np.rot90(plain.read(1), degrees // 90))
    assert turned.frame_shape == turned.read(1).shape[:2]


def test_a_title_that_is_not_utf8(tmp_path):
    path = write_movie(tmp_path / "a.avi", FRAMES[:3], "mjpeg")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xb5\xe9\xff\xfe"))
    assert len(open_video(path)) == 3


def test_a_playlist_does_not_open_other_files(tmp_path):
    write_movie(tmp_path / "other.mp4", FRAMES[:3])
    (tmp_path / "a.avi").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / "a.avi")
