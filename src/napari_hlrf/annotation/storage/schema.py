"""What a project holds besides pixels. These names are the format: see docs/project-format.md."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, with_config

Ids = frozenset[Annotated[int, Field(gt=0, lt=2**32)]]
NO_IDS: Ids = frozenset()
FORWARD, BACKWARD = 1, -1


@dataclass(frozen=True)
class Word:
    """What the user has said about one frame. No run changes it."""

    drawn: Ids = NO_IDS
    erased: Ids = NO_IDS
    accepted: Ids = NO_IDS
    held: Ids = NO_IDS
    """Objects that the method began here, and whose ids the user has since built on."""
    new: Ids = NO_IDS
    """Ids that the user brought in here."""
    back: Ids = NO_IDS
    """Ids whose edit also acts backward."""
    starts: Ids = NO_IDS
    """Daughters, which do not exist before this frame."""
    all_drawn: bool = False
    all_accepted: bool = False
    order: int = 0
    """1 for the frame that was edited first, and so on; 0 if this one was never edited."""
    checksum: int = 0
    """Of the frame as the user left it."""

    @property
    def standing(self) -> Ids:
        return self.drawn | self.accepted | self.held

    @property
    def closed(self) -> bool:
        """Whether runs leave the whole frame alone."""
        return self.all_drawn or self.all_accepted


@dataclass(frozen=True)
class Claim:
    """Objects that are out of date on the frames from `start` up to, but not including, `stop`."""

    start: int
    stop: int
    ids: Ids | None = None
    """None is every object, and newcomers too."""
    gentle: bool = False
    """Whether it leaves alone what was computed in the other direction."""
    exact: bool = False
    """Whether other objects stay even where these run into them."""

    def wants(self, label: int, direction: int, made_in: int) -> bool:
        """Whether a step in `direction` redoes an object that a step in `made_in` has left."""
        is_named = self.ids is None or label in self.ids
        return is_named and not (self.gentle and made_in == -direction)


@dataclass(frozen=True)
class Sweep:
    """Claims that join up, and are worked off together from one end."""

    rank: int
    """Where sweeps meet, the lower rank goes first."""
    direction: Literal[1, -1]
    claims: Annotated[tuple[Claim, ...], Field(min_length=1)]
    next_id: Annotated[int, Field(gt=0)] = 1
    stride: Annotated[int, Field(gt=0)] = 1

    @cached_property
    def frames(self) -> range:
        return range(min(c.start for c in self.claims), max(c.stop for c in self.claims))

    @property
    def target(self) -> int:
        return self.frames[0 if self.direction == FORWARD else -1]

    @property
    def source(self) -> int:
        return self.target - self.direction

    def claims_on(self, t: int) -> list[Claim]:
        return [claim for claim in self.claims if claim.start <= t < claim.stop]


class Birth(NamedTuple):
    """Where the method brought in an id."""

    frame: int
    direction: int
    sources: Ids
    """Its mother or, going backward, its daughters. A newcomer has none."""


@dataclass
class Tables:
    """Everything in the journal. On disk, a value of null removes its key."""

    words: dict[int, Word] = field(default_factory=dict)
    sweeps: dict[int, Sweep] = field(default_factory=dict)
    frames: dict[int, float] = field(default_factory=dict)
    """The lowest confidence on each frame that has labels."""
    turns: dict[int, Ids] = field(default_factory=dict)
    """The ids that are on either this frame or the one before, but not on both."""
    births: dict[int, Birth] = field(default_factory=dict)
    mothers: dict[int, int] = field(default_factory=dict)
    """These overrule `births`; 0 is no mother."""
    names: dict[int, str] = field(default_factory=dict)
    classes: dict[int, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    counters: dict[str, Annotated[int, Field(ge=0, lt=2**32)]] = field(default_factory=dict)

    def fit(self, length: int) -> bool:
        """Whether they make sense for a video of `length` frames."""
        frames = [*self.words, *self.frames, *(birth.frame for birth in self.births.values())]
        for sweep in self.sweeps.values():
            reach = sweep.frames.start
            for claim in sorted(sweep.claims, key=lambda claim: claim.start):
                if claim.start > reach or claim.start >= claim.stop:
                    return False
                reach = max(reach, claim.stop)
            frames += [sweep.frames.start, sweep.frames.stop - 1, sweep.source]
        return all(0 <= t < length for t in frames) and all(0 <= t <= length for t in self.turns)


class Row(NamedTuple):
    """One object on one frame. An area of 0 says that it was lost here."""

    area: int
    y: float
    x: float
    confidence: float = 1.0
    reason: str = ""
    direction: int = 0
    """That of the step that made it; 0 if it was drawn or adopted."""


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class Record:
    """What is stored beside a frame's labels."""

    objects: dict[int, Row] = field(default_factory=dict)
    contacts: frozenset[tuple[int, int]] = frozenset()
    blank: bool = False
    states: dict[int, bytes] = field(default_factory=dict)
    """The method's checkpoint, by direction."""

    @cached_property
    def present(self) -> Ids:
        return frozenset(i for i, row in self.objects.items() if row.area)
