"""Small videos of textured discs, whose every position is known."""

import cv2
import numpy as np

from napari_hlrf import Annotation

SHAPE = (120, 160)


def grain(shape, seed, blur=1.5):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), blur)
    return noise / noise.std()


def film(discs, length, shape=SHAPE, stage=lambda t: (0, 0)):
    """(video, truth). `discs(t)` is {id: (y, x, radius)}, back to front. Discs look alike."""
    ground, skin = 60 + 5 * grain((shape[0] + 400, shape[1] + 400), 0), grain((200, 200), 1)
    video, truth = np.zeros((length, *shape), np.float32), np.zeros((length, *shape), np.uint32)
    for t in range(length):
        ys, xs = np.indices(shape) - np.reshape(stage(t), (2, 1, 1))
        video[t] = ground[ys + 200, xs + 200]
        for label, (y, x, radius) in discs(t).items():
            inside = np.hypot(ys - y, xs - x) <= radius
            places = (ys[inside] - round(y) + 100, xs[inside] - round(x) + 100)
            video[t][inside], truth[t][inside] = 170 + 12 * skin[places], label
    video += np.random.default_rng(2).normal(0, 2, video.shape)
    return video.clip(0, 255).astype(np.uint8), truth


def carried(video, first, frame=0, **settings):
    """(labels, work) from one painted frame."""
    work = Annotation(video, **settings)
    work.set_labels(frame, first)
    return np.asarray(work.labels), work


def iou(a, b):
    """For each frame. Two empty masks agree."""
    union = (a | b).sum(axis=(-2, -1))
    return np.where(union, (a & b).sum(axis=(-2, -1)) / np.maximum(union, 1), 1)


def ids_of(labels):
    return set(np.unique(labels).tolist()) - {0}
