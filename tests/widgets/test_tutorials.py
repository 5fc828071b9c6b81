"""The three tutorials, step by step in the real window.

With HLRF_PICTURES set to a folder, such as docs/images, this also makes the manual's pictures.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from lab_files import hlrf
from PIL import Image
from qtpy.QtWidgets import QDialog
from scenes import ids_of
from window_dialogs import choose_exports, choose_file, fill_in
from window_driver import centre, everything, wait, wait_until

from napari_hlrf import samples
from napari_hlrf.widgets.controls import unwrapped


@pytest.fixture
def shoot(window):
    """Takes a picture of the window, and gives it. With a name, it is one of the manual's."""
    folder = os.environ.get("HLRF_PICTURES")

    def take(name=None, before=()):
        if not folder:
            return None
        for dialog in window.dock.native.window().findChildren(QDialog):
            if "Notification" in type(dialog).__name__:
                dialog.hide()
        wait(0.3)
        picture = Image.fromarray(window.viewer.screenshot(canvas_only=False, flash=False))
        first, *rest = (p.convert("RGB").quantize(255) for p in (*before, picture))
        if name:
            first.save(
                Path(folder, name), save_all=bool(rest), append_images=rest, duration=900, loop=0
            )
        return picture

    return take


def box_around(mask):
    inside = np.argwhere(mask)
    return inside.min(0) - 3, inside.max(0) + 3


def test_a_lineage_with_intensities(window, shoot, tmp_path):
    sample = samples.cells(frames=30, size=(300, 400), count=7)
    calibration = {"axes": "TYX", "unit": "um", "finterval": 300}
    tifffile.imwrite(
        tmp_path / "cells.tif", sample.video, imagej=True, metadata=calibration, resolution=(2, 2)
    )
    window.press("Open a video…", choose_file(tmp_path / "cells.tif"))
    window.press("New")
    window.press("Click")
    story = [shoot()]
    for cell in (1, 2, 3):
        window.drag(*box_around(sample.labels[0] == cell))
    window.key("Esc")
    story.append(shoot("cells-seeded.png"))
    window.press("Find the rest")
    assert len(ids_of(window.on_screen)) == 7
    story.append(shoot())

    window.dock.desk.settings.controls["preset"].value = "cells"
    window.press("Run")
    assert len(window.work.lineage) == len(sample.lineage) > 0
    for t in (8, 16, 24):
        window.go(t)
        story.append(shoot())

    # Take a division back, as if the run had missed it, and mark it again.
    daughter, mother = next(iter(window.work.lineage.items()))
    born = next(row.first for row in window.work.objects() if row.id == daughter)
    window.go(born)
    window.layer.selected_label = daughter
    window.press("Undo a division")
    assert mother not in window.work.known_lineage.values()
    story.append(shoot())
    window.layer.selected_label = mother
    window.press("Mark a division…")
    window.drag(np.argwhere(window.on_screen == mother)[40])
    window.press("Run")
    assert list(window.work.lineage.values()).count(mother) == 2
    shoot("loop.gif", story)

    window.go(29)
    window.press("Tracks")
    window.tab("Objects")
    shoot("widget.png")
    window.press("Export…", choose_exports(tmp_path / "out", "table"))
    table = pd.read_csv(next((tmp_path / "out").glob("*.csv")))
    assert table[table.frame == 29].id.nunique() == len(ids_of(sample.labels[29]))
    assert table.filter(like="mean_").iloc[:, 0].min() > np.median(sample.video)
    assert set(table.mother.dropna()) == set(window.work.lineage.values())


def test_a_folder_of_animals(window, shoot, tmp_path, monkeypatch):
    (tmp_path / "videos").mkdir()
    for seed in (0, 1):
        sample = samples.animals(frames=60, size=(192, 256), count=2, seed=seed)
        tifffile.imwrite(tmp_path / f"videos/trial{seed}.tif", sample.video)
    window.press("Open a video…", choose_file(tmp_path / "videos/trial1.tif"))
    for corners in (((4, 36), (188, 220)), ((56, 88), (136, 168))):
        window.press("Draw an ellipse")
        window.drag(*corners, layer=window.viewer.layers[0])
    window.press("Name the zones…", fill_in("arena", "centre"))
    finder = window.viewer.window.add_plugin_dock_widget("napari-hlrf", "Find foreground")[1]
    finder = unwrapped(finder)
    finder.animals.value = 2
    window.press("Track", within=finder)
    wait_until(lambda: not finder.worker.busy, 600)
    assert ids_of(everything(window.work)) == {1, 2}
    assert finder.native.parent() in finder.native.window().tabifiedDockWidgets(
        window.dock.native.parent()
    )
    window.go(30)
    shoot("animals-tracked.png")
    window.press("Settings for batch…", choose_file(tmp_path / "rig.json"), within=finder)

    monkeypatch.chdir(tmp_path)
    assert hlrf("batch", "videos", "--settings", "rig.json", "-o", "results", "--workers", 1) == 0
    tracks = pd.read_csv("results/trial1_tracks.csv")
    paths = [[centre(frame, i) for frame in sample.labels] for i in (1, 2)]
    walked = [np.linalg.norm(np.diff(path, axis=0), axis=1).sum() for path in paths]
    np.testing.assert_allclose(sorted(tracks.distance_px), sorted(walked), rtol=0.2)
    assert (tracks.time_frame_in_arena == 60).all()
    assert (tracks.time_frame_in_centre < 60).any()


def test_a_training_set_of_two_classes(window, shoot, tmp_path):
    sample = samples.animals(frames=30, count=2)
    window.viewer.add_image(sample.video, name="arena")
    window.press("New")
    window.go(0)
    window.press("Click")
    for animal, kind in ((1, "male"), (2, "female")):
        window.drag(*box_around(sample.labels[0] == animal))
        window.press("Name and class…", fill_in("", kind))
    window.key("Esc")
    window.press("Run")
    for t in (0, 10, 20, 29):
        window.go(t)
        window.key("Shift+K")
    window.tab("Objects")
    shoot("training-set.png")
    window.press("Export…", choose_exports(tmp_path, "coco", "yolo", accepted_only=True))
    coco = json.loads(
        next(p for p in tmp_path.glob("*coco*/*.json") if p.stem != "hlrf").read_text()
    )
    assert sorted(kind["name"] for kind in coco["categories"]) == ["female", "male"]
    assert (len(coco["images"]), len(coco["annotations"])) == (4, 8)
    assert len(list(tmp_path.glob("*yolo*/labels/*/*.txt"))) == 4
