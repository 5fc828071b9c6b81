"""From folders and CSV lists to jobs."""

import numpy as np
import pytest
import tifffile
from lab_files import damaged, write_clip

from napari_hlrf import Settings
from napari_hlrf.batch import find_jobs
from napari_hlrf.errors import InputError
from napari_hlrf.io import Choices, ReadingWarning
from napari_hlrf.io.settings_file import SettingsFile, Unpainted, read_zones
from napari_hlrf.io.zones import Zone

LIST = """video,labels,name,preset,pixel_size,divisions,frame
día 1/a.tif,día 1/a_labels.tif,007,cells,0.65,false,2
b.tif,,,,,,
"""
GERMAN = LIST.replace(",", ";").replace("0.65", "0,65").replace("false", "FALSCH")


@pytest.fixture
def jobs_of(tmp_path):
    write_clip(tmp_path / "día 1", "a", 2)
    write_clip(tmp_path, "b", 2)

    def read(content):
        (tmp_path / "list.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return find_jobs([tmp_path / "list.csv"], tmp_path / "out")

    return read


def test_a_list(jobs_of, tmp_path):
    a, b = jobs_of(LIST)
    assert (a.name, a.source, a.frame) == ("007", tmp_path / "día 1/a.tif", 2)
    assert a.setup == SettingsFile(
        Settings.of(preset="cells", divisions=False), Choices.of(pixel_size=0.65)
    )
    assert (b.name, b.labels, b.setup) == ("b", tmp_path / "b_labels.tif", SettingsFile())


@pytest.mark.parametrize(
    "content",
    [
        LIST.replace("\n", "\r\n").encode("utf-8-sig"),
        LIST.replace("\n", "\r"),
        LIST.encode("cp1252"),
        LIST.replace(",", "\t").encode("utf-16"),
        GERMAN.encode("cp1252"),
        "sep=;\n" + GERMAN,
        "Screen 4,,,\n\n" + LIST.replace("\n", ",,\n,,,\n"),
        LIST.replace(",", ", ").replace("pixel_size", "Pixel Size").replace("video", "VIDEO"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in LIST.splitlines()),
        LIST.replace("/", "\\").replace("í", "i\u0301").replace(",2\n", ",2.0\n"),
    ],
    ids=range(10),
)
def test_a_list_reads_the_same_however_it_was_saved(jobs_of, content):
    assert jobs_of(content) == jobs_of(LIST)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("cells", "cell", "line 2: preset cannot be 'cell'"),
        ("0.65", '"1,234"', "thousands"),
        ("0.65", "0,65", "more cells than the header"),
        ("007", "../x", "cannot be that of a file"),
        ("1/a.tif", "1/c.tif", "no file"),
    ],
)
def test_a_bad_row_fails_alone(jobs_of, before, after, words):
    a, b = jobs_of(LIST.replace(before, after))
    assert words in a.problem
    assert not b.problem


def test_columns_that_are_misspelt_missing_or_unknown(jobs_of):
    with pytest.raises(InputError, match="Did you mean 'pixel_size'"):
        jobs_of(LIST.replace("pixel_size", "pixelsize"))
    with pytest.raises(InputError, match="column called video"):
        jobs_of(LIST.replace("video", "clip"))
    with pytest.warns(ReadingWarning, match="'genotype' .* not used"):
        assert jobs_of("video,genotype\nb.tif,wt\n") == jobs_of("video\nb.tif\n")


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_list_gives_jobs_or_a_message(jobs_of):
    refused = 0
    for content in damaged(LIST.encode(), 300):
        try:
            assert jobs_of(content)
        except InputError:
            refused += 1
    assert 0 < refused < 300


def test_a_folder_gives_its_videos_frame_folders_and_projects(tmp_path):
    for folder, name in (("day 1", "a"), ("day 2", "a"), ("", "b"), ("", "c"), ("", "dual_label")):
        write_clip(tmp_path / folder, name, 2)
    (tmp_path / "b_labels.tif").unlink()
    for folder in ("c.hlrf", "frames", "earlier/.batch"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("frames/0.tif", "frames/1.tif", "frames_mask.tif", "earlier/x.tif"):
        tifffile.imwrite(tmp_path / name, np.ones((4, 4), np.uint8))
    jobs = {job.name: job for job in find_jobs([tmp_path], tmp_path / "out")}
    assert {name: job.labels and job.labels.name for name, job in jobs.items()} == {
        **{"a_day 1": "a_labels.tif", "a_day 2": "a_labels.tif"},
        **{"b": None, "c": None, "frames": "frames_mask.tif"},
        "dual_label": "dual_label_labels.tif",
    }
    assert [name for name, job in jobs.items() if job.problem] == ["b"]
    assert jobs["c"].project == tmp_path / "c.hlrf"


def test_a_settings_file_can_move_with_its_model(tmp_path):
    def setup(folder):
        zones = (Zone.of(name="Zoë", polygon=[(0, 0), (0, 5.5), (5, 0)]),)
        foreground = Unpainted.of(model=folder / "rig.npz", count=2)
        return SettingsFile(
            Settings.of(preset="cells", alpha=0.5), Choices.of(z="max"), zones, foreground
        )

    here, there = tmp_path / "here", tmp_path / "there"
    setup(here).save(here / "s.json")
    here.rename(there)
    assert SettingsFile.load(there / "s.json") == setup(there)
    (there / "s.json").write_text((there / "s.json").read_text(), "utf-16")
    assert SettingsFile.load(there / "s.json") == setup(there)


def test_a_settings_file_forgives_case_and_names_itself_in_an_error(tmp_path):
    path = tmp_path / "rig.json"
    path.write_text('{"preset": "Cells "}')
    assert SettingsFile.load(path).settings.divisions
    for text, cause in (
        ('{"alpha": NaN}', "alpha cannot be nan"),
        ('{"reading": {"pixel_size": "big"}}', "pixel_size cannot be 'big'"),
        ('{"zones": [{"name": "a"}]}', "The polygon is missing"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=rf"rig\.json: {cause}"):
            SettingsFile.load(path)


def test_zones_are_read_by_the_names_of_their_columns(tmp_path):
    rows = "".join(f"ok, {x}, {y}, 0, polygon,\n" for y, x in ((1, 2), (9, 2), (5, 7)))
    (tmp_path / "a.csv").write_text(f"note, Axis-1, axis-0, index, shape-type,\n{rows} \n")
    assert read_zones(tmp_path / "a.csv")[0].polygon == ((1, 2), (9, 2), (5, 7))
