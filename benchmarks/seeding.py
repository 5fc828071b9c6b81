"""How good and how quick the first-frame tools are, with prompts simulated from the truth.

    python benchmarks/seeding.py box CLIP... [--grabcut] [--features deep]
    python benchmarks/seeding.py click|scribble|snap|rest CLIP...
    python benchmarks/seeding.py time

Each clip gets a row, and the last row is the mean of the clips.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from clips import UNKNOWN, load_clip
from scipy import ndimage
from skimage.metrics import contingency_table

import napari_hlrf as hlrf
from napari_hlrf import samples
from napari_hlrf.seeding import Seeder

CLICKS, EXAMPLES, DRAWS, MOST_OBJECTS = 3, 3, 5, 20
Point = tuple[int, int]
Tool = Callable[[list[Point], list[Point]], np.ndarray]


def iou(a: np.ndarray, b: np.ndarray) -> float:
    return (a & b).sum() / max((a | b).sum(), 1)


def some_objects(truth: np.ndarray) -> Iterator[np.ndarray]:
    ids = np.random.default_rng(0).permutation(np.unique(truth[truth > 0]))
    return (truth == i for i in ids[:MOST_OBJECTS])


def depth_of(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def deepest(depth: np.ndarray) -> Point:
    return divmod(int(depth.argmax()), depth.shape[1])


def box_around(mask: np.ndarray, margin: int) -> tuple[int, ...]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = (y - margin, x - margin, y + height + margin, x + width + margin)
    return tuple(np.clip(box, 0, mask.shape * 2).tolist())


def corrected(tool: Tool, true: np.ndarray, inside: list[Point]) -> list[float]:
    """The IoU at first, and after each click at the centre of the largest error."""
    outside: list[Point] = []
    mask = tool(inside, outside)
    scores = [iou(mask, true)]
    for _ in range(CLICKS):
        missing, extra = depth_of(true & ~mask), depth_of(mask & ~true)
        if scores[-1] < 1:
            points, error = (inside, missing) if missing.max() >= extra.max() else (outside, extra)
            points.append(deepest(error))
            mask = tool(inside, outside)
        scores.append(iou(mask, true))
    return scores


def grabcut(image: np.ndarray, box: tuple[int, ...]) -> Tool:
    """OpenCV's GrabCut: five rounds from the box, and two more after each click, of radius 5."""
    if image.ndim == 2:
        image = np.dstack([cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)] * 3)
    state = np.full(image.shape[:2], cv2.GC_BGD, np.uint8)
    state[box[0] : box[2], box[1] : box[3]] = cv2.GC_PR_FGD
    state[0, :8] = cv2.GC_BGD  # It needs some background, even if the box fills the frame.
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.setRNGSeed(0)

    def tool(inside: list[Point], outside: list[Point]) -> np.ndarray:
        for points, value in ((inside, cv2.GC_FGD), (outside, cv2.GC_BGD)):
            for y, x in points:
                cv2.circle(state, (x, y), 5, value, -1)
        rounds, mode = (2, cv2.GC_EVAL) if inside or outside else (5, cv2.GC_INIT_WITH_MASK)
        cv2.grabCut(image, state, None, *models, rounds, mode)
        return np.isin(state, (cv2.GC_FGD, cv2.GC_PR_FGD))

    return tool


def from_box(seeder, image, truth, options) -> Iterator[list[float]]:
    """IoU from the box, and after 1, 2 and 3 clicks; then the same for GrabCut, if asked for"""
    for true in some_objects(truth):
        box = box_around(true, options.margin)
        tools = [partial(seeder.select, box), *([grabcut(image, box)] if options.grabcut else [])]
        yield [score for tool in tools for score in corrected(tool, true, [])]


def from_click(seeder, image, truth, options) -> Iterator[list[float]]:
    """IoU from a click in the object's middle, and after 1, 2 and 3 more"""
    for true in some_objects(truth):
        yield corrected(partial(seeder.select, None), true, [deepest(depth_of(true))])


def roughened(true: np.ndarray) -> np.ndarray:
    """`true` with its outline smoothed, and moved in and out by about a fifth of its radius."""
    radius = np.sqrt(true.sum() / np.pi)
    knots = np.ceil(np.divide(true.shape, radius)).astype(int) + 1
    noise = np.random.default_rng(int(true.sum())).normal(size=knots).astype(np.float32)
    wobble = cv2.resize(noise, true.shape[::-1], interpolation=cv2.INTER_CUBIC)
    outside = cv2.distanceTransform((~true).view(np.uint8), cv2.DIST_L2, 5)
    depth = cv2.blur(depth_of(true) - outside, (int(radius / 3) | 1,) * 2)
    rough = depth + radius * (0.05 + 0.15 * wobble) > 0
    return rough if rough.any() else true


def from_outline(seeder, image, truth, options) -> Iterator[list[float]]:
    """IoU of a rough outline, of it snapped, and of it after 1, 2 and 3 clicks instead"""
    for true in some_objects(truth):
        rough = roughened(true)
        first, *clicked = corrected(partial(seeder.select, None, start=rough), true, [])
        yield [first, iou(seeder.snap(rough), true), *clicked]


