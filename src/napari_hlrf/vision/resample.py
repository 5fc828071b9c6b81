"""Labels between a frame's own resolution and the coarser one that a step works at."""

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Floats


@kernel
def carry_labels(labels: Array, flow: Floats, factor: int, top: int, left: int) -> Array:
    """For each pixel of `flow`, the label at its end.

    `labels` is `factor` times as fine, and `flow` starts at (`top`, `left`) of the coarse frame.
    """
    height, width = flow.shape[:2]
    carried = np.zeros((height, width), labels.dtype)
    half, scale = np.float32(0.4999), np.float32(factor)
    for y in range(height):
        for x in range(width):
            v = int((np.float32(top + y) + flow[y, x, 1] + half) * scale)
            u = int((np.float32(left + x) + flow[y, x, 0] + half) * scale)
            carried[y, x] = labels[
                min(max(v, 0), len(labels) - 1), min(max(u, 0), labels.shape[1] - 1)
            ]
    return carried


@kernel
def enlarge_labels(
    labels: Array, shares: Floats, ids: Array, factor: int, top: int, left: int, out: Array
) -> None:
    """Write `ids[labels]` into the zeros of `out`, placed as for `carry_labels`.

    `shares` says how much of each pixel is its label's, which places outlines between pixels.
    """
    height, width = labels.shape
    out = out[top * factor : (top + height) * factor, left * factor : (left + width) * factor]
    # Each square between the centres of four pixels is filled in turn.
    for y in range(-1, height):
        y0, y1 = max(y, 0), min(y + 1, height - 1)
        if not (labels[y0].max() or labels[y1].max()):
            continue
        for x in range(-1, width):
            x0, x1 = max(x, 0), min(x + 1, width - 1)
            corners = (labels[y0, x0], labels[y0, x1], labels[y1, x0], labels[y1, x1])
            uniform = corners[0] == corners[1] == corners[2] == corners[3]
            if uniform and not corners[0]:
                continue
            owned = (shares[y0, x0], shares[y0, x1], shares[y1, x0], shares[y1, x1])
            v0, u0 = y * factor + factor // 2, x * factor + factor // 2
            for v in range(max(v0, 0), min(v0 + factor, out.shape[0])):
                for u in range(max(u0, 0), min(u0 + factor, out.shape[1])):
                    best = corners[0]
                    if not uniform:
                        dy, dx = (v + 0.5) / factor - 0.5 - y, (u + 0.5) / factor - 0.5 - x
                        best = _weigh(corners, owned, dy, dx)
                    if not out[v, u]:
                        out[v, u] = ids[best]


@kernel
def _weigh(corners: tuple[int, ...], owned: tuple[float, ...], dy: float, dx: float) -> int:
    """The corner label with the most support. What a pixel does not own goes to the others."""
    weights = ((1 - dy) * (1 - dx), (1 - dy) * dx, dy * (1 - dx), dy * dx)
    best, most = corners[0], -1.0
    for label in corners:
        support = 0.0
        for c in range(4):
            support += weights[c] * (owned[c] if corners[c] == label else 1 - owned[c])
        if support > most:
            best, most = label, support
    return best
