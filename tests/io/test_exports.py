"""Each format is read back by its own library."""

import json

import av
import geff
import numpy as np
import pytest
import roifile
import tifffile
import yaml
import yaozarrs
import zarr
from ctc_metrics import evaluate_sequence, validate_sequence
from lab_files import Given, read_csv
from PIL import Image
from pycocotools.coco import COCO
from skimage.draw import polygon2mask

from napari_hlrf.errors import InputError
from napari_hlrf.io import export, open_video, read_labels
from napari_hlrf.io.zones import Zone

SHAPE = (24, 40)
CLASSES = {1: "cell", 2: "débris: #1"}


def awkward():
    """A ring, an object in two parts and a lone pixel. 1 divides into 7 and 300, and 3 blinks."""
    stack = np.zeros((5, *SHAPE), np.uint32)
    for t, labels in enumerate(stack):
        if t < 3:
            labels[2:11, 2 + t : 12 + t], labels[5:8, 5 + t : 9 + t] = 1, 0
        else:
            labels[2:6, 4:14], labels[7:11, 4:14] = 7, 300
        labels[0:24, 20:22] = labels[15:24, 30 + t : 40] = 2
        labels[20, 3] = 3 * (t != 2)
    return stack


@pytest.fixture
def work():
    return Given(
        awkward(),
        lineage={7: 1, 300: 1},
        names={1: "=1+1", 2: "Zoë, the\nsecond"},
        categories=CLASSES,
        pixel_size=(0.5, 0.25),
        interval=30,
    )


@pytest.fixture
def folder(tmp_path):
    """F9: every export goes to a path with spaces and non-ASCII letters."""
    return tmp_path / "my données 数据 [1]"


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.tif", None),
        ("a.zarr", None),
        ("a", None),
        ("a", "coco"),
        ("a.json", None),
        ("a.zip", None),
    ],
)
@pytest.mark.parametrize("every", [1, 2])
def test_f7_awkward_objects_come_back_the_same(work, folder, name, format, every):
    found = read_labels(export(work, folder / name, format, every=every), work.video)
    assert list(found) == list(range(5))[::every]
    np.testing.assert_array_equal(list(found.values()), work.stack[::every])
    assert (found.names, found.categories) == (work.names, work.categories)
    assert found.lineage == work.known_lineage


@pytest.mark.parametrize("name", ["a.tif", "a.zarr", "a", "a.json", "a.zip"])
def test_labels_of_a_range_and_a_crop_land_where_they_were(folder, name):
    images = np.zeros((9, 30, 50), np.uint8)
    work = Given(awkward(), images, frames=(3, 8), crop=(4, 6, 28, 46))
    path = export(work, folder / name)
    np.testing.assert_array_equal(list(read_labels(path, work.video).values()), work.stack)
    whole = read_labels(path, images)
    assert list(whole) == [3, 4, 5, 6, 7]
    np.testing.assert_array_equal(whole[4], np.pad(work.stack[1], ((4, 2), (6, 4))))


def test_tiff_is_a_calibrated_imagej_stack(work, folder):
    with tifffile.TiffFile(export(work, folder / "a.tif")) as file:
        assert (file.series[0].kind, file.series[0].axes) == ("imagej", "TYX")
        assert (file.imagej_metadata["unit"], file.imagej_metadata["finterval"]) == ("micron", 30)
        assert file.pages[0].resolution == (4, 2)
        np.testing.assert_array_equal(file.asarray(), work.stack.astype(np.uint16), strict=True)


def test_high_ids_never_wrap_around(work, folder):
    work.stack[4][work.stack[4] == 3] = 500_000_000
    np.testing.assert_array_equal(tifffile.imread(export(work, folder / "a.tif")), work.stack)
    with pytest.raises(InputError, match="500000000"):
        export(work, folder / "pngs")
    assert validate_sequence(str(export(work, folder.parent / "ctc", "ctc")), threads=1)["Valid"]


def test_ome_zarr_is_valid_and_calibrated(work, folder):
    path = export(work, folder / "a.zarr")
    group = zarr.open(path, mode="r")
    image = yaozarrs.validate_ome_object(dict(group.attrs)).multiscales[0]
    assert [axis.unit for axis in image.axes] == ["second", "micrometer", "micrometer"]
    assert image.datasets[0].coordinateTransformations[0].scale == [30, 0.5, 0.25]
    np.testing.assert_array_equal(group[image.datasets[0].path], work.stack)
    assert open_video(path).scale == work.video.scale


def test_png_has_ids_and_a_lineage(work, folder):
    export(work, folder)
    found = [np.asarray(Image.open(file)) for file in sorted(folder.glob("*.png"))]
    np.testing.assert_array_equal(found, work.stack)
    lines = (folder / "lineage.txt").read_text().splitlines()
    assert lines == ["1 0 2 0", "2 0 4 0", "3 0 4 0", "7 3 4 1", "300 3 4 1"]


def test_the_challenges_own_measures_find_the_result_perfect(work, tmp_path):
    result = export(work, tmp_path / "01_RES", "ctc")
    truth = work.stack.astype(np.uint16)
    truth[3:][truth[3:] == 3] = 9
    for kind, stem in (("TRA", "man_track"), ("SEG", "man_seg")):
        (tmp_path / "01_GT" / kind).mkdir(parents=True)
        for t, labels in enumerate(truth):
            tifffile.imwrite(tmp_path / "01_GT" / kind / f"{stem}{t:03}.tif", labels)
    tracks = "1 0 2 0\n2 0 4 0\n3 0 1 0\n7 3 4 1\n9 3 4 3\n300 3 4 1\n"
    (tmp_path / "01_GT/TRA/man_track.txt").write_text(tracks)
    names = ["Valid", "DET", "SEG", "TRA"]
    scores = evaluate_sequence(str(result), str(tmp_path / "01_GT"), names, threads=1)
    assert [scores[name] for name in names] == [1, 1, 1, 1]


