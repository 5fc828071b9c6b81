"""Damaged files give a result or a message, and never a crash or a traceback."""

import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_files import Given, damaged, moving_disks, numbered_frame, write_movie

from napari_hlrf.errors import InputError
from napari_hlrf.io import Choices, export, open_video, read_labels
from napari_hlrf.io.settings_file import SettingsFile, Unpainted, read_zones
from napari_hlrf.io.zones import Zone

pytestmark = pytest.mark.filterwarnings("ignore")
FRAMES, LABELS = moving_disks(4)
WORK = Given(LABELS, FRAMES, {2: 1}, {1: "a"}, {2: "b"})
ODD_VALUES = [None, True, -1, 0, 1.5, 10**12, 1e308, "", "x", [], [[]], [1], {}, {"a": 1}]


def outcomes(path, versions, use):
    """How many versions of the file were used, and how many were refused with a message."""
    used = refused = 0
    for content in versions:
        path.write_bytes(content)
        try:
            use(path)
            used += 1
        except InputError:
            refused += 1
    return used, refused


def read_video(path):
    video = open_video(path)
    for t in {len(video) - 1, 0, len(video) // 2}:
        assert video.read(t).shape[:2] == video.frame_shape
    assert len(video.times) == len(video)


def read_masks(path):
    found = read_labels(path, WORK.video)
    for t, labels in found.items():
        assert (labels.shape, labels.dtype) == (LABELS[0].shape, np.uint32)
        assert type(t) is int
    assert all(type(label) is int for label in (*found.lineage, *found.lineage.values()))
    assert all(type(text) is str for text in (*found.names.values(), *found.categories.values()))


def with_odd_values(value):
    """`value`, with each of its parts in turn replaced by each odd one."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, part in value.items():
            yield {k: v for k, v in value.items() if k != key}
            yield from (value | {key: odd} for odd in with_odd_values(part))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in with_odd_values(value[0]))


def odd_json(value):
    return (json.dumps(odd).encode() for odd in with_odd_values(value))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.gif"])
def test_movies(tmp_path, name):
    frames = [numbered_frame(t) for t in range(12)]
    how = {"codec": "gif"} if name == "a.gif" else {"g": "4"}
    path = write_movie(tmp_path / name, frames, **how)
    assert all(outcomes(path, damaged(path.read_bytes(), 100), read_video))


@pytest.mark.parametrize("how", [{"imagej": True}, {"ome": True}, {"compression": "zlib"}], ids=str)
def test_stacks(tmp_path, how):
    path = tmp_path / "a.tif"
    tifffile.imwrite(
        path, FRAMES[:, :6, :8], metadata={"axes": "TYX"}, photometric="minisblack", **how
    )
    assert all(outcomes(path, damaged(path.read_bytes(), 200), read_video))


@pytest.mark.parametrize("name", ["a.tif", "a.json"])
def test_exported_labels(tmp_path, name):
    path = export(WORK, tmp_path / name)
    assert all(outcomes(path, damaged(path.read_bytes(), 150), read_masks))


def test_rois(tmp_path):
    ring = LABELS.copy()
    ring[:, 14, 18] = 0
    with zipfile.ZipFile(export(Given(ring, names={1: "a"}), tmp_path / "a.zip")) as archive:
        for member in archive.namelist()[:2]:
            assert all(outcomes(tmp_path / "a.roi", damaged(archive.read(member), 200), read_masks))


def test_coco(tmp_path):
    said = json.loads(export(Given(LABELS[:1]), tmp_path / "a.json").read_bytes())
    assert all(outcomes(tmp_path / "a.json", odd_json(said), read_masks))
    said["annotations"][0]["segmentation"] = [[1, 1, 9, 1, 9, 9]]
    assert all(outcomes(tmp_path / "a.json", odd_json(said | {"info": {}}), read_masks))


@pytest.mark.parametrize("kind", ["polygon", "circle", "rectangle"])
def test_labelme(tmp_path, kind):
    points = [[2, 2], [9, 9], [2, 9]][: 3 if kind == "polygon" else 2]
    shape = {"label": "a", "shape_type": kind, "points": points, "group_id": 1}
    said = {"shapes": [shape], "imageHeight": 48, "imageWidth": 64}
    assert all(outcomes(tmp_path / "a.json", odd_json(said), read_masks))


def test_settings_files(tmp_path):
    zone = Zone.of(name="a", polygon=[(0, 0), (0, 5), (5, 0)])
    reading, path = Choices.of(crop="0,0,5,5", z="max"), tmp_path / "a.json"
    SettingsFile(reading=reading, zones=(zone,), foreground=Unpainted.of(model="m", count=2)).save(
        path
    )
    content = path.read_bytes()
    assert all(outcomes(path, odd_json(json.loads(content)), SettingsFile.load))
    assert all(outcomes(path, damaged(content, 300), SettingsFile.load))


def test_shapes(tmp_path):
    rows = "".join(f"0,ellipse,{i},{y},{x}\n" for i, (y, x) in enumerate(["11", "19", "99", "91"]))
    content = f"index,shape-type,vertex-index,axis-0,axis-1\n{rows}".encode()
    assert all(outcomes(tmp_path / "a.csv", damaged(content, 300), read_zones))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(list(Choices.model_fields)), st.text("0123456789-:,;.x TYXCZe²", max_size=8))
def test_typed_choices(name, text):
    with suppress(InputError):
        video = open_video(FRAMES, **{name: text})
        assert video.read(len(video) - 1).shape[:2] == video.frame_shape
