"""Units as the endings of column names."""

from typing import NamedTuple

from napari_hlrf.io.video import Video


class Units(NamedTuple):
    time: str
    length: str
    area: str
    speed: str


def units_of(video: Video) -> Units:
    """In ASCII where it can be, since column names end up in code."""
    time, length = (
        {"µm": "um", "pixel": "px"}.get(unit, unit) for unit in (video.time_unit, video.unit)
    )
    return Units(time, length, f"{length}2", f"{length}_per_{time}")
