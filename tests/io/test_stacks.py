import pickle
import struct
import sys

import cv2
import dask.array as da
import numpy as np
import pytest
import tifffile
import xarray
import zarr

from napari_hlrf.errors import InputError
from napari_hlrf.io import AmbiguityError, ReadingWarning, as_video, can_read, open_video

TZCYX = np.random.default_rng(0).integers(0, 4096, (5, 4, 2, 12, 16), np.uint16)
TYX = TZCYX[:, 0, 0]


@pytest.fixture
def hyperstack(tmp_path):
    said = {"axes": "TZCYX", "unit": "um", "finterval": 30, "spacing": 2}
    said["Labels"] = ["GFP", "DAPI"] * 20
    tifffile.imwrite(tmp_path / "a.tif", TZCYX, imagej=True, resolution=(4, 2), metadata=said)
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"bigtiff": True},
        {"byteorder": ">"},
        {"compression": "lzw"},
        {"tile": (16, 16)},
        {"metadata": None},
        {"imagej": True, "metadata": {"axes": "TYX"}},
        {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}},
        {"ome": True, "metadata": {"axes": "TYX"}},
    ],
    ids=str,
)
def test_a_stack_has_its_pixels(tmp_path, how):
    tifffile.imwrite(tmp_path / "a.tif", TYX, **how)
    video = open_video(tmp_path / "a.tif")
    assert (video.axes, video.unit, video.time_unit) == ("TYX", "pixel", "frame")
    np.testing.assert_array_equal(video.data, TYX)


def test_a_stack_that_was_written_a_frame_at_a_time(tmp_path):
    for frame in TYX:
        tifffile.imwrite(tmp_path / "a.tif", frame, append=True)
    np.testing.assert_array_equal(open_video(tmp_path / "a.tif").data, TYX)


def test_imagej_calibration(hyperstack):
    video = open_video(hyperstack, z=1)
    assert (video.scale, video.unit, video.time_unit) == ((30, 0.5, 0.25), "µm", "s")
    assert video.channel_names == ["GFP", "DAPI"]
    np.testing.assert_array_equal(video.times, [0, 30, 60, 90, 120])


def test_ome_calibration_and_positions(tmp_path):
    said = {"axes": "TCYX", "PhysicalSizeX": 200, "PhysicalSizeXUnit": "nm"}
    said |= {"Channel": {"Name": ["phase", "H2B"]}}
    said |= {
        "Plane": {"DeltaT": np.repeat([1, 2, 4, 5, 6], 2).tolist(), "DeltaTUnit": ["min"] * 10}
    }
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for z in range(2):
            file.write(TZCYX[:, z], metadata=said)
    with pytest.raises(AmbiguityError, match="2 positions"):
        as_video(tmp_path / "a.ome.tif")
    video = open_video(tmp_path / "a.ome.tif", position=1, channels="H2B")
    np.testing.assert_array_equal(video.data, TZCYX[:, 1, 1])
    np.testing.assert_allclose(video.times, [0, 60, 180, 240, 300])
    assert video.scale == pytest.approx((60, 0.2, 0.2))


@pytest.mark.parametrize(
    ("choices", "wanted"),
    [
        ({"z": 2}, TZCYX[:, 2]),
        ({"z": "max"}, TZCYX.max(axis=1)),
        ({"z": "mean"}, TZCYX.mean(axis=1)),
        ({"z": "time", "timepoint": 3}, TZCYX[3]),
        ({"z": 0, "channels": "DAPI, GFP"}, TZCYX[:, 0, ::-1]),
        ({"z": "1", "channels": "1", "frames": "1:4"}, TZCYX[1:4, 1, 1]),
        ({"z": 0, "crop": "2,3,10,9"}, TZCYX[:, 0, :, 2:10, 3:9]),
    ],
)
def test_choices(hyperstack, choices, wanted):
    video = open_video(hyperstack, **choices)
    np.testing.assert_array_equal(video.data, wanted)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(video)).data, wanted)
    np.testing.assert_array_equal(open_video(**video.reference).data, wanted)


def test_calibration_can_be_overridden(hyperstack):
    video = open_video(hyperstack, z=0, pixel_size=2, unit="mm", interval=5, channel_names="a,b")
    assert (video.scale, video.unit, video.channel_names) == ((5, 2, 2), "mm", ["a", "b"])


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({}, "4 Z planes"),
        ({"z": "time"}, "5 time points"),
        ({"z": 4}, "no plane 4"),
        ({"z": 0, "channels": "RFP"}, "GFP, DAPI"),
        ({"z": 0, "frames": "7:"}, "none of the 5"),
        ({"z": 0, "crop": (0, 0, 13, 16)}, "12 high and 16 wide"),
        ({"z": 0, "axes": "TYX"}, "names 3 axes"),
        ({"z": 0, "interval": 0}, "interval"),
        ({"zz": 0}, "no setting 'zz'"),
    ],
)
def test_what_is_open_or_wrong_is_named(hyperstack, choices, words):
    with pytest.raises(InputError, match=words):
        as_video(open_video(hyperstack, **choices))


def test_two_unnamed_axes_get_a_question_whose_answers_work():
    with pytest.raises(AmbiguityError) as raised:
        open_video(TZCYX[:, 0])
    assert "TCYX" in raised.value.question.answers
    for axes in raised.value.question.answers.values():
        assert open_video(TZCYX[:, 0], axes).selection.axes == axes


