"""The `hlrf` command. Each subcommand is a file, and only the one that is called is loaded."""

from napari_hlrf.cli.app import main

__all__ = ["main"]
