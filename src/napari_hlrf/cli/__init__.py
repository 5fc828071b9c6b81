"""The `hlrf` command. Each subcommand is a file, and only the one that is called is loaded."""

import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `hlrf`, and give its exit code."""
    try:
        from napari_hlrf.cli.app import run

        return run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