def test_a_file_with_no_time_axis_says_so(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", TYX[0])
    with pytest.warns(ReadingWarning, match="no time axis"):
        assert len(open_video(tmp_path / "a.tif")) == 1


@pytest.mark.parametrize(
    "wrap", [np.asarray, da.from_array, zarr.array, list, lambda a: xarray.DataArray(a)]
)
def test_arrays(wrap):
    np.testing.assert_array_equal(open_video(wrap(TYX)).data, TYX)


def test_named_dimensions_are_put_in_our_order():
    named = xarray.DataArray(TZCYX[:, 0], dims=("time", "channel", "y", "x"))
    np.testing.assert_array_equal(open_video(named.transpose()).data, TZCYX[:, 0])


@pytest.mark.parametrize("version", [2, 3])
def test_plain_zarr(tmp_path, version):
    zarr.create_array(tmp_path / "a.zarr", data=TYX, zarr_format=version)
    np.testing.assert_array_equal(open_video(tmp_path / "a.zarr").data, TYX)


def test_ome_zarr_05(tmp_path):
    axes = [{"name": "t", "type": "time", "unit": "minute"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "yx"]
    scale = [{"type": "scale", "scale": [2, 1, 500, 250]}]
    image = {"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": scale}]}
    channels = {"channels": [{"label": "a"}, {"label": "b"}]}
    said = {"ome": {"version": "0.5", "multiscales": [image], "omero": channels}}
    zarr.create_group(tmp_path / "a.zarr", attributes=said).create_array("s0", data=TZCYX[:, 0])
    video = open_video(tmp_path / "a.zarr")
    assert (video.scale, video.channel_names) == ((120, 0.5, 0.25), ["a", "b"])
    np.testing.assert_array_equal(video.data, TZCYX[:, 0])


def test_f4_a_folder_is_in_natural_order_without_its_strays(tmp_path):
    for t in range(1, 13):
        picture = cv2.imencode(".png", np.full((6, 8), t, np.uint16))[1]
        picture.tofile(tmp_path / f"img{t}.{'PNG' if t % 3 else 'png'}")
    for stray in ("._img1.png", ".DS_Store", "Thumbs.db", "notes.txt", "preview.png"):
        (tmp_path / stray).write_bytes(b"not a frame")
    assert can_read(tmp_path)
    with pytest.warns(ReadingWarning, match=r"skipped: preview\.png"):
        video = open_video(tmp_path)
    assert video.data[:, 0, 0].compute().tolist() == list(range(1, 13))


def test_a_folder_with_a_file_for_each_channel(tmp_path):
    for t, c in np.ndindex(5, 2):
        tifffile.imwrite(tmp_path / f"img_channel{c:03}_time{t:09}_z000.tif", TZCYX[t, 0, c])
    np.testing.assert_array_equal(open_video(tmp_path).data, TZCYX[:, 0])


def test_a_frame_that_differs_or_is_deleted_is_named(tmp_path):
    for t in range(3):
        tifffile.imwrite(tmp_path / f"t{t}.tif", TYX[t, t // 2 :])
    video = open_video(tmp_path)
    (tmp_path / "t1.tif").unlink()
    for t in (1, 2):
        with pytest.raises(InputError, match=rf"t{t}\.tif"):
            video.read(t)


@pytest.mark.parametrize(
    "how", [{}, {"compression": "zlib"}, {"imagej": True, "metadata": {"axes": "TYX"}}], ids=str
)
def test_f2_a_stack_that_is_cut_short_gives_what_it_has(tmp_path, how):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, TYX, **how)
    with tifffile.TiffFile(path) as file:
        end = file.pages[3].dataoffsets[0] + 20
    path.write_bytes(path.read_bytes()[:end])
    with pytest.warns(ReadingWarning, match="should have 5 frames, but only 3"):
        np.testing.assert_array_equal(open_video(path).data, TYX[:3])


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("crop", [None, (0, 0, 8, 8)])
def test_a_tiff_header_that_claims_a_huge_size(tmp_path, compression, crop):
    tifffile.imwrite(tmp_path / "a.tif", TYX[0], compression=compression, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(1_000_000)
    with pytest.raises(InputError, match=r"limit|cut short"):
        open_video(tmp_path / "a.tif", crop=crop).read(0)


def test_a_bmp_header_that_claims_a_huge_size(tmp_path):
    content = bytearray(cv2.imencode(".bmp", np.zeros((4, 4, 3), np.uint8))[1])
    content[18:26] = struct.pack("<ii", 30_000, 30_000)
    (tmp_path / "a.bmp").write_bytes(content)
    with pytest.raises(InputError, match=r"limit|damaged"):
        open_video(tmp_path / "a.bmp")


@pytest.mark.parametrize("shape", [(2, 10**6, 10**6), (10**12, 4, 4)])
def test_a_zarr_header_that_claims_a_huge_size(tmp_path, shape):
    zarr.create_array(tmp_path / "a.zarr", shape=shape, chunks=(1, 4, 4), dtype="u1")
    with pytest.raises(InputError, match="past the limit"):
        open_video(tmp_path / "a.zarr")
    assert open_video(tmp_path / "a.zarr", frames=":2", crop="0,0,4,4").data.sum().compute() == 0


@pytest.mark.parametrize("name", ["a.tif", "a.mp4", "a.png"])
def test_an_empty_or_missing_file(tmp_path, name):
    with pytest.raises(InputError, match="no file"):
        open_video(tmp_path / name)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match="is empty"):
        open_video(tmp_path / name)


def test_without_the_extra_the_message_has_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nd2", None)
    monkeypatch.delitem(sys.modules, "napari_hlrf.io.readers.nikon", raising=False)
    (tmp_path / "a.nd2").touch()
    with pytest.raises(InputError, match=r"pip install nd2$"):
        open_video(tmp_path / "a.nd2")
