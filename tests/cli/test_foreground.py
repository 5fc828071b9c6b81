"""hlrf foreground and hlrf train, and a batch from raw videos to trajectories."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from rigs import body, circling, one_animal, overlaps, plate_of_wells

from napari_hlrf import Annotation, open_video
from napari_hlrf.cli import main

QUICK = ("--sizes", "20,4")


def hlrf(*words):
    return main([str(word) for word in words])


@pytest.fixture
def truth(tmp_path, monkeypatch):
    """Of a.tif, which has labels on two frames in marks.tif; b.tif is from the same rig."""
    monkeypatch.chdir(tmp_path)
    video, truth = one_animal(24)
    tifffile.imwrite("a.tif", video, metadata={"axes": "TYXS"})
    tifffile.imwrite("b.tif", one_animal(24, seed=1)[0], metadata={"axes": "TYXS"})
    marks = truth * np.isin(range(24), (4, 15))[:, None, None]
    tifffile.imwrite("marks.tif", marks, metadata={"axes": "TYX"})
    return truth


@pytest.mark.parametrize("labels", [(), ("--labels", "marks.tif")])
def test_it_writes_masks_and_replaces_nothing_unasked(truth, labels, capsys):
    assert hlrf("foreground", "a.tif", "-o", "masks.tif", *labels, *QUICK) == 0
    masks = tifffile.imread("masks.tif")
    assert masks.max() == 1
    assert overlaps(masks, truth).min() > 0.75
    assert hlrf("foreground", "a.tif", "-o", "masks.tif") == 1
    assert "--overwrite" in capsys.readouterr().err


def test_a_model_from_labels_and_a_project_tracks_other_videos_in_a_batch(truth):
    with Annotation("a.tif", "a.hlrf") as work:
        work.set_labels(9, truth[9])
    assert hlrf("train", "a.hlrf", "a.tif", "--labels", "marks.tif", "-o", "rig.npz", *QUICK) == 0
    options = ("--model", "rig.npz", "--count", 1)
    assert hlrf("foreground", "b.tif", "-o", "b.csv", *options) == 0
    table = pd.read_csv("b.csv")
    np.testing.assert_allclose(
        table[["y_px", "x_px"]], [circling(t + 7) for t in range(24)], atol=1
    )
    assert hlrf("batch", "b.tif", "-o", "out", "--export", "table", "--workers", 1, *options) == 0
    with Annotation.open(next(Path("out").rglob("b.hlrf"))) as work:
        assert overlaps(np.asarray(work.labels) == 1, one_animal(24, seed=1)[1]).min() > 0.8


def test_wells_from_a_shapes_file_become_a_project_that_the_same_command_leaves_alone(tmp_path):
    video, truth, wells = plate_of_wells(24)
    tifffile.imwrite(tmp_path / "plate.tif", video, metadata={"axes": "TYXS"})
    rows = [(i, "rectangle", k, *at) for i, well in enumerate(wells) for k, at in enumerate(well)]
    columns = ["index", "shape-type", "vertex-index", "axis-0", "axis-1"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "wells.csv", index=False)
    project = tmp_path / "plate.hlrf"
    command = ("foreground", tmp_path / "plate.tif", "-o", project, *QUICK)
    command += ("--zones", tmp_path / "wells.csv", "--count", 1)
    assert hlrf(*command) == 0
    with Annotation.open(project) as work:
        assert (
            min(overlaps(np.asarray(work.labels) == i, truth == i).min() for i in range(1, 7)) > 0.7
        )
        work.delete(23, 4)
    assert hlrf(*command) == 0
    with Annotation.open(project) as work:
        assert np.unique(work.frame(23)).tolist() == [0, 1, 2, 3, 5, 6]


@pytest.mark.parametrize("behind", ["#00b140", "wall.png"])
def test_it_writes_the_video_on_another_background(truth, behind):
    Image.new("RGB", (7, 5), "#00b140").save("wall.png")
    assert hlrf("foreground", "a.tif", "-o", "a.mp4", "--background", behind, *QUICK) == 0
    movie = open_video("a.mp4")
    assert len(movie) == 24
    frame = movie.read(10)
    np.testing.assert_allclose(np.median(frame, axis=(0, 1)), (0, 177, 64), atol=6)
    assert frame[body(circling(10), axes=(5, 2))].max() < 90


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("foreground a.tif -o x.tif --model marks.tif", "not a foreground model"),
        ("foreground a.tif -o x.tif --model x.npz --labels marks.tif", "already trained"),
        ("foreground a.tif -o x.tif --classifier HH", "classifier"),
        ("foreground a.tif -o x.tif --background blur", ".mp4"),
        ("foreground a.tif -o x.mp4 --background plaid", "none of these"),
        ("foreground a.tif -o a.tif --overwrite", "destroy the video"),
        ("train a.tif b.tif --labels marks.tif -o x.npz", "once for each"),
        ("train a.tif -o a.tif --overwrite", ".npz"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(truth, tmp_path, capsys, words, cause):
    assert hlrf(*words.split()) == 1
    assert cause in capsys.readouterr().err
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.tif", "b.tif", "marks.tif"]
