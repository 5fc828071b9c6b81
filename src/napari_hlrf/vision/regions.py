"""Ways to cut an image into regions."""

import cv2
import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.objects import find_objects
from napari_hlrf.vision.types import Array, Bytes, Floats, Mask

FAR = np.float32(1e9)


@kernel
def spread(seeds: Array, head_start: Floats, cost: Floats, ground: Array) -> tuple[Array, Floats]:
    """Give each pixel the label of the seed that reaches it most cheaply, and that price.

    A seed sets out at minus its `head_start`, and pays `cost` for each pixel that it enters. It
    stays on its own value of `ground`, and off 0. Pixels that no seed reaches get the label 0.
    """
    height, width = seeds.shape
    labels, price = np.zeros((height, width), np.int32), np.full((height, width), FAR)
    for y in range(height):
        for x in range(width):
            if seeds[y, x] and ground[y, x]:
                labels[y, x], price[y, x] = seeds[y, x], -head_start[y, x]
    for sweep in range(4):
        way = 1 - 2 * (sweep % 2)
        for y in range(0, height) if way > 0 else range(height - 1, -1, -1):
            for x in range(0, width) if way > 0 else range(width - 1, -1, -1):
                if not ground[y, x]:
                    continue
                for n in range(4):
                    v, u = (y, x - way) if n == 3 else (y - way, x + n - 1)
                    if 0 <= v < height and 0 <= u < width and ground[v, u] == ground[y, x]:
                        offer = price[v, u] + cost[y, x] * np.float32(1 if n % 2 else 1.414)
                        if offer < price[y, x]:
                            labels[y, x], price[y, x] = labels[v, u], offer
    return labels, price


@kernel
def inner_distance(labels: Array) -> Floats:
    """Each pixel's distance to the nearest with another label, to 8 % + 0.6 px. Edges are open."""
    height, width = labels.shape
    distance = np.full((height + 2, width + 2), np.float32(height + width))
    one, slant = np.float32(1), np.float32(1.414)
    for y in range(height):
        row, below = labels[y], labels[min(y + 1, height - 1)]
        here, under = distance[y + 1], distance[y + 2]
        for x in range(width):
            if row[x] != below[x]:
                here[x + 1] = under[x + 1] = one
        for x in range(width - 1):
            if row[x] != row[x + 1]:
                here[x + 1] = here[x + 2] = one
    line = np.empty(width, np.float32)
    for way in (1, -1):
        for y in range(1, height + 1) if way > 0 else range(height, 0, -1):
            here, passed = distance[y, 1:-1], distance[y - way]
            for x in range(width):
                diagonal = min(passed[x], passed[x + 2]) + slant
                line[x] = min(here[x], passed[x + 1] + one, diagonal)
            last = FAR
            for x in range(0, width) if way > 0 else range(width - 1, -1, -1):
                here[x] = last = min(line[x], last + one)
    return distance[1:-1, 1:-1].copy()


def plumpness(labels: Array) -> Array:
    """Each object's mean depth over its radius, in order of id. A disk has the most."""
    objects, inside = find_objects(labels), labels > 0
    depths = np.bincount(
        np.searchsorted(objects.ids, labels[inside]), inner_distance(labels)[inside]
    )
    return np.asarray(depths / objects.areas / objects.radii)


def parts_with(mask: Mask, marks: Mask, share: float = np.inf) -> Mask:
    """The connected parts of `mask` that hold a mark, or are `share` of the largest in size."""
    count, parts = cv2.connectedComponents(mask.astype(np.uint8))
    areas = np.bincount(parts[mask], minlength=count)
    kept = areas >= share * max(areas.max(), 1)
    kept[parts[marks & mask]] = True
    return np.asarray(kept[parts] & mask)


@kernel
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def order_by(keys: Array, count: int) -> tuple[Array, Array]:
    """The stable order of small whole `keys` under `count`, and where each key starts in it."""
    starts = np.zeros(count + 2, np.int64)
    for key in keys:
        starts[key + 2] += 1
    starts, order = np.cumsum(starts), np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        order[starts[keys[i] + 1]] = i
        starts[keys[i] + 1] += 1
    return order, starts[:-1]


