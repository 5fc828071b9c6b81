"""propagate, export, evaluate and info"""

import json
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from lab_files import hlrf, numbered_frame, read_csv, start_hlrf, wait_for, write_clip, write_movie

from napari_hlrf import Annotation, Settings, propagate, read_labels
from napari_hlrf.batch.projects import start_project
from napari_hlrf.io import Choices
from napari_hlrf.io.labels import LabelFile
from napari_hlrf.io.settings_file import SettingsFile

START = ("propagate", "a.tif", "a_labels.tif", "-o")


@pytest.fixture(autouse=True)
def truth(tmp_path, monkeypatch):
    folder = tmp_path / "my données"
    labels = write_clip(folder, "a")
    monkeypatch.chdir(folder)
    return labels


@pytest.fixture
def folder(truth, tmp_path):
    return tmp_path / "my données"


@pytest.mark.parametrize("out", ["out.tif", "out.zarr", "deep/out"])
def test_propagate_gives_the_labels_of_the_api(truth, out, unsaved_folder):
    assert hlrf(*START, out, "--preset", "cells") == 0
    found = np.array(list(read_labels(out).values()))
    np.testing.assert_array_equal(found, propagate("a.tif", {0: truth[0]}, preset="cells"))
    assert (found == truth).mean() > 0.97
    assert not any(unsaved_folder.iterdir())


def test_options_go_over_the_settings_file():
    SettingsFile(Settings.of(preset="cells", alpha=0.5), Choices.of(interval=9)).save("s.json")
    assert hlrf(*START, "a.hlrf", "--settings", "s.json", "--no-divisions", "--frames", ":3") == 0
    with Annotation.open("a.hlrf") as work:
        assert work.settings == Settings.of(preset="cells", alpha=0.5, divisions=False)
        assert (work.video.times.tolist(), work.pending) == ([0, 9, 18], 0)


