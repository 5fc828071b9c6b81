"""How the user wants a file read, and the questions that only they can answer."""

import re
from numbers import Integral
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from napari_hlrf.errors import InputError
from napari_hlrf.settings import CheckedModel

Count = Annotated[int, Field(ge=0)]
Size = Annotated[float, Field(gt=0)]


class Choices(CheckedModel):
    """What is left out comes from the file."""

    axes: str | None = Field(
        None,
        description="A letter for each axis, such as TCYX: Time, Z, Channel, Position, Y, X, "
        "and S for red, green and blue.",
    )
    position: Count | None = Field(None, description="Which position or series, from 0.")
    z: Count | Literal["max", "mean", "min", "time"] | None = Field(
        None,
        description="A plane, from 0; a projection (max, mean or min); "
        "or time, to go along Z in place of time.",
    )
    timepoint: Count | None = Field(None, description="Which time point, when going along Z.")
    channels: tuple[Count | str, ...] | None = Field(
        None, min_length=1, description="The channels to use, by name or by number from 0."
    )
    frames: tuple[Count, Count | None] | None = Field(
        None, description="The first frame and the one after the last, from 0, such as 10:50."
    )
    crop: tuple[Count, Count, Count, Count] | None = Field(
        None, description="y0, x0, y1, x1 in pixels, the ends left out."
    )
    pixel_size: Size | tuple[Size, Size] | None = Field(
        None, description="The side of a pixel, or its height x width."
    )
    unit: str | None = Field(None, description="The unit of the pixel size; µm if left out.")
    interval: Size | None = Field(None, description="Seconds from one frame to the next.")
    channel_names: tuple[str, ...] | None = Field(
        None, description="A name for each channel of the file."
    )

    @field_validator("channels", "channel_names", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [part.strip() for part in re.split("[,;]", value)]
        return (value,) if isinstance(value, Integral) else value

    @field_validator("frames", "crop", "pixel_size", mode="before")
    @classmethod
    def _from_text(cls, value: Any, info: ValidationInfo) -> Any:
        """As typed in a shell or a table: 10:50, 10: or :50; 0,0,64,64; 0.3x0.4."""
        if not isinstance(value, str):
            return value
        # Not a comma for the pixel size, where it may be a decimal one.
        marks = "[x×]" if info.field_name == "pixel_size" else "[,;:]"
        first, *rest = (part.strip() or None for part in re.split(marks, value))
        return (first or 0, *rest) if rest else value

    def given(self) -> dict[str, Any]:
        """The choices that were made, ready for JSON."""
        return self.model_dump(mode="json", exclude_none=True)


class Question(NamedTuple):
    """Something that the file leaves open."""

    choice: str
    """The field of `Choices` that answers it."""
    text: str
    answers: dict[str, Any]
    """{words for the user: the value to give}"""


class AmbiguityError(InputError):
    """A video cannot be used until `question` is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.question = question

    def __str__(self) -> str:
        return f"{self.question.text} Answer with `{self.question.choice}`."


class ReadingWarning(UserWarning):
    """A file opens, but is not all that it seems."""
