"""TIFF stacks."""

from pathlib import Path

import tifffile

from napari_hlrf.io.readers.arrays import array_source
from napari_hlrf.io.source import Source


def read(path: Path) -> list[Source]:
    return [array_source(tifffile.imread(path))]
