"""What a reader finds in a file of labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from napari_hlrf.vision.types import Array

Load = Callable[[], Array]


@dataclass
class Found:
    """Masks that are not yet tied to frames. A reader fills one of the first three."""

    stack: list[Load] = field(default_factory=list)
    """In order, and with nothing else to say where they belong."""
    named: dict[str, Load] = field(default_factory=dict)
    """By the name of the image that each was drawn on or saved as."""
    numbered: dict[int, Load] = field(default_factory=dict)
    """By frame of the video's file."""
    names: dict[int, str] = field(default_factory=dict)
    categories: dict[int, str] = field(default_factory=dict)
    lineage: dict[int, int] = field(default_factory=dict)
    keyframes: list[int] = field(default_factory=list)
    """The frames that were painted, if these labels came from a run."""
    corner: tuple[int, ...] = ()
    uncropped: tuple[int, ...] = ()
    """If these labels came from a run: where its crop began, in frames of which shape."""
    exact_ids: bool = False
    """The numbers are known to be ids, and not the white of a black and white mask."""

    def take_record(self, record: dict[str, Any]) -> None:
        """Apply what one of our exports says about itself."""
        first = int(record["first_frame"])
        if self.stack:
            frames = record.get("frames") or range(len(self.stack))
            self.numbered = {first + t: load for t, load in zip(frames, self.stack, strict=False)}
        else:
            self.numbered = {first + t: load for t, load in self.numbered.items()}
        self.stack, self.exact_ids = [], True
        self.corner, self.uncropped = tuple(record["corner"]), tuple(record["uncropped"])
        self.keyframes = [first + int(t) for t in record["keyframes"]]
        self.names = {int(i): str(name) for i, name in record["names"].items()}
        self.categories = {int(i): str(name) for i, name in record["classes"].items()}
        self.lineage = {int(i): int(mother) for i, mother in record["mothers"].items()}
