"""The settings file: what the widget saves, for `hlrf batch` to do the same to other videos."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from napari_hlrf.errors import InputError
from napari_hlrf.io.choices import Choices
from napari_hlrf.io.failures import reading
from napari_hlrf.io.staging import staged
from napari_hlrf.io.zones import Zone, check_names, read_shapes
from napari_hlrf.settings import CheckedModel, Settings

VERSION = 1


class Unpainted(CheckedModel):
    """How to find the objects of a video that has no starting labels: as its foreground."""

    model: Path | None = Field(None, description="A foreground model from `hlrf train`.")
    count: int | None = Field(None, ge=1, description="How many animals there are in each zone.")
    settings: dict[str, Any] = Field({}, description="Those of `hlrf foreground`.")


@dataclass(frozen=True)
class SettingsFile:
    """As JSON, the settings are at the top, beside the sections reading, zones and foreground."""

    settings: Settings = field(default_factory=Settings.of)
    reading: Choices = field(default_factory=Choices.of)
    zones: tuple[Zone, ...] = ()
    foreground: Unpainted | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SettingsFile":
        path = Path(path)
        with reading(path):
            said = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
            if not isinstance(said, dict):
                raise InputError(f"{path} is not a settings file.")
            if float(said.pop("version", VERSION)) > VERSION:
                raise InputError(f"{path} is from a newer napari-hlrf. Please update.")
            try:
                return cls._of(said, path.absolute().parent)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None

    @classmethod
    def _of(cls, said: dict[str, Any], home: Path) -> "SettingsFile":
        choices = Choices.of(**said.pop("reading", None) or {})
        zones = check_names([Zone.of(**zone) for zone in said.pop("zones", None) or ()])
        if (foreground := said.pop("foreground", None)) is not None:
            if foreground.get("model"):
                foreground["model"] = home / foreground["model"]
            foreground = Unpainted.of(**foreground)
        return cls(Settings.of(**said), choices, zones, foreground)

    def changed(
        self,
        settings: dict[str, Any],
        choices: dict[str, Any],
        foreground: dict[str, Any] | None = None,
    ) -> "SettingsFile":
        """With these values over its own."""
        before = self.foreground.model_dump() if self.foreground else {}
        return SettingsFile(
            Settings.of(**own_values(self.settings) | settings),
            Choices.of(**self.reading.given() | choices),
            self.zones,
            self.foreground if foreground is None else Unpainted.of(**before | foreground),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces the file, if there is one."""
        said = {"version": VERSION, **own_values(self.settings), "reading": self.reading.given()}
        said["zones"] = [zone.model_dump(mode="json") for zone in self.zones]
        if self.foreground:
            said["foreground"] = self.foreground.model_dump(mode="json", exclude_defaults=True)
            if model := self.foreground.model:
                # Relative where it can be, so that the two files can move to a cluster together.
                model, home = model.absolute(), Path(path).absolute().parent
                near = model.relative_to(home) if model.is_relative_to(home) else model
                said["foreground"]["model"] = near.as_posix()
        lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in said.items())
        with staged(Path(path)) as stage:
            stage.write_text(f"{{\n{lines}\n}}\n", "ascii")


def read_zones(path: str | os.PathLike[str]) -> tuple[Zone, ...]:
    """Zones from a settings file, or from a Shapes layer that napari saved as CSV."""
    path = Path(path)
    zones = SettingsFile.load(path).zones if path.suffix.lower() == ".json" else read_shapes(path)
    if not zones:
        raise InputError(f"{path} has no zones.")
    return zones


def own_values(settings: Settings) -> dict[str, Any]:
    """The preset, and the settings that differ from it."""
    usual = Settings.of(preset=settings.preset).model_dump(mode="json")
    values = settings.model_dump(mode="json")
    return {key: value for key, value in values.items() if key == "preset" or value != usual[key]}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    said: dict[str, Any] = {}
    for key, value in pairs:
        if key in said and said[key] != value:
            raise ValueError(f"it gives {key!r} twice")
        said[key] = value
    return said
