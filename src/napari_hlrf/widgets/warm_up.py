"""Has numba compile the method before the first run needs it."""

from functools import cache

from napari_hlrf import samples
from napari_hlrf.annotation import Annotation


@cache
def warm_up() -> None:
    """Take one step on a tiny clip of each kind, and try one prompt."""
    from napari_hlrf.seeding import select

    for make in (samples.cells, samples.animals):
        sample = make(frames=3, size=(64, 64), count=2)
        with Annotation(sample.video, preset=sample.preset) as work:
            work.set_labels(0, sample.labels[0])
            work.frame(2)
    select(sample.video[0], inside=[(32, 32)])