@kernel
def split_at_waists(labels: Array, height: Floats, waist: float) -> Array:
    """Cut each label into bodies, numbered from 1: the hills of `height`, which is not negative.

    Two hills are one body unless the pass between them is under `waist` times the lower top.
    """
    rows, width = labels.shape
    flat, heights = labels.ravel(), height.ravel()
    pixels = np.flatnonzero(flat)
    bodies = np.zeros(len(flat), np.int32)
    if not len(pixels):
        return bodies.reshape(rows, width)
    top = heights[pixels].max() + 1e-6
    order = order_by((1023 * (1 - heights[pixels] / top)).astype(np.int32), 1024)[0]
    parents, tops, hills = np.zeros(len(pixels) + 1, np.int32), np.zeros(len(pixels) + 1), 0
    for pixel in pixels[order]:
        y, x = divmod(pixel, width)
        mine, steepest = 0, -1.0
        for v in range(max(y - 1, 0), min(y + 2, rows)):
            for other in range(v * width + max(x - 1, 0), v * width + min(x + 2, width)):
                if not bodies[other] or flat[other] != flat[pixel]:
                    continue
                hill = _root(parents, bodies[other])
                if mine and hill != mine and heights[pixel] >= waist * min(tops[hill], tops[mine]):
                    # The higher top was found first, so it has the lower number.
                    parents[max(hill, mine)] = min(hill, mine)
                    mine = hill = min(hill, mine)
                if heights[other] > steepest:
                    mine, steepest = hill, heights[other]
        if not mine:
            mine = hills = hills + 1
            parents[mine], tops[mine] = mine, heights[pixel]
        bodies[pixel] = mine
    numbers, count = np.zeros(hills + 1, np.int32), 0
    for hill in range(1, hills + 1):
        count += parents[hill] == hill
        numbers[hill] = count if parents[hill] == hill else numbers[_root(parents, hill)]
    for pixel in pixels:
        bodies[pixel] = numbers[bodies[pixel]]
    return bodies.reshape(rows, width)


@kernel
def fill_from_regions(values: Floats, known: Mask, image: Bytes) -> Floats:
    """Give each unknown pixel the mean known value of the smallest region that holds both.

    `values` is (Y, X, 2). The regions are those of single linkage on the (Y, X, C) `image`:
    neighbours join in the order of their likeness.
    """
    height, width, channels = image.shape
    size, colours = height * width, image.reshape(-1, channels)
    unlikeness = np.full(2 * size, 256, np.int32)
    for edge in range(2 * size):
        a = edge // 2
        b = a + width if edge % 2 else a + 1
        if b < size and (edge % 2 or b % width):
            unlikeness[edge] = 0
            for c in range(channels):
                step = abs(np.int32(colours[a, c]) - np.int32(colours[b, c]))
                unlikeness[edge] = max(unlikeness[edge], step)
    order, starts = order_by(unlikeness, 257)
    result = values.reshape(-1, 2).copy()
    counts = known.ravel().astype(np.float32)
    sums = result * counts.reshape(-1, 1)
    # Regions with nothing known yet keep their pixels in a ring, to hand them the first mean.
    parents, ring = np.arange(size), np.arange(size)
    for edge in order[: starts[256]]:
        a = _root(parents, edge // 2)
        b = _root(parents, edge // 2 + (width if edge % 2 else 1))
        if a == b:
            continue
        if counts[a] < counts[b]:
            a, b = b, a
        if counts[b]:
            counts[a] += counts[b]
            sums[a, 0] += sums[b, 0]
            sums[a, 1] += sums[b, 1]
        elif counts[a]:
            pixel = b
            while True:
                result[pixel, 0], result[pixel, 1] = sums[a, 0] / counts[a], sums[a, 1] / counts[a]
                pixel = ring[pixel]
                if pixel == b:
                    break
        else:
            ring[a], ring[b] = ring[b], ring[a]
        parents[b] = a
    return result.reshape(height, width, 2)
