import json
import zipfile

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_mask
from roifile import ROI_TYPE, ImagejRoi, roiwrite

from napari_hlrf.errors import InputError
from napari_hlrf.io import AmbiguityError, as_ids, open_video, read_labels
from napari_hlrf.io.outlines import fill, trace

VIDEO = np.zeros((6, 20, 30), np.uint8)
IDS = np.zeros((20, 30), np.uint8)
IDS[2:6, 3:9], IDS[10:18, 20:25] = 1, 2
PALETTE = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], np.uint8)


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels)
    elif path.suffix == ".npy":
        np.save(path, pixels)
    else:
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path)
    return path


def with_palette(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(colours.ravel())
    return image


@pytest.mark.parametrize(
    ("name", "pixels", "wanted"),
    [
        ("grey.png", IDS, IDS),
        ("deep.png", IDS.astype(np.uint16) * 300, IDS.astype(int) * 300),
        ("palette.png", with_palette(IDS, PALETTE), IDS),
        ("reordered.png", with_palette(2 - IDS, PALETTE[::-1]), IDS),
        ("colour.png", PALETTE[IDS], IDS),
        ("on white.png", np.where(IDS[..., None], PALETTE[IDS], 255), IDS),
        ("clear.png", np.dstack([np.where(IDS[..., None], PALETTE[IDS], 9), 255 * (IDS > 0)]), IDS),
        ("colour.tif", PALETTE[IDS], IDS),
        ("white.png", (IDS > 0) * np.uint8(255), IDS > 0),
        ("white rgb.png", np.dstack([(IDS > 0) * np.uint8(255)] * 3), IDS > 0),
        ("bool.png", IDS > 0, IDS > 0),
        ("bool.tif", IDS > 0, IDS > 0),
        ("float.tif", IDS.astype(np.float32), IDS),
        ("wide.npy", IDS.astype(np.int64) * 250_000_000, IDS.astype(int) * 250_000_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_f5_any_kind_of_mask_gives_the_same_objects(tmp_path, name, pixels, wanted):
    if name == "clear.png":
        pixels = pixels.astype(np.uint8)
    found = read_labels(save(tmp_path / name, pixels), VIDEO)
    assert list(found) == [0]
    np.testing.assert_array_equal(found[0], wanted)


@pytest.mark.parametrize(
    ("name", "pixels", "words"),
    [
        ("a.tif", IDS / 3, "fractions"),
        ("a.tif", -IDS.astype(np.int8), "negative"),
        ("a.tif", IDS.astype(np.int64) << 40, "highest"),
        ("a.tif", IDS.T, "swapped"),
        ("a.png", IDS[1:], r"\(19, 30\).*\(20, 30\)"),
        ("a.png", IDS * 0, "empty"),
        ("a.jpg", IDS, "blurs"),
        ("a.tif", np.stack([IDS] * 5), "5 frames, but the video has 6"),
        ("t9.png", IDS, "frame 9"),
        ("a.npy", np.array([{}]), "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_labels_that_do_not_fit_get_the_cause(tmp_path, name, pixels, words):
    with pytest.raises(InputError, match=words):
        read_labels(save(tmp_path / name, pixels), VIDEO)


def test_a_stack_gives_its_painted_frames_within_the_range_and_crop(tmp_path):
    stack = np.zeros_like(VIDEO)
    stack[[0, 3]] = IDS
    found = read_labels(
        save(tmp_path / "a.tif", stack), open_video(VIDEO, frames="2:", crop="1,2,12,22")
    )
    assert list(found) == [1]
    np.testing.assert_array_equal(found[1], IDS[1:12, 2:22])


def test_masks_are_placed_by_the_number_in_their_names(tmp_path):
    for t in (0, 4):
        save(tmp_path / f"exp2_frame{t:03}.png", IDS * (t + 1))
    assert {t: ids.max() for t, ids in read_labels(tmp_path, VIDEO).items()} == {0: 2, 4: 10}
    assert list(read_labels(tmp_path, VIDEO, frame=1)) == [1, 5]


def test_masks_that_are_named_after_frames_go_to_those_frames(tmp_path):
    for t in range(1, 7):
        save(tmp_path / "frames" / f"img{t}.png", VIDEO[0])
    for t in (2, 5):
        save(tmp_path / "masks" / f"img{t}_mask.png", IDS)
    assert list(read_labels(tmp_path / "masks", tmp_path / "frames")) == [1, 4]


def test_a_number_that_may_not_be_a_frame_gets_a_question(tmp_path):
    with pytest.raises(AmbiguityError, match="frame 0 or frame 1"):
        read_labels(save(tmp_path / "mask1.png", IDS), VIDEO)
    assert list(read_labels(tmp_path / "mask1.png", VIDEO, frame=0)) == [0]


def test_imagej_rois(tmp_path):
    box = ImagejRoi(roitype=ROI_TYPE.RECT, top=2, left=3, bottom=6, right=9, position=3, name="Ada")
    polygon = ImagejRoi.frompoints([(20, 10), (25, 10), (25, 18), (20, 18)], name="0014-0022")
    polygon.position = 3
    oval = ImagejRoi(
        roitype=ROI_TYPE.OVAL, top=0, left=0, bottom=20, right=30, position=5, name="Ada"
    )
    roiwrite(tmp_path / "RoiSet.zip", [box, polygon, oval], name=["a", "b", "c"])
    found = read_labels(tmp_path / "RoiSet.zip", VIDEO)
    assert (list(found), found.names) == ([2, 4], {1: "Ada"})
    np.testing.assert_array_equal(found[2], IDS)
    y, x = np.indices(IDS.shape) + 0.5
    np.testing.assert_array_equal(found[4], np.hypot(y / 10 - 1, x / 15 - 1) < 1)


def test_a_zip_that_swells_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("a.roi", bytes(65 << 20))
    with pytest.raises(InputError, match="64 MB"):
        read_labels(tmp_path / "a.zip", VIDEO)


def labelme(*shapes):
    return json.dumps({"shapes": shapes, "imageHeight": 20, "imageWidth": 30})


def test_labelme_objects_keep_their_ids_from_file_to_file(tmp_path):
    mouse = {"label": "mouse", "shape_type": "rectangle", "points": [[8, 5], [3, 2]]}
    rat = {
        "label": "rat",
        "shape_type": "polygon",
        "points": [[20, 10], [24, 10], [24, 17], [20, 17]],
    }
    nose = {"label": "nose", "shape_type": "point", "points": [[1, 1]]}
    (tmp_path / "00000.json").write_text(labelme(mouse, nose, rat))
    (tmp_path / "00003.json").write_text(labelme(rat, mouse))
    found = read_labels(tmp_path, VIDEO)
    assert (list(found), found.categories) == ([0, 3], {1: "mouse", 2: "rat"})
    np.testing.assert_array_equal(list(found.values()), [IDS, IDS])


def coco(*segmentations, height=20, width=30):
    entries = [
        {"id": i, "image_id": 1, "category_id": 1, "segmentation": shape, "track_id": i}
        for i, shape in enumerate(segmentations, 1)
    ]
    image = {"id": 1, "file_name": "C:\\data\\frame_2.png", "height": height, "width": width}
    return json.dumps(
        {"images": [image], "annotations": entries, "categories": [{"id": 1, "name": "cell"}]}
    )


def test_coco_polygons_and_run_lengths(tmp_path):
    runs = coco_mask.encode(np.asfortranarray(IDS == 2))
    runs["counts"] = runs["counts"].decode()
    (tmp_path / "a.json").write_text(coco([[3, 2, 9, 2, 9, 6, 3, 6]], runs))
    found = read_labels(tmp_path / "a.json", VIDEO)
    assert found.categories == {1: "cell", 2: "cell"}
    np.testing.assert_array_equal(found[2], IDS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (coco({"size": [20, 30], "counts": [5, 10**9]}), "do not add up"),
        (coco([[0, 0, 1e9, 0, 5, 5]]), "far outside"),
        (coco([[0, 0, 9, 0, 5, 5]], height=10**6, width=10**6), "past the limit"),
        (coco([]), "no mask"),
        ('{"camera": 1}', "neither"),
    ],
    ids=range(5),
)
def test_bad_json(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=words):
        read_labels(tmp_path / "a.json", VIDEO)


def test_a_mask_may_have_spare_axes():
    np.testing.assert_array_equal(as_ids(IDS[None, None], IDS.shape), IDS)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(arrays(bool, (6, 9)).filter(np.any))
def test_filling_a_traced_outline_gives_the_mask(mask):
    again = np.zeros_like(mask)
    window, inside = fill(trace(mask), mask.shape)
    again[window] = inside
    np.testing.assert_array_equal(again, mask)