def test_geff_is_the_graph_of_the_tracks(work, folder):
    path = export(work, folder / "a.geff")
    geff.validate_structure(path)
    graph, said = geff.read(path, backend="networkx")
    assert [axis.unit for axis in said.axes] == ["frame", "micrometer", "micrometer"]
    key = {node: (values["t"], values["seg_id"]) for node, values in graph.nodes.items()}
    assert set(key.values()) == {(t, i) for t in range(5) for i in np.unique(work.stack[t])[1:]}
    jumps = {(key[a], key[b]) for a, b in graph.edges if key[b] != (key[a][0] + 1, key[a][1])}
    assert jumps == {((2, 1), (3, 7)), ((2, 1), (3, 300)), ((1, 3), (3, 3))}
    assert len(graph.edges) == len(graph) - 3
    dot = next(graph.nodes[node] for node in key if key[node] == (1, 3))
    assert (dot["time"], dot["y"], dot["x"], dot["area"]) == (30, 10, 0.75, 0.125)


@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")
def test_coco_has_masks_tracks_classes_and_images(work, folder):
    data = COCO(export(work, folder, "coco") / "annotations.json")
    again = np.zeros_like(work.stack)
    for entry in data.anns.values():
        mask, image = data.annToMask(entry) > 0, data.imgs[entry["image_id"]]
        again[image["frame_id"]][mask] = entry["track_id"]
        y, x = np.nonzero(mask)
        assert entry["bbox"] == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
        assert entry["area"] == len(y)
        assert data.cats[entry["category_id"]]["name"] == CLASSES.get(entry["track_id"], "object")
        assert Image.open(folder / "images" / image["file_name"]).size == SHAPE[::-1]
    np.testing.assert_array_equal(again, work.stack)


def test_f7_yolo_polygons_enclose_the_same_pixels(work, folder):
    said = yaml.safe_load((export(work, folder, "yolo") / "data.yaml").read_text("utf-8"))
    pictures = [
        file for part in ("train", "val") for file in sorted((folder / said[part]).iterdir())
    ]
    assert [file.parent.name for file in pictures] == ["train"] * 4 + ["val"]
    for picture, labels in zip(pictures, work.stack, strict=True):
        text = folder / "labels" / picture.parent.name / f"{picture.stem}.txt"
        for line, label in zip(text.read_text().splitlines(), np.unique(labels)[1:], strict=True):
            number, *points = line.split()
            assert said["names"][int(number)] == CLASSES.get(label, "object")
            polygon = np.array(points, float).reshape(-1, 2)[:, ::-1] * SHAPE
            # Off the centres by a hair, which a bridge of no width may pass through.
            inside = polygon2mask(SHAPE, polygon - [0.5, 0.51])
            np.testing.assert_array_equal(inside, labels == label)


def test_rois_enclose_the_same_pixels(work, folder):
    again = np.zeros_like(work.stack)
    for roi in roifile.roiread(export(work, folder / "a.zip")):
        inside = [polygon2mask(SHAPE, loop[:, ::-1] - 0.5) for loop in roi.coordinates(multi=True)]
        again[roi.position - 1][np.logical_xor.reduce(inside)] = int(roi.name.split("-")[1])
    np.testing.assert_array_equal(again, work.stack)


def test_the_overlay_has_outlines_and_trails(folder):
    stack = np.zeros((4, 128, 127), np.uint32)
    for t in range(4):
        stack[t, 60:80, 10 + 25 * t : 30 + 25 * t] = 1
    zone = Zone.of(name="nest", polygon=[(100, 10), (100, 50), (120, 10)])
    work = Given(stack, np.full(stack.shape, 60, np.uint8), interval=0.04)
    with av.open(str(export(work, folder / "a.mp4", zones=[zone]))) as file:
        assert file.streams.video[0].average_rate == 25
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode()]
    assert len(frames) == 4
    drawn = np.abs(frames[3].astype(int) - 60).max(axis=2) > 30
    near = lambda y, x: drawn[4 * y - 3 : 4 * y + 4, 4 * x - 3 : 4 * x + 4].any()  # noqa: E731
    assert [near(80, 95), near(70, 40), near(110, 10)] == [True] * 3
    assert [near(80, 20), near(77, 90), near(30, 100)] == [False] * 3


@pytest.mark.parametrize("format", ["png", "coco", "yolo", "tiff"])
def test_a_training_set_records_where_each_mask_came_from(work, folder, format):
    record = (
        folder.with_name(f"{folder.name}_provenance.csv")
        if format == "tiff"
        else folder / "provenance.csv"
    )
    work.accepted = [2, 3]
    export(work, folder, format, every=2)
    sources = {(row["frame"], row["source"]) for row in read_csv(record)}
    assert sources == {("0", "drawn"), ("2", "accepted"), ("4", "computed")}
    export(work, folder, format, accepted_only=True, overwrite=True)
    assert [(row["frame"], row["id"]) for row in read_csv(record)] == [
        (str(t), str(label)) for t in (2, 3) for label in np.unique(work.stack[t])[1:]
    ]


def test_f9_a_name_stays_text_in_a_spreadsheet(work, folder):
    for format in ("table", "tracks"):
        rows = read_csv(export(work, folder / f"{format}.csv", format))
        assert [row["name"] for row in rows[:3]] == ["'=1+1", work.names[2], ""]
    assert (
        json.loads((export(work, folder / "a") / "hlrf.json").read_text())["names"]["1"] == "=1+1"
    )
