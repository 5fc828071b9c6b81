import subprocess
import sys

import pytest
from lab_files import hlrf, write_clip

from napari_hlrf.cli.app import COMMANDS

WINDOW = {"napari", "qtpy", "magicgui", "superqt", "PyQt6", "PySide6", "vispy"}
HEAVY = WINDOW | {"numba", "dask", "cv2", "av", "zarr", "scipy", "sklearn", "skimage", "pandas"}


def loaded_by(code):
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    text = subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"], text=True)
    return set(text.splitlines()[-1].split())


def calling(*arguments):
    return f"from napari_hlrf.cli import main; assert main({list(map(str, arguments))}) == 0"


def test_the_import_and_the_help_load_nothing_heavy():
    assert not loaded_by(f"import napari_hlrf\n{calling('--help')}") & {*HEAVY, "numpy", "pydantic"}


def test_the_commands_need_no_qt(tmp_path):
    write_clip(tmp_path, "a", 2)
    video, labels, project = (tmp_path / name for name in ("a.tif", "a_labels.tif", "a.hlrf"))
    code = [calling(name, "--help") for name in COMMANDS]
    code += [calling("propagate", video, labels, "-o", project)]
    code += [calling("export", project, "-o", tmp_path / "a.mp4")]
    assert not loaded_by("\n".join(code)) & WINDOW


@pytest.mark.parametrize("arguments", [["nonsense"], ["propagate"], ["info", "a", "--nonsense"]])
def test_wrong_usage_has_its_own_exit_code(arguments):
    assert hlrf(*arguments) == 2


def test_the_version(capsys):
    assert hlrf("--version") == 0
    assert capsys.readouterr().out.startswith("napari-hlrf 0.")


def test_a_file_name_cannot_steer_the_terminal(capsys):
    assert hlrf("info", "\x1b[2J[bold]a.tif") == 1
    assert "?[2J[bold]a.tif" in capsys.readouterr().err
