"""The list of commands, and how any of them ends."""

import warnings
from importlib import import_module
from typing import Annotated, Any

import typer

from napari_hlrf.cli.terminal import complain
from napari_hlrf.errors import HlrfError

COMMANDS = {
    "demo": "Try it on a generated sample.",
    "view": "Open a video or a project in napari.",
    "propagate": "Carry the labels of one or a few frames through a video.",
    "foreground": "Find what moves before a fixed camera, with no painting.",
    "train": "Train a foreground model on a few labelled frames.",
    "batch": "Run many videos, on this machine or on a cluster.",
    "export": "Write labels, tables, training sets or an overlay video.",
    "evaluate": "Score labels against your own truth.",
    "info": "Say how a file is read.",
}


def run(arguments: list[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            _app(arguments[0] if arguments else None)(arguments, prog_name="hlrf")
    except SystemExit as end:
        return int(end.code or 0)
    except HlrfError as error:
        complain(f"Error: {_with_options_named(error)}")
    except OSError as error:
        complain(f"Error: {error}")
    except MemoryError:
        complain("Error: There is not enough memory. Try a part of the frame, with --crop.")
    return 1


def _app(called: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_top)
    for name, summary in COMMANDS.items():
        if name == called:
            app.command(name)(getattr(import_module(f"{__package__}.{name}"), name))
        else:
            app.command(name, help=summary)(lambda: None)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"napari-hlrf {version('napari-hlrf')}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Paint objects on one frame of a video, and get labels for the rest."""


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    complain(f"Note: {message}")


def _with_options_named(error: HlrfError) -> str:
    """Messages name a keyword as `keyword`, which is an option here."""
    parts = str(error).split("`")
    for i in range(1, len(parts) - 1, 2):
        keyword = parts[i].isidentifier()
        parts[i] = f"--{parts[i].replace('_', '-')}" if keyword else f"`{parts[i]}`"
    return "".join(parts) if len(parts) % 2 else str(error)
