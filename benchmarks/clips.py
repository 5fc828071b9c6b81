"""Clips with ground truth, as the benchmarks read them.

A clip is a folder with `frames/` or `video.mp4`, id images in `truth/` named by frame number and,
where cells divide, a `lineage.txt` of "id first last mother" lines.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import napari_hlrf as hlrf

UNKNOWN = -1


@dataclass(frozen=True)
class Clip:
    folder: Path
    video: np.ndarray
    """(T, Y, X), or (T, Y, X, 3) for RGB."""
    truth: dict[int, np.ndarray]
    """{frame: ids}, with `UNKNOWN` where the truth does not say."""
    parents: dict[int, int]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def first(self) -> np.ndarray:
        """The labels that a user would paint on frame 0."""
        return np.maximum(self.truth[0], 0)


def load_clip(folder: str | Path) -> Clip:
    folder = Path(folder)
    movie, lineage = folder / "video.mp4", folder / "lineage.txt"
    video = hlrf.open_video(movie if movie.exists() else folder / "frames")
    frames = np.stack([video.read(t) for t in range(len(video))])
    rows = np.loadtxt(lineage, int, ndmin=2).tolist() if lineage.exists() else []
    truth = {}
    for file in sorted((folder / "truth").glob("*.png")):
        stored = np.asarray(Image.open(file))
        ids = truth[int(file.stem)] = stored.astype(np.int32)
        if stored.dtype == np.uint8 and not rows:
            ids[stored == 255] = UNKNOWN
    parents = {daughter: mother for daughter, _, _, mother in rows if mother}
    return Clip(folder, frames if video.rgb else frames[..., 0], truth, parents)


def overlaps(true: np.ndarray, found: np.ndarray) -> dict[int, float]:
    """{id: IoU} for each id that either label image holds, where the truth is known."""
    known = true != UNKNOWN
    true, found = true[known].astype(np.int64), found[known].astype(np.int64)
    size = max(true.max(), found.max()) + 1
    shared, a, b = (np.bincount(ids, minlength=size) for ids in (true[true == found], true, found))
    return {i: shared[i] / (a[i] + b[i] - shared[i]) for i in np.flatnonzero(a + b).tolist() if i}
