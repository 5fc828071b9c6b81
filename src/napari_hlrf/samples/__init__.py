"""Generated videos with their true labels, for the demo, the tutorials, tests and benchmarks."""

from napari_hlrf.samples.arena import animals
from napari_hlrf.samples.colony import cells
from napari_hlrf.samples.sample import Sample

__all__ = ["Sample", "animals", "cells"]
