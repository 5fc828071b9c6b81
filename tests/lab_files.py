"""Generated videos and labels, in the forms that labs have them."""

import csv
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from scipy import ndimage

from napari_hlrf.cli import main
from napari_hlrf.io import open_video

FORMATS = Path(__file__).parents[2] / "shared" / "formats"
needs_formats = pytest.mark.skipif(not FORMATS.exists(), reason="no ../shared/formats")
_BITS = 8


def numbered_frame(number, shape=(48, 64)):
    """The number in binary, as bars that survive any codec, over a moving texture."""
    bars = np.repeat([number >> bit & 1 for bit in range(_BITS)], shape[1] // _BITS) * 255
    y, x = np.indices(shape)
    grey = np.where(y < shape[0] // 2, bars, (3 * x + 2 * y + 5 * number) % 200)
    return np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)


def number_on(frame):
    step = frame.shape[1] // _BITS
    bits = frame[frame.shape[0] // 4, step // 2 :: step, 0] > 127
    return int(bits @ (1 << np.arange(_BITS)))


def write_movie(path, frames, codec="h264", stamps=None, rotation=0, container=None, **options):
    """`stamps` are in hundredths of a second."""
    with av.open(str(path), "w", options=container or {}) as file:
        stream = file.add_stream(codec, 25, options)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = {"mjpeg": "yuvj420p", "gif": "rgb8"}.get(codec, "yuv420p")
        if stamps is not None:
            stream.time_base = encoder.time_base = Fraction(1, 100)
        if rotation:
            stream.set_display_rotation(rotation)
        for t, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            if stamps is not None:
                frame.pts, frame.time_base = int(stamps[t]), Fraction(1, 100)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def moving_disks(length=6, shape=(48, 64), seed=0):
    """(16-bit frames, labels) of two textured disks, with the ids 1 and 2."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    labels = np.zeros((length, *shape), np.uint16)
    for t in range(length):
        sway = 8 * np.sin(t / 6)
        labels[t][np.hypot(y - 14, x - 18 - sway) < 7] = 1
        labels[t][np.hypot(y - 33, x - 44 + sway) < 8] = 2
    ground = ndimage.gaussian_filter(rng.normal(500, 150, shape), 1)
    frames = ground + np.array([0, 1500, 2500])[labels] + rng.normal(0, 15, labels.shape)
    return frames.astype(np.uint16), labels


def write_clip(folder, name, length=6, seed=0):
    """NAME.tif, with the labels of its first frame beside it. Gives the true labels."""
    frames, labels = moving_disks(length, seed=seed)
    folder.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(folder / f"{name}.tif", frames, imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite(folder / f"{name}_labels.tif", labels[0])
    return labels


class Given:
    """A video with labels that are known, so that exports are tested apart from the method."""

    def __init__(self, labels, images=None, lineage=None, names=None, categories=None, **choices):
        self.stack = np.asarray(labels, np.uint32)
        if images is None:
            images = np.random.default_rng(0).integers(0, 4096, self.stack.shape, np.uint16)
        self.video = open_video(images, **choices)
        self.known_lineage, self.names = lineage or {}, names or {}
        self.categories, self.keyframes, self.accepted = categories or {}, [0], []

    def frame(self, t):
        return self.stack[t]

    def provenance(self, t):
        source = "drawn" if t == 0 else "accepted" if t in self.accepted else "computed"
        return dict.fromkeys(np.setdiff1d(self.stack[t], 0).tolist(), source)

    def run(self):
        return ()


def damaged(content, count):
    """Copies that are cut short, or have a few bytes changed or a stretch zeroed."""
    rng = np.random.default_rng(0)
    for i in range(count):
        copy, at = np.frombuffer(content, np.uint8).copy(), rng.integers(len(content))
        if i % 5 == 0:
            copy = copy[: at // (1 + i % 2 * 20)]
        elif i % 5 == 1:
            copy[at : at + rng.integers(1, 64)] = 0
        else:
            copy[rng.integers(len(copy), size=i % 5 - 1)] = rng.choice(
                [*b"\xff\x7f\x019-,", i % 256]
            )
        yield copy.tobytes()


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def hlrf(*arguments):
    """Run the command in this process, and give its exit code."""
    return main([str(argument) for argument in arguments])


def start_hlrf(*arguments):
    """Run the command as a shell does, in a process group of its own."""
    command = [sys.executable, "-m", "napari_hlrf.cli", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
