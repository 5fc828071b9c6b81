"""Which axis is which."""

from collections.abc import Sequence
from itertools import permutations

from napari_hlrf.errors import InputError
from napari_hlrf.io.choices import AmbiguityError, Question

_LETTERS = {
    "T": ("t", "time", "frame", "frames"),
    "Z": ("z", "depth", "plane", "slice"),
    "C": ("c", "ch", "channel", "channels"),
    "P": ("p", "m", "r", "position", "scene", "tile"),
    "Y": ("y", "row", "height"),
    "X": ("x", "col", "column", "width"),
    "S": ("s", "rgb", "rgba", "samples", "color", "colour"),
}
_LETTER_OF = {name: letter for letter, names in _LETTERS.items() for name in names}


def letters_for(names: Sequence[object]) -> str:
    """Our letters for a library's axis names; Q for those that mean nothing to us."""
    return "".join(_LETTER_OF.get(str(name).lower(), "Q") for name in names)


def plain_axes(shape: tuple[int, ...]) -> str:
    """The axes of an array that names none."""
    if len(shape) >= 4 and shape[-1] in (1, 3) and shape[-3] > 1:
        return "Q" * (len(shape) - 3) + "YXS"
    return "Q" * (len(shape) - 2) + "YX"


def settle_axes(shape: tuple[int, ...], found: str, given: str | None) -> str:
    """The user's letters, or else the file's, with one unnamed axis taken for time."""
    if 0 in shape:
        raise InputError(f"An image of shape {shape} has no pixels.")
    if given is not None:
        return _checked(shape, given.upper())
    unnamed = [i for i, letter in enumerate(found) if letter == "Q" and shape[i] > 1]
    named = {letter for letter, size in zip(found, shape, strict=True) if size > 1} - {"Q"}
    if len(unnamed) > 1 or (unnamed and "T" in named):
        raise AmbiguityError(_question(shape, found, unnamed, named))
    if unnamed or ("T" not in found and found[0] == "Q"):
        return _with(found.replace("T", "Q"), unnamed or [0], "T")
    return found


def _with(axes: str, places: Sequence[int], letters: Sequence[str]) -> str:
    changes = dict(zip(places, letters, strict=True))
    return "".join(changes.get(i, letter) for i, letter in enumerate(axes))


def _checked(shape: tuple[int, ...], given: str) -> str:
    long = [i for i, size in enumerate(shape) if size > 1]
    if len(given) == len(long):
        given = _with("Q" * len(shape), long, given)
    if len(given) != len(shape):
        raise InputError(f"axes={given!r} names {len(given)} axes, but the shape is {shape}.")
    used = [letter for letter, n in zip(given, shape, strict=True) if letter != "Q" or n > 1]
    if not {"Y", "X"} <= set(used) <= set(_LETTERS) or len(set(used)) < len(used):
        raise InputError(
            f"axes={given!r} must have Y and X, and may have T, Z, C, P and S, each once."
        )
    return given


def _question(shape: tuple[int, ...], found: str, unnamed: list[int], named: set[str]) -> Question:
    free = [letter for letter in "TCZP" if letter not in named]
    orders = [_with(found, unnamed, order) for order in permutations(free, len(unnamed))]
    if len(shape) == 4 and found == "QQYX" and shape[-1] <= 16:
        orders.insert(0, "TYXC")
    answers = {axes: axes for axes in orders if "T" in axes}
    example = next(iter(answers), "TCYX")
    return Question(
        "axes", f"Which axis of the shape {shape} is which? For example, {example}.", answers
    )
