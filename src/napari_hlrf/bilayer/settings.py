"""How a foreground model is trained. These feed the API, the widget and the commands."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from napari_hlrf.settings import CheckedModel

PAPER_SIZES = {"B": (195,), "HB": (50, 19), "HA": (50, 47)}
MOST_STUMPS = 20_000


class ForegroundSettings(CheckedModel):
    """How a foreground model is trained."""

    preset: Literal["lab", "paper"] = Field(
        "lab",
        description="lab: the paper's chain with appearance, a temporal term and edge damping. "
        "paper: motons alone, at the published sizes.",
    )
    classifier: Literal[
        "HA", "HB", "B", "A", "H", "AH", "AB", "BA", "BH", "HAB", "HBA", "BAH", "BHA", "ABH", "AHB"
    ] = Field(
        "HA",
        description="A path of the tree cube: hierarchy, average and boost, from the stump up. "
        "HA is the random forest, HB boosted trees, and B Gentle Boost.",
    )
    sizes: tuple[int, ...] = Field(
        (),
        description="The members of each move of the path: 50, 47 for HA is 47 trees of 50 nodes. "
        "Empty gives the preset's.",
    )
    megapixels: float = Field(
        0,
        ge=0,
        le=4,
        description="Larger frames are shrunk to this size. 0 chooses it by the objects' size.",
    )

    @field_validator("sizes", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """As a command line or a form gives them."""
        return value.replace(",", " ").split() if isinstance(value, str) else value or ()

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        stumps = 1
        for size in self.sizes:
            stumps *= max(size, 0)
        if self.sizes and (
            len(self.sizes) != len(self.classifier) or not 0 < stumps <= MOST_STUMPS
        ):
            raise ValueError(
                f"sizes needs one positive number for each letter of {self.classifier}, "
                f"with a product of at most {MOST_STUMPS}"
            )
        return self

    @property
    def members(self) -> dict[str, int]:
        """The size of each move."""
        path = self.classifier
        if self.sizes:
            return dict(zip(path, self.sizes, strict=True))
        if path in PAPER_SIZES and (self.preset == "paper" or path != "HA"):
            return dict(zip(path, PAPER_SIZES[path], strict=True))
        # One move alone is large. Beside others, a move that is inside a tree's node is small.
        usual = (
            {"H": 50, "A": 47, "B": 195},
            {"H": 50, "A": 16, "B": 16},
            {"H": 25, "A": 4, "B": 6},
        )
        sizes = {move: usual[len(path) - 1][move] for move in path}
        return sizes | dict.fromkeys(path[: max(path.find("H"), 0)], 4)
