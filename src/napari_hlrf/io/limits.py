"""The sizes past which a file is refused, before any memory is taken for what its header claims."""

from napari_hlrf.errors import InputError

MOST_PIXELS, MOST_VALUES, MOST_FRAMES = 16384**2, 1 << 30, 10_000_000
MOST_CHANNELS, MOST_PLANES = 1024, 100_000


def check_size(height: int, width: int, channels: int = 1, advice: str = "") -> None:
    """For one frame. `channels` includes the planes of a projection."""
    if height * width > MOST_PIXELS:
        raise InputError(f"{width} × {height} pixels are past the limit of 16384².{advice}")
    if height * width * channels > MOST_VALUES:
        raise InputError(
            f"{channels} channels or planes of {width} × {height} pixels are past the limit of "
            f"{MOST_VALUES:,} values for a frame.{advice}"
        )
