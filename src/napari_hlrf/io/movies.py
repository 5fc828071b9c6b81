"""Writing pictures as a movie that any player shows."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from napari_hlrf.io.video import Video
from napari_hlrf.vision.types import Bytes
from napari_hlrf.vision.windows import Window

TIME_LAPSE_RATE = Fraction(10)


def write_movie(path: Path, pictures: Iterable[Bytes], rate: Fraction) -> None:
    """(Y, X, 3) pictures as H.264. An odd side is made even by repeating its last pixels."""
    # By name, or a full disk would come back as an error with no cause.
    with av.open(f"file:{path}", "w", format="mp4") as container:
        stream = container.add_stream("h264", rate, {"crf": "20", "preset": "veryfast"})
        for i, picture in enumerate(pictures):
            even = Window(0, 0, *(side + side % 2 for side in picture.shape[:2])).crop(picture)
            if not i:
                stream.codec_context.height, stream.codec_context.width = even.shape[:2]
                stream.codec_context.pix_fmt = "yuv420p"
                stream.codec_context.thread_type = "AUTO"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
        container.mux(stream.encode())


def playing_rate(video: Video, every: int = 1) -> Fraction:
    """Real time where that can be watched."""
    rate = 1 / (video.scale[0] * every)
    if video.time_unit == "s" and 2 <= rate <= 121:
        return Fraction(rate).limit_denominator(1001)
    return TIME_LAPSE_RATE
