"""What one step from a frame to its neighbour is given, and what it gives back.

An `Outcome` depends on nothing but the video, the settings and the `Task`. So every stored frame
is a checkpoint: a run that goes on from it ends as an unbroken run would.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from napari_hlrf.vision.types import Floats, Labels, Mask


@dataclass(frozen=True)
class Lesson:
    """A frame that the user has edited, for the forests to learn from."""

    frame: int
    revision: int
    """Differs whenever what `load` gives does."""
    ids: frozenset[int] | None
    """The objects that are the user's word, or None for the whole frame."""
    load: Callable[[], tuple[Labels, Mask]] = field(compare=False)
    """The frame as the user left it, other objects included, and the pixels they erased."""


@dataclass(frozen=True)
class Task:
    """Carry the labels of frame `source` to the neighbouring frame `target`."""

    source: int
    target: int
    previous: Labels
    """Every object on `source`."""
    state: bytes
    """The `Outcome.state` that is stored with `source`, or empty. Later edits do not spoil it."""
    lessons: Sequence[Lesson]
    """Every edited frame, in the order in which each was first edited."""
    new_ids: range
    """Unused ids for daughters and newcomers, taken from the front."""
    standing: Labels | None = None
    """Objects on `target` that are not to be redone. They come back unchanged, unless recruited."""
    ids: frozenset[int] | None = None
    """The objects to carry. None is all of them but the standing ones, and looks for newcomers."""
    recruitable: frozenset[int] = frozenset()
    """Standing objects that may be redone after all, where a carried object runs into them."""
    barred: frozenset[int] = frozenset()
    """Ids that must not appear on `target`, such as those that the user erased."""
    undividable: frozenset[int] = frozenset()
    """Ids that must not divide or join here, because the user has painted them further on."""
    lineage: Mapping[int, int] = field(default_factory=dict)
    """{daughter: mother}, so that daughters run backward into the mother they already have."""


class Verdict(NamedTuple):
    """How far to trust one object on one frame."""

    confidence: float
    """0 to 1."""
    reason: str
    """Its weakest point, in words for the user."""


@dataclass(frozen=True)
class Outcome:
    """Frame `target`, and what the step learnt about it."""

    labels: Labels
    state: bytes
    """A few kilobytes to store with the labels, for the next step."""
    verdicts: Mapping[int, Verdict]
    """For each object that was carried or born here, and each that was lost here."""
    parents: Mapping[int, int] = field(default_factory=dict)
    """{daughter: mother} for the divisions between the two frames, in either direction."""
    born: frozenset[int] = frozenset()
    """Ids that the step brought in: daughters, newcomers and, going backward, mothers."""
    recruited: frozenset[int] = frozenset()
    """Standing objects that were redone. Their later frames are now stale."""
    contacts: frozenset[tuple[int, int]] = frozenset()
    """The pairs of objects that touch, lower id first."""
    blank: bool = False
    """The frame shows nothing, so the objects were left where they were."""


class Cues(NamedTuple):
    """What a step saw, at the size of `target`, for display."""

    flow: Floats
    """(Y, X, 2): the (dy, dx) from each pixel to where it was on `source`."""
    reliable: Mask
    """Where the flow passes the consistency check."""
    scores: Floats
    """The forests' belief, 0 to 1, that a pixel belongs to an object."""
