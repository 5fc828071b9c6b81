"""The exact minimum of a two-label energy on the pixel grid.

This is the search-tree maximum flow of Boykov and Kolmogorov (2004), with the neighbours of a
node found by arithmetic. Capacities are whole numbers, so no rounding decides the result.
"""

import numpy as np

from napari_hlrf.vision.jit import kernel
from napari_hlrf.vision.types import Array, Mask

FREE, SOURCE, SINK = 0, 1, 2
# A parent is a direction, 0 to 3, whose opposite is `direction ^ 1`, or one of these.
TERMINAL, ORPHAN = 4, 5
FAR = 1 << 30


def min_cut(gain: Array, right: Array, down: Array) -> Mask:
    """The mask that maximises the gain of its pixels less the cost of its outline.

    Parameters
    ----------
    gain : (Y, X) integers
        What a pixel earns by being in the mask. It may be negative.
    right, down : (Y, X - 1) and (Y - 1, X) integers, not negative
        The cost of parting a pixel from its right and from its lower neighbour.

    Of several best masks, this is the smallest.
    """
    height, width = gain.shape
    # A spare row above and below, and edges of no capacity at the sides, replace bounds checks.
    excess = np.zeros((height + 2, width), np.int32)
    excess[1:-1] = gain
    capacity = _capacities(right, down)
    side = _flow(excess.ravel(), capacity.reshape(-1, 4), width)
    return side.reshape(height + 2, width)[1:-1] == SOURCE


@kernel
def _capacities(right: Array, down: Array) -> Array:
    height, width = right.shape[0], down.shape[1]
    capacity = np.zeros((height + 2, width, 4), np.int32)
    for y in range(height):
        for x in range(width - 1):
            capacity[y + 1, x, 0] = capacity[y + 1, x + 1, 1] = right[y, x]
    for y in range(height - 1):
        for x in range(width):
            capacity[y + 1, x, 2] = capacity[y + 2, x, 3] = down[y, x]
    return capacity


@kernel
def _flow(excess: Array, capacity: Array, width: int) -> Array:
    """Push all flow, and tell for each node which search tree it ends in."""
    size = len(excess)
    steps = (1, -1, width, -width)
    side = np.empty(size, np.uint8)
    for node in range(size):
        side[node] = SOURCE * (excess[node] > 0) + SINK * (excess[node] < 0)
    parent = np.full(size, TERMINAL, np.uint8)
    stamp, depth = np.zeros(size, np.int32), np.ones(size, np.int32)
    orphans, ring = np.empty(size, np.int32), np.empty(size, np.int32)
    queued = np.zeros(size, np.bool_)
    head = waiting = clock = 0
    for node in range(width, size - width):
        own = side[node]
        mixed = (side[node + 1] != own) | (side[node - 1] != own)
        if own != FREE and mixed | (side[node + width] != own) | (side[node - width] != own):
            ring[waiting], queued[node] = node, True
            waiting += 1

    while waiting:
        node, bridge = ring[head], -1
        own = side[node]
        for way in range(4 if own != FREE else 0):
            other = node + steps[way]
            if not (capacity[node, way] if own == SOURCE else capacity[other, way ^ 1]):
                continue
            if side[other] == FREE:
                side[other], parent[other] = own, way ^ 1
                stamp[other], depth[other] = stamp[node], depth[node] + 1
                if not queued[other]:
                    ring[(head + waiting) % size], queued[other] = other, True
                    waiting += 1
            elif side[other] != own:
                bridge = way
                break
        if bridge < 0:
            queued[node], head, waiting = False, (head + 1) % size, waiting - 1
            continue

        if own == SINK:
            node, bridge = node + steps[bridge], bridge ^ 1
        count = _augment(node, bridge, excess, capacity, parent, steps, orphans)
        clock += 1
        while count:
            count -= 1
            node = orphans[count]
            if _adopt(node, side, capacity, parent, steps, stamp, depth, clock):
                continue
            own, side[node] = side[node], FREE
            for way in range(4):
                other = node + steps[way]
                if side[other] != own:
                    continue
                reaches = capacity[other, way ^ 1] if own == SOURCE else capacity[node, way]
                if reaches and not queued[other]:
                    ring[(head + waiting) % size], queued[other] = other, True
                    waiting += 1
                if parent[other] == way ^ 1:
                    parent[other], orphans[count] = ORPHAN, other
                    count += 1
    return side


@kernel
def _augment(
    start: int,
    bridge: int,
    excess: Array,
    capacity: Array,
    parent: Array,
    steps: tuple[int, ...],
    orphans: Array,
) -> int:
    """Fill the path through the edge that joins the two trees. Returns the count of orphans."""
    end = start + steps[bridge]
    flow, count = capacity[start, bridge], 0
    for node, sign in ((start, 1), (end, -1)):
        while parent[node] != TERMINAL:
            way = parent[node]
            above = node + steps[way]
            flow = min(flow, capacity[above, way ^ 1] if sign > 0 else capacity[node, way])
            node = above
        flow = min(flow, sign * excess[node])
    capacity[start, bridge] -= flow
    capacity[end, bridge ^ 1] += flow
    for node, sign in ((start, 1), (end, -1)):
        while parent[node] != TERMINAL:
            way = parent[node]
            above = node + steps[way]
            capacity[above, way ^ 1] -= sign * flow
            capacity[node, way] += sign * flow
            if not (capacity[above, way ^ 1] if sign > 0 else capacity[node, way]):
                parent[node], orphans[count] = ORPHAN, node
                count += 1
            node = above
        excess[node] -= sign * flow
        if not excess[node]:
            parent[node], orphans[count] = ORPHAN, node
            count += 1
    return count


@kernel
def _adopt(
    node: int,
    side: Array,
    capacity: Array,
    parent: Array,
    steps: tuple[int, ...],
    stamp: Array,
    depth: Array,
    clock: int,
) -> bool:
    """Give an orphan the neighbour nearest its terminal as a parent, if one still leads there."""
    own, best = side[node], FAR
    for way in range(4):
        other = node + steps[way]
        reaches = capacity[other, way ^ 1] if own == SOURCE else capacity[node, way]
        if side[other] != own or not reaches:
            continue
        above, length = other, 0
        while stamp[above] != clock and parent[above] < TERMINAL:
            above, length = above + steps[parent[above]], length + 1
        if parent[above] == ORPHAN:
            continue
        if stamp[above] != clock:
            stamp[above], depth[above] = clock, 1
        length += depth[above]
        if length < best:
            best, chosen = length, way
        while stamp[other] != clock:
            stamp[other], depth[other] = clock, length
            other, length = other + steps[parent[other]], length - 1
    if best < FAR:
        parent[node], stamp[node], depth[node] = chosen, clock, best + 1
    return best < FAR
