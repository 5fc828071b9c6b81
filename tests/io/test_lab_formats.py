"""Real files, each against its own format's reader."""

import csv
import json
import warnings

import av
import cv2
import numpy as np
import pytest
import roifile
import tifffile
import zarr
from lab_files import FORMATS, needs_formats
from pycocotools.coco import COCO
from skimage.draw import polygon2mask

from napari_hlrf.io import ReadingWarning, open_video, read_labels

pytestmark = needs_formats
LABELS = ("measure_shapes_rois.zip", "00000100.json", "annotations.json")


def images():
    if not FORMATS.exists():
        return []
    with (FORMATS / "EXPECTED.tsv").open(encoding="utf-8") as file:
        return [row["file"] for row in csv.DictReader(file, delimiter="\t")]


def own_reading(path):
    """(pixels, axes)"""
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            return file.asarray(), file.series[0].axes.replace("Q", "T")
    if path.suffix == ".zarr":
        group = zarr.open(path, mode="r")["0"]
        return (group["0"] if "series" in path.name else group)[:], "TCZYX"
    if path.suffix == ".jpg":
        return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), "YXC"
    if path.suffix == ".nd2":
        with pytest.importorskip("nd2").ND2File(path) as file:
            return file.asarray(), "".join(file.sizes)
    if path.suffix == ".lif":
        with pytest.importorskip("liffile").LifFile(path) as file:
            return file.images[0].asarray(), "".join(file.images[0].dims).replace("M", "P")
    with pytest.importorskip("pylibCZIrw.czi").open_czi(str(path)) as file:
        shape = [file.total_bounding_box[axis][1] for axis in "TZC"]
        planes = [file.read(plane=dict(zip("TZC", i, strict=True))) for i in np.ndindex(*shape)]
        return np.reshape(planes, (*shape, *planes[0].shape[:2])), "TZCYX"


@pytest.mark.filterwarnings("ignore:.*no time axis")
@pytest.mark.parametrize("name", [name for name in images() if name not in LABELS])
def test_pixels_are_those_of_the_formats_own_reader(name):
    path = FORMATS / name
    if path.suffix in (".mp4", ".mov", ".avi"):
        video = open_video(path)
        with av.open(str(path)) as file:
            for t, frame in enumerate(file.decode(video=0)):
                if t < 20 or t % 50 == 0:
                    wanted = np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
                    assert (video.read(t) == wanted).all(), t
        assert len(video) == t + 1
        return
    pixels, axes = own_reading(path)
    missing = [axis for axis in "PTZYXC" if axis not in axes]
    order = [[*missing, *axes].index(axis) for axis in "PTZYXC"]
    pixels = pixels[(None,) * len(missing)].transpose(order)
    for p, z in np.ndindex(pixels.shape[0], pixels.shape[2]):
        video = open_video(path, position=p, z=z)
        found = np.stack([video.read(t) for t in range(len(video))])
        np.testing.assert_array_equal(found, pixels[p, :, z], strict=True)


def test_a_volume_says_that_it_has_no_time_axis():
    with pytest.warns(ReadingWarning, match="no time axis"):
        video = open_video(FORMATS / "xyzc_16bit__spots.tif")
    assert len(video.choose(z="time")) == 17


def test_rois():
    path, shape = FORMATS / LABELS[0], (600, 600)
    (found,) = read_labels(path, np.zeros((1, *shape), np.uint8)).values()
    rois = roifile.roiread(path)
    assert found.max() == len(rois) == 3
    for label, roi in enumerate(rois, 1):
        # A pixel whose centre is on the outline may go either way.
        one, other = (
            polygon2mask(shape, roi.coordinates()[:, ::-1] - [0.5, x]) for x in (0.4, 0.6)
        )
        assert (one & other <= (found == label)).all()
        assert ((found == label) <= one | other).all()


@pytest.mark.filterwarnings("ignore:.*no time axis")
def test_labelme():
    found = read_labels(FORMATS / LABELS[1], FORMATS / "00000100.jpg")
    shapes = json.loads((FORMATS / LABELS[1]).read_bytes())["shapes"]
    assert list(found.categories.values()) == [shape["label"] for shape in shapes]
    last = polygon2mask(found[0].shape, np.array(shapes[-1]["points"])[:, ::-1])
    assert (last & (found[0] == 3)).sum() / (last | (found[0] == 3)).sum() > 0.95


def test_coco():
    theirs = COCO(FORMATS / LABELS[2])
    found = read_labels(FORMATS / LABELS[2])
    for labels, image in zip(
        found.values(), sorted(theirs.imgs.values(), key=lambda i: i["file_name"]), strict=True
    ):
        wanted = np.zeros_like(labels)
        for entry in theirs.imgToAnns[image["id"]]:
            with warnings.catch_warnings(action="ignore"):
                wanted[theirs.annToMask(entry) > 0] = list(theirs.anns).index(entry["id"]) + 1
        np.testing.assert_array_equal(labels, wanted)