def test_the_same_command_keeps_what_was_done_in_its_project(truth, capsys):
    assert hlrf(*START, "a.hlrf") == 0
    with Annotation.open("a.hlrf") as work:
        work.set_labels(3, truth[3] * (truth[3] == 1))
        work.configure(alpha=0.5)
    assert hlrf(*START, "a.hlrf") == 0
    with Annotation.open("a.hlrf") as work:
        assert (work.keyframes, work.pending, work.settings.alpha) == ([0, 3], 0, 0.5)
        assert hlrf(*START, "a.hlrf", "--overwrite") == 1
        assert "open in another" in capsys.readouterr().err
    tifffile.imwrite("a_labels.tif", truth[0] * 2)
    assert hlrf(*START, "a.hlrf") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert hlrf(*START, "a.hlrf", "--overwrite") == 0
    with Annotation.open("a.hlrf") as work:
        assert (work.keyframes, work.frame(5).max()) == ([0], 4)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("propagate", "b.tif", "a_labels.tif", "-o", "o.tif"), "no file or folder"),
        (("propagate", "a.tif", "small.tif", "-o", "o.tif"), "shape (5, 5)"),
        (("propagate", "a.tif", "high.tif", "-o", "pngs"), "no room for the id 200000"),
        ((*START, "small.tif"), "say --overwrite"),
        ((*START, "a.tif", "--overwrite"), "destroy the video"),
        ((*START, "small.tif/o.tif"), "cannot be written"),
        ((*START, "o.tif", "--alpha", "2"), "alpha cannot be '2'"),
        ((*START, "o.tif", "--preset", "cell"), "'cells'"),
        (("export", "small.tif", "-o", "o.csv"), "--video"),
        (("export", "b.hlrf", "-o", "o.csv"), "does not exist"),
        (("evaluate", "b.hlrf", "small.tif"), "b.hlrf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_the_run(truth, folder, capsys, arguments, words):
    tifffile.imwrite("small.tif", np.ones((5, 5), np.uint8))
    tifffile.imwrite("high.tif", truth[0] * np.uint32(100_000))
    before = set(folder.iterdir())
    assert hlrf(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert set(folder.iterdir()) == before


@pytest.mark.skipif(sys.platform == "win32", reason="no signals")
def test_ctrl_c_leaves_nothing_behind(folder, unsaved_folder):
    write_clip(folder, "a", 2000)
    before, command = set(folder.iterdir()), start_hlrf(*START, "out.tif")
    try:
        wait_for(lambda: any(unsaved_folder.glob("*/frames/5.json")) or command.poll() is not None)
    finally:
        command.send_signal(signal.SIGINT)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode == 130
    assert {*folder.iterdir(), *unsaved_folder.iterdir()} == before


def test_export_computes_what_a_project_lacks(truth, folder):
    with Annotation("a.tif", "a.hlrf") as work:
        work.set_labels(0, truth[0])
        work.describe(1, name="=1+1")
        work.accept(2)
    assert hlrf("export", "a.hlrf", "-o", "a.csv") == 0
    rows = [row for row in read_csv(folder / "a.csv") if row["id"] == "1"]
    sources = ["drawn", "computed", "accepted", *["computed"] * 3]
    assert [(row["name"], row["source"]) for row in rows] == [("'=1+1", s) for s in sources]
    assert hlrf("export", "a.hlrf", "-o", "set", "-f", "yolo", "--accepted-only") == 0
    assert [file.stem for file in folder.glob("set/labels/*/*")] == ["00002"]


def test_export_measures_labels_from_elsewhere(truth, folder):
    tifffile.imwrite("truth.tif", truth)
    assert hlrf("export", "truth.tif", "--video", "a.tif", "--pixel-size", 2, "-o", "a.csv") == 0
    assert (
        sum(float(row["area_um2"]) for row in read_csv(folder / "a.csv")) == 4 * (truth > 0).sum()
    )


def test_evaluate_leaves_out_the_painted_frame(truth, capsys):
    tifffile.imwrite("truth.tif", truth * 7)
    assert hlrf(*START, "a.hlrf") == hlrf("export", "a.hlrf", "-o", "out") == 0
    found = propagate("a.tif", {0: truth[0]}).compute()[1:]
    both = [
        [(op(found == i, truth[1:] == i)).sum((1, 2)) for i in (1, 2)]
        for op in (np.logical_and, np.logical_or)
    ]
    for labels in ("a.hlrf", "out"):
        capsys.readouterr()
        assert hlrf("evaluate", labels, "truth.tif", "--json") == 0
        scores = json.loads(capsys.readouterr().out)
        assert (scores["frames"], scores["J"]) == (5, pytest.approx(np.divide(*both).mean()))


def test_info_of_a_stack_with_a_question(capsys):
    said = {"axes": "TZYX", "unit": "um", "finterval": 30}
    tifffile.imwrite(
        "z.tif", np.zeros((2, 5, 8, 9), "u2"), imagej=True, resolution=(4, 4), metadata=said
    )
    assert hlrf("info", "z.tif") == 0
    text = capsys.readouterr().out
    assert all(words in text for words in ("T=2, Z=5, Y=8, X=9", "0.25 µm", "30 s", "with --z"))
    assert hlrf("info", "z.tif", "--z", "max", "--json") == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["shape"], facts["questions"]) == ([2, 8, 9], [])


def test_info_of_a_movie_with_labels_and_of_a_project(folder, capsys):
    write_movie(folder / "a.mp4", [numbered_frame(t) for t in range(4)], stamps=[0, 4, 8, 40])
    assert hlrf("info", "a.mp4", "a_labels.tif", "--json") == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["interval"], facts["objects"]) == ("0.04 s (uneven: 0.04 to 0.32)", 2)
    assert hlrf(*START, "a.hlrf") == hlrf("info", "a.hlrf") == 0
    assert "steps to compute 0" in capsys.readouterr().out


def test_of_two_commands_that_start_one_project_the_second_leaves_it_alone(monkeypatch, capsys):
    apply, rivals = LabelFile.apply, []

    def while_another_starts(labels, work):
        monkeypatch.setattr(LabelFile, "apply", apply)
        rivals.append(start_project(Path("a.hlrf"), work.video, labels, work.settings, False))
        rivals[0].describe(1, "first")
        apply(labels, work)

    monkeypatch.setattr(LabelFile, "apply", while_another_starts)
    assert hlrf(*START, "a.hlrf") == 1
    assert "is open" in capsys.readouterr().err
    rivals[0].close()
    with Annotation.open("a.hlrf") as work:
        assert work.names == {1: "first"}
