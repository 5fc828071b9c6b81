"""Generated recordings of a fixed camera, with their truth."""

import cv2
import numpy as np
from scipy import ndimage

SHAPE = (96, 128)
DARK = (60, 45, 40)


def floor(shape=SHAPE, seed=0):
    rng = np.random.default_rng(seed)
    grain = ndimage.gaussian_filter(rng.normal(size=shape), 1.5)
    return np.array([165, 160, 145]) + (14 * grain / grain.std())[..., None]


def body(centre, shape=SHAPE, axes=(11, 6), angle=0):
    mask = np.zeros(shape, np.uint8)
    cv2.ellipse(
        mask, ((float(centre[1]), float(centre[0])), (2 * axes[0], 2 * axes[1]), angle), 1, -1
    )
    return mask > 0


def circling(t, centre=(48, 64), radii=(28, 42), period=50):
    turn = 2 * np.pi * t / period
    return centre[0] + radii[0] * np.sin(turn), centre[1] + radii[1] * np.cos(turn)


def film(things, frames=60, shape=SHAPE, seed=0):
    """(video, labels). `things(t)` lists (id, mask, colour) back to front; id 0 is no animal."""
    rng, empty = np.random.default_rng(seed), floor(shape, seed)
    video, labels = np.empty((frames, *shape, 3), np.uint8), np.zeros((frames, *shape), np.uint8)
    for t in range(frames):
        frame = empty.copy()
        for label, mask, colour in things(t):
            frame[mask], labels[t][mask] = colour, label
        frame = cv2.GaussianBlur(frame, (0, 0), 0.6) + rng.normal(0, 2, frame.shape)
        video[t] = frame.clip(0, 255)
    return video, labels


def one_animal(frames=60, seed=0):
    return film(lambda t: [(1, body(circling(t + 7 * seed)), DARK)], frames, seed=seed)


def overlaps(found, true):
    """The IoU on each frame."""
    found, true = np.asarray(found) > 0, np.asarray(true) > 0
    return (found & true).sum(axis=(1, 2)) / np.maximum((found | true).sum(axis=(1, 2)), 1)


def plate_of_wells(frames=40):
    """(video, labels, corners of each well's box): six wells of 48 pixels, with an animal each."""
    centres = [(y, x) for y in (24, 72) for x in (24, 72, 120)]

    def things(t):
        places = [circling(t + 9 * i, c, (13, 13), 20 + 4 * i) for i, c in enumerate(centres)]
        return [(i + 1, body(at, (96, 144), (7, 4), 9 * t), DARK) for i, at in enumerate(places)]

    corners = np.array([(-23, -23), (-23, 23), (23, 23), (23, -23)])
    return *film(things, frames, (96, 144)), [corners + centre for centre in centres]
