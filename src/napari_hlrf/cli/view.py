"""hlrf view"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from napari_hlrf.cli.options import FirstFrame, SettingsPath, with_options
from napari_hlrf.cli.screen import why_no_window
from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.io import Choices
from napari_hlrf.settings import Settings

if TYPE_CHECKING:
    from napari_hlrf.widgets.dock import PropagationWidget


@with_options(settings=Settings, reading=Choices)
def view(
    path: Annotated[
        Path | None, typer.Argument(help="A .hlrf project, a video, a stack or a folder of frames.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Argument(help="Starting labels: masks, ImageJ ROIs, LabelMe or COCO.")
    ] = None,
    frame: FirstFrame = None,
    settings_path: SettingsPath = None,
    *,
    settings: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Open a video or a project in napari, with the dock.

    A project keeps its own settings, and takes only the zones of a settings file.
    """
    from napari_hlrf.annotation import is_project
    from napari_hlrf.io.settings_file import SettingsFile

    for given in (path, labels):
        if given is not None and not given.exists():
            raise InputError(f"There is no file or folder {given}.")
    project = path is not None and is_project(path)
    if project and (options := ", ".join(f"`{name}`" for name in settings | reading)):
        raise InputError(f"A project keeps its own settings. Leave out {options}.")
    setup = (SettingsFile.load(settings_path) if settings_path else SettingsFile()).changed(
        settings, reading
    )
    if cause := why_no_window():
        raise HlrfError(cause)

    from napari_hlrf.widgets.launch import show_window

    def fill(dock: "PropagationWidget") -> None:
        if path is not None:
            dock.project.open(path, **({} if project else setup.reading.given()))
        if not project:
            dock.desk.settings.fill(setup.settings)
        if setup.zones and path is not None:
            dock.zones.show(setup.zones)
        if labels is not None:
            dock.paint.import_labels(labels, frame)

    show_window(fill)