def scribbles(truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A cross on each object, kept off its outline, and a grid of 2 by 2 lines on the ground."""
    strokes, background = np.zeros(truth.shape, np.uint32), np.zeros(truth.shape, bool)
    for i, where in enumerate(ndimage.find_objects(np.maximum(truth, 0)), 1):
        if where is not None:
            depth = depth_of(truth[where] == i)
            y, x = deepest(depth)
            cross = np.zeros(depth.shape, bool)
            cross[y : y + 2] = cross[:, x : x + 2] = True
            strokes[where][cross & (depth > 0.3 * depth.max())] = i
    for y, x in np.outer([0.25, 0.75], truth.shape).astype(int):
        background[y : y + 2] = background[:, x : x + 2] = True
    return strokes, background & (depth_of(truth == 0) > 12)


def from_scribbles(seeder, image, truth, options) -> Iterator[list[float]]:
    """IoU from a stroke on each object, with strokes on the background and without"""
    strokes, background = scribbles(truth)
    results = seeder.from_scribbles(strokes, background), seeder.from_scribbles(strokes)
    for i in np.unique(truth[truth > 0]):
        yield [iou(found == i, truth == i) for found in results]


def from_examples(seeder, image, truth, options) -> Iterator[list[float]]:
    """F1 at IoU 0.5 of the objects found from three whole ones, precision, and recall"""
    truth = np.where(truth == UNKNOWN, 0, truth)
    whole = np.setdiff1d(truth, np.concatenate([[0], *truth[[0, -1]], *truth.T[[0, -1]]]))
    for draw in range(DRAWS if len(whole) > EXAMPLES else 0):
        given = np.isin(truth, np.random.default_rng(draw).choice(whole, EXAMPLES, replace=False))
        rest, found = truth * ~given, seeder.find_rest(truth * given)
        shared = contingency_table(rest, found.astype(int), sparse_type="array").toarray()
        true_areas, areas = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:]
        hits = (3 * shared[1:, 1:] > true_areas[:, None] + areas).sum()
        wanted, offered = np.count_nonzero(true_areas), np.count_nonzero(areas)
        yield [2 * hits / (wanted + offered), hits / max(offered, 1), hits / wanted]


TASKS = {
    "box": from_box,
    "click": from_click,
    "snap": from_outline,
    "scribble": from_scribbles,
    "rest": from_examples,
}


def score_clips(options: argparse.Namespace) -> None:
    task, means = TASKS[options.task], []
    print(task.__doc__)
    for folder in options.clips:
        clip, rows = load_clip(folder), []
        known = sorted(clip.truth)
        for t in {known[round(share * (len(known) - 1))] for share in options.at}:
            seeder = Seeder(clip.video[t], features=options.features)
            rows += task(seeder, clip.video[t], clip.truth[t], options)
        if rows:
            means.append(np.mean(rows, axis=0))
            print(f"{clip.name:22}", *(f"{score:.3f}" for score in means[-1]), flush=True)
    print(f"{'mean':22}", *(f"{score:.3f}" for score in np.mean(means, axis=0)))


def time_prompts(options: argparse.Namespace) -> None:
    print("Seconds for hlrf.select at 1024×1024, the median of 5 after a first call")
    grey = samples.cells(frames=1, size=(1024, 1024))
    colour = samples.animals(frames=1, size=(1024, 1024))
    for name, sample in (("grey", grey), ("colour", colour)):
        image, true = sample.video[0], next(some_objects(sample.labels[0]))
        middle, wide = [deepest(depth_of(true))], (100, 100, 924, 924)
        prompts = {
            "click": {"inside": middle},
            "box": {"box": box_around(true, 3)},
            "wide box, 3 clicks": {"box": wide, "inside": [(120, 120), (900, 900), (120, 900)]},
        }
        calls = {
            kind: partial(hlrf.select, image, features=options.features, **prompt)
            for kind, prompt in prompts.items()
        }
        if options.grabcut:
            calls["GrabCut, box"] = lambda i=image, t=true: grabcut(i, box_around(t, 3))([], [])
        for kind, call in calls.items():
            marks = []
            for _ in range(6):
                call()
                marks.append(time.perf_counter())
            print(f"{name:8}{kind:20}{np.median(np.diff(marks)):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", choices=[*TASKS, "time"])
    parser.add_argument("clips", nargs="*")
    parser.add_argument("--at", nargs="+", type=float, default=[0, 0.5], help="0 first, 1 last")
    parser.add_argument("--margin", type=int, default=3, help="pixels between object and box")
    parser.add_argument("--features", default="filters", choices=["filters", "deep"])
    parser.add_argument("--grabcut", action="store_true")
    options = parser.parse_args()
    if options.task != "time" and not options.clips:
        parser.error("give the folders of some clips")
    (time_prompts if options.task == "time" else score_clips)(options)


if __name__ == "__main__":
    main()
