"""Textured cells that crawl, touch and divide, as a fluorescence microscope shows them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from napari_hlrf.samples.sample import Sample, body_axes, look_up, pushes, texture
from napari_hlrf.vision.types import Array, Floats, Labels

ROUNDING_FRAMES = 4


@dataclass
class Cell:
    id: int
    centre: Array
    velocity: Array
    heading: float
    radius: float
    brightness: float
    phases: Array
    divides_at: float = np.inf


def cells(
    *, frames: int = 60, size: tuple[int, int] = (384, 512), count: int = 12, seed: int = 0
) -> Sample:
    """A 16-bit time-lapse that starts with `count` cells, of which a third divide once."""
    rng = np.random.default_rng(seed)
    radius = min(np.sqrt(0.13 * size[0] * size[1] / count / np.pi), min(size) / 8)
    colony = _scatter(rng, size, count, radius)
    dividing = colony[: (count + 1) // 3] if frames > 2 * ROUNDING_FRAMES else []
    for rank, cell in enumerate(dividing, 1):
        cell.divides_at = round(frames * (0.15 + 0.75 * rank / (len(dividing) + 1)))

    grain = texture(rng, (256, 256), 2.5) + texture(rng, (256, 256), 7)
    background = 260 + 22 * texture(rng, size, 90) + 8 * texture(rng, size, 5)
    video, labels = np.empty((frames, *size), np.uint16), np.zeros((frames, *size), np.uint32)
    lineage: dict[int, int] = {}
    for t in range(frames):
        for mother in [cell for cell in colony if cell.divides_at == t]:
            daughters = _divide(rng, mother, count + len(lineage) + 1)
            lineage |= {daughter.id: mother.id for daughter in daughters}
            colony = [cell for cell in colony if cell is not mother] + daughters
        light = background + cv2.GaussianBlur(_draw(colony, t, grain, labels[t]), (0, 0), 0.8)
        video[t] = (light + np.sqrt(light) * rng.standard_normal(size, np.float32)).clip(0, 4095)
        _crawl(rng, colony, size, radius)
    return Sample(video, labels, lineage, "cells")


def _scatter(rng: np.random.Generator, size: tuple[int, int], count: int, r: float) -> list[Cell]:
    low, high = 1.6 * r, np.array(size) - 1.6 * r
    centres = rng.uniform(low, high, (count, 2))
    for _ in range(30):
        centres = np.clip(centres + pushes(centres, np.full(count, 1.6 * r)), low, high)
    return [
        Cell(
            id=index,
            centre=centre,
            velocity=rng.normal(0, 0.04 * r, 2),
            heading=rng.uniform(0, np.pi),
            radius=r * rng.uniform(0.85, 1.1),
            brightness=rng.uniform(900, 1500),
            phases=rng.uniform(0, 2 * np.pi, 3),
        )
        for index, centre in enumerate(centres, 1)
    ]


def _divide(rng: np.random.Generator, mother: Cell, first_id: int) -> list[Cell]:
    axis = mother.radius * np.array([np.sin(mother.heading), np.cos(mother.heading)])
    return [
        replace(
            mother,
            id=first_id + index,
            centre=mother.centre + 0.62 * side * axis,
            velocity=0.12 * side * axis,
            heading=mother.heading + np.pi / 2,
            radius=0.68 * mother.radius,
            phases=rng.uniform(0, 2 * np.pi, 3),
            divides_at=np.inf,
        )
        for index, side in enumerate((-1, 1))
    ]


def _crawl(rng: np.random.Generator, colony: list[Cell], size: tuple[int, int], r: float) -> None:
    radii = np.array([cell.radius for cell in colony])
    crowding = pushes(np.array([cell.centre for cell in colony]), 1.15 * radii)
    for cell, push in zip(colony, crowding, strict=True):
        cell.velocity = 0.9 * cell.velocity + rng.normal(0, 0.022 * r, 2)
        moved = cell.centre + cell.velocity + 0.3 * push
        cell.centre = np.clip(moved, 1.3 * cell.radius, np.array(size) - 1.3 * cell.radius)
        cell.velocity[cell.centre != moved] *= -1
        cell.heading += rng.normal(0, 0.03)
        cell.phases = cell.phases + rng.normal(0.04, 0.05, 3)
        cell.radius += 0.02 * max(0.9 * r - cell.radius, 0)


def _draw(colony: list[Cell], t: int, grain: Floats, labels: Labels) -> Floats:
    """The cells' light. Where two overlap, a pixel goes to the one that it lies deeper in."""
    light, nearest = np.zeros(labels.shape, np.float32), np.ones(labels.shape, np.float32)
    for cell in colony:
        # A cell rounds up and brightens before it divides.
        spread = min((cell.divides_at - t - 1) / ROUNDING_FRAMES, 1)
        window, along, across = body_axes(
            cell.centre, cell.heading, 1.6 * cell.radius, labels.shape
        )
        angle = np.arctan2(across, along)
        lobes = 0.17 * np.cos(2 * angle) + sum(
            0.18 / k * np.cos(k * angle + phase) for k, phase in enumerate(cell.phases, 3)
        )
        depth = np.hypot(along, across) / (cell.radius * (0.92 + spread * (0.08 + lobes)))
        nucleus = 1 / (1 + np.exp(18 * (np.hypot(along / 1.2, across) / cell.radius - 0.38)))
        specks = look_up(grain, along + 37 * cell.id % 256, across + 91 * cell.id % 256)
        shade = (0.85 - 0.35 * depth**4 + 0.55 * nucleus) * (1 + 0.1 * specks)
        mine = depth < nearest[window]
        nearest[window][mine] = depth[mine]
        labels[window][mine] = cell.id
        light[window][mine] = shade[mine] * cell.brightness * (1.3 - 0.3 * spread)
    return light
