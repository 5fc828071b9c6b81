"""The one settings model. It feeds the widgets, the command line and the project folder."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from napari_hlrf.errors import InputError

Preset = Literal["general", "cells", "paper"]

DEFAULT_ENCODER = "facebook/dinov2-small"

PRESETS: dict[str, dict[str, Any]] = {
    "general": {},
    "cells": {"divisions": True, "newcomers": "auto", "features": "texture", "motion": 0},
    "paper": {},
}


class CheckedModel(BaseModel):
    """Settings that cannot change once made, and that refuse names they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build from a user's values; a bad one raises an `InputError` that names it."""
        for name in values.keys() & cls.model_fields.keys():
            words = get_args(cls.model_fields[name].annotation)
            typed = values[name].strip().lower() if isinstance(values[name], str) else None
            values[name] = typed if typed and typed in words else values[name]
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            if not problem["loc"]:  # Several settings do not fit together.
                raise InputError(f"{problem['ctx']['error']}.") from None
            name = str(problem["loc"][0])
            if problem["type"] == "missing":
                raise InputError(f"The {name} is missing.") from None
            if problem["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise InputError(f"There is no setting {name!r}. The settings: {known}.") from None
            raise InputError(f"{name} cannot be {problem['input']!r}. {problem['msg']}.") from None


class Settings(CheckedModel):
    """How labels are propagated. A setting that is left out takes the preset's value."""

    preset: Preset = Field(
        "general",
        description="general: any objects. cells: cells that divide, enter and leave. "
        "paper: the published method, unchanged.",
    )
    divisions: bool = Field(False, description="Give the daughters of a dividing object new ids.")
    newcomers: Literal["auto", "always", "never"] = Field(
        "never",
        description="Give new ids to objects that look like the painted ones. "
        "auto: only if all such objects were painted.",
    )
    features: Literal["filters", "texture", "deep"] = Field(
        "filters",
        description="What the forests see. filters: colours where the video has them, else "
        "texture. texture: blurs, edges and ridges of every channel. "
        "deep: also a pretrained encoder's, which needs the `deep` extra.",
    )
    encoder: str = Field(
        DEFAULT_ENCODER,
        description="For deep features: a model's name on Hugging Face, or a folder that holds it.",
    )
    motion: float = Field(
        1.0,
        ge=0,
        le=4,
        description="How far moving against the background counts as a sign of an object.",
    )
    shrink: int = Field(
        0,
        ge=0,
        le=32,
        description="Work on frames that are this many times smaller. 1 keeps the finest parts, "
        "and is slowest. 0 chooses by the size of the frame and of the objects.",
    )
    classifier: Literal["none", "knn", "global", "local", "hierarchy"] = Field(
        "hierarchy", description="For the paper preset: which classifier of its comparison to use."
    )
    alpha: float = Field(
        0.6, gt=0, lt=1, description="Weight of the evidence. Lower gives smoother outlines."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        return PRESETS.get(str(values.get("preset")), {}) | values
