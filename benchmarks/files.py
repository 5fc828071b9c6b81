"""How quickly files are read and written, and how the command and a batch compare with the API.

    python benchmarks/files.py [exports] [readers] [movie] [command] [batch] [--quick]
    python benchmarks/files.py readers --files VIDEO...

All data is generated. `--quick` only shows that the benchmark runs.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
import tifffile
import zarr
from meters import seconds

from napari_hlrf import Annotation, open_video, samples
from napari_hlrf.io import FORMATS, export
from napari_hlrf.io.exports import target_name

HLRF = [sys.executable, "-m", "napari_hlrf.cli"]
GROUP = 60
"""Frames from one keyframe of a movie to the next."""
API = """
import sys, napari_hlrf as hlrf
with hlrf.Annotation(sys.argv[1]) as work:
    work.set_labels(0, hlrf.read_labels(sys.argv[2])[0])
    for t in range(len(work.video)):
        work.frame(t)
"""


def run(command: list[object], cores: list[int] | None = None) -> None:
    with psutil.Popen(
        [str(part) for part in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        if cores:
            process.cpu_affinity(cores)
        errors = process.communicate()[1]
    if process.returncode:
        raise RuntimeError(errors)


def write_movie(path: Path, frames, codec: str = "h264") -> Path:
    with av.open(str(path), "w") as file:
        options = {"preset": "veryfast", "g": str(GROUP), "sc_threshold": "0"}
        stream = file.add_stream(codec, 30, options if codec == "h264" else {})
        encoder = stream.codec_context
        for t, pixels in enumerate(frames):
            if t == 0:
                encoder.height, encoder.width = pixels.shape[:2]
                encoder.pix_fmt = "yuv420p" if codec == "h264" else "yuvj420p"
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def write_sample(folder: Path, name: str, sample: samples.Sample) -> tuple[Path, Path]:
    labels = folder / f"{name}_labels.tif"
    tifffile.imwrite(labels, sample.labels[0])
    if sample.video.ndim == 4:
        return write_movie(folder / f"{name}.mp4", sample.video), labels
    tifffile.imwrite(folder / f"{name}.tif", sample.video, photometric="minisblack")
    return folder / f"{name}.tif", labels


def propagated(video: Path, sample: samples.Sample, **choices: object) -> tuple[Annotation, float]:
    start = time.perf_counter()
    work = Annotation(open_video(video, **choices), preset=sample.preset)
    work.set_labels(0, sample.labels[0])
    work.compute()
    return work, time.perf_counter() - start


def exports(folder: Path, options: argparse.Namespace) -> None:
    """Each export's time over the propagation's, and the memory that it takes."""
    frames, process = 12 if options.quick else 80, psutil.Process()
    cases = {
        "3 animals, 854x480": lambda: samples.animals(frames=frames, size=(480, 854)),
        "200 cells, 1024x1024": lambda: samples.cells(frames=frames, size=(1024, 1024), count=200),
    }
    for number, (name, make) in enumerate(cases.items()):
        sample = make()
        video = write_sample(folder, f"video{number}", sample)[0]
        with propagated(video, sample, frames=(0, 3))[0] as warm_up:
            for format in FORMATS:
                export(warm_up, folder / target_name(f"warm{number}", format), format)
        work, propagation = propagated(video, sample)
        print(f"{name}, {frames} frames: propagation {1000 * propagation / frames:.1f} ms a frame")
        print("  format   ms a frame  x propagation  peak MB  MB gained in the second half")
        with work:
            for format in FORMATS:
                held = [process.memory_info().rss]
                took = seconds(
                    export,
                    work,
                    folder / target_name(f"out{number}", format),
                    format,
                    progress=lambda *_, held=held: held.append(process.memory_info().rss),
                )
                peak, early = max(held), max(held[: len(held) // 2])
                print(
                    f"  {format:<8} {1000 * took / frames:10.1f} {took / propagation:14.2f} "
                    f"{(peak - held[0]) / 1e6:8.0f} {(peak - early) / 1e6:8.0f}"
                )


def readers(folder: Path, options: argparse.Namespace) -> None:
    """Opening each kind of file, and reading its frames in order and at random."""
    frames = 6 if options.quick else 120
    grey = samples.cells(frames=frames, size=(1024, 1024)).video
    colour = samples.animals(frames=frames, size=(480, 854)).video
    time_lapse = {"metadata": {"axes": "TYX"}}
    tifffile.imwrite(folder / "imagej.tif", grey, imagej=True, **time_lapse)
    tifffile.imwrite(folder / "zlib.ome.tif", grey, compression="zlib", **time_lapse)
    zarr.create_array(folder / "plain.zarr", data=grey, chunks=(1, *grey.shape[1:]))
    for kind, video in (("tif", grey), ("png", grey), ("jpg", colour)):
        (folder / f"{kind} folder").mkdir()
        for t, frame in enumerate(video):
            cv2.imwrite(str(folder / f"{kind} folder" / f"{t}.{kind}"), frame)
    write_movie(folder / "h264.mp4", colour)
    write_movie(folder / "mjpeg.avi", colour, "mjpeg")
    print(f"{'file':<24} {'frame':>10} {'open ms':>8} {'in order':>9} {'at random':>10} (ms)")
    for path in (*sorted(folder.iterdir()), *options.files):
        video = open_video(path, position=0, z=0)
        opening, costs = seconds(open_video, path), []
        for order in (range(len(video)), np.random.default_rng(0).permutation(len(video))):
            video = open_video(path, position=0, z=0)
            costs.append(1000 * np.mean([seconds(video.read, t) for t in order]))
        size = "x".join(map(str, video.frame_shape[::-1]))
        print(
            f"{path.name[:24]:<24} {size:>10} {1000 * opening:8.1f} "
            f"{costs[0]:9.2f} {costs[1]:10.2f}"
        )


def movie(folder: Path, options: argparse.Namespace) -> None:
    """Stepping and seeking in a long 1080p H.264 movie with B-frames."""
    frames = 70 if options.quick else 900
    loop = samples.animals(frames=4 if options.quick else 40, size=(1080, 1920)).video
    there_and_back = [*loop, *loop[-2:0:-1]]
    pictures = (there_and_back[t % len(there_and_back)] for t in range(frames))
    path = write_movie(folder / "long.mp4", pictures)
    print(f"1080p, {frames} frames: opens in {seconds(open_video, path):.2f} s")
    for name, order in (("forward", range(frames)), ("backward", range(frames)[::-1])):
        video = open_video(path)
        steps = [seconds(video.read, t) for t in order[:600]]
        print(f"  stepping {name}: {1 / np.mean(steps):.0f} frames a second")
    with av.open(str(path)) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        group = seconds(sum, (1 for _ in file.decode(video=0))) * GROUP / frames
    places = np.random.default_rng(0).integers(frames, size=4 if options.quick else 40)
    seeks = np.array([seconds(video.read, t) for t in places])
    print(
        f"  a random seek: mean {1000 * seeks.mean():.0f} ms, {seeks.mean() / group:.2f} x "
        f"the time to decode a group of {GROUP} pictures; "
        f"95th percentile {np.quantile(seeks, 0.95) / group:.2f} x"
    )


def command(folder: Path, options: argparse.Namespace) -> None:
    """`hlrf propagate` against a script, each in a new process. Only the command writes a TIFF."""
    frames = 8 if options.quick else 500
    sample = samples.animals(frames=frames, size=(480, 854))
    video, labels = write_sample(folder, "a", sample)
    propagated(video, sample, frames=(0, 5))[0].close()
    api = seconds(run, [sys.executable, "-c", API, video, labels])
    cli = seconds(run, [*HLRF, "propagate", video, labels, "-o", folder / "out.tif"])
    print(
        f"854x480, {frames} frames: API {frames / api:.1f} and command {frames / cli:.1f} a second"
    )
    print(f"  the command reaches {api / cli:.0%} of the API's rate")
    for name, words in (
        ("hlrf --help", [*HLRF, "--help"]),
        ("import napari_hlrf", [sys.executable, "-c", "import napari_hlrf"]),
    ):
        print(f"  {name}: {np.median([seconds(run, words) for _ in range(5)]):.2f} s")


def batch(folder: Path, options: argparse.Namespace) -> None:
    """Two workers on two cores against one on one, start-up and exports included."""
    count, frames = (2, 8) if options.quick else (4, 250)
    (folder / "in").mkdir()
    sample = samples.animals(frames=frames, size=(480, 854))
    videos = [write_sample(folder / "in", f"video{i}", sample)[0] for i in range(count)]
    with propagated(videos[0], sample, frames=(0, 5))[0] as warm_up:
        export(warm_up, folder / "warm.csv")
    cores, took = psutil.Process().cpu_affinity(), {}
    for workers in (1, 2):
        words = [
            *HLRF,
            "batch",
            folder / "in",
            "-o",
            folder / f"out{workers}",
            "--workers",
            workers,
        ]
        took[workers] = seconds(run, words, cores[:workers])
        print(f"{count} videos of {frames} frames, {workers} worker(s): {took[workers]:.1f} s")
    print(f"  two workers reach {took[1] / took[2]:.2f} x the throughput of one")


def main() -> None:
    parts = {part.__name__: part for part in (exports, readers, movie, command, batch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--files", nargs="*", type=Path, default=[], help="more videos to read")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
