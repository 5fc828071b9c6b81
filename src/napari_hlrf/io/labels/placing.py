"""Which frame each mask belongs to. Frames here count from the start of the video's file."""

import re
from typing import NoReturn

from napari_hlrf.errors import InputError
from napari_hlrf.io.choices import AmbiguityError, Question
from napari_hlrf.io.labels.found import Found, Load
from napari_hlrf.io.names import counter, natural
from napari_hlrf.io.video import Video

_FRAME_NUMBER = re.compile("(?:(?:.*[^a-z])?(?:frame|t)|man_seg|man_track)?[ _-]?([0-9]+)")
_MAYBE_FRAME_NUMBER = re.compile("(?:mask|label|seg)s?[ _-]?([0-9]+)")
_DECORATION = re.compile("^(?:mask|label|seg)s?[ _.-]|[ _.-](?:cp_)?(?:mask|label|seg)s?$")


def place(found: Found, video: Video | None, frame: int | None) -> dict[int, Load]:
    """{frame: mask}. `frame`, if given, is that of the first mask."""
    if found.stack:
        placed = _stack(found.stack, video, frame)
    else:
        placed = found.numbered or _named(found.named, video, frame)
    shift = 0 if frame is None or not placed else frame - min(placed)
    return {t + shift: placed[t] for t in sorted(placed)}


def file_length(video: Video) -> int:
    """The number of frames in the video's file, chosen or not."""
    return video.selection.sizes[video.selection.along]


def frames_by_name(video: Video | None) -> dict[str, int]:
    """The images that a video is made of, in lower case."""
    if video is None or video.selection.along != "T":
        return {}
    names = video.selection.source.frame_names or ([video.path.stem] if video.path else [])
    return {name.lower(): t for t, name in enumerate(names)}


def _stack(stack: list[Load], video: Video | None, frame: int | None) -> dict[int, Load]:
    if video is None or frame is not None or len(stack) == file_length(video):
        return dict(enumerate(stack))
    if len(stack) != len(video):
        raise InputError(
            f"The labels have {len(stack)} frames, but the video has {file_length(video)}. "
            "If they are for a part of it, say with `frame` where they begin."
        )
    return dict(enumerate(stack, video.origin[0]))


def _named(named: dict[str, Load], video: Video | None, frame: int | None) -> dict[int, Load]:
    names = sorted(named, key=natural)
    images = frames_by_name(video)
    in_folder = video is not None and bool(video.selection.source.frame_names)
    bare = [
        name.lower() if name.lower() in images else _DECORATION.sub("", name.lower())
        for name in names
    ]
    if in_folder and len(set(bare) & set(images)) == len(names):
        return {images[image]: named[name] for image, name in zip(bare, names, strict=True)}
    if len(names) == 1:
        number = None if bare[0] in images or frame is not None else _lone_number(names[0])
        if number is None:
            return {video.origin[0] if video else 0: named[names[0]]}
        numbers: list[int] | None = [number]
    else:
        numbers = counter(names)
    if numbers is None:
        raise InputError(f"The masks are not named by frame number: {', '.join(names[:3])} ...")
    if frame is None and video is not None:
        numbers = _from_zero(numbers, names[0], video, counter(images) if in_folder else None)
    return {number: named[name] for number, name in zip(numbers, names, strict=True)}


def _lone_number(name: str) -> int | None:
    if match := _FRAME_NUMBER.fullmatch(name.lower()):
        return int(match[1])
    if (match := _MAYBE_FRAME_NUMBER.fullmatch(name.lower())) and int(match[1]):
        _ask(name, 0, int(match[1]))
    return None


def _from_zero(numbers: list[int], name: str, video: Video, theirs: list[int] | None) -> list[int]:
    """A mask's number may count frames from 0, or as the video's own images are numbered."""
    length = file_length(video)
    if theirs is None:
        theirs = list(range(1, length + 1)) if max(numbers) == length else list(range(length))
    frame_of = {number: t for t, number in enumerate(theirs)}
    if any(number not in frame_of for number in numbers):
        return numbers
    as_theirs = [frame_of[number] for number in numbers]
    if as_theirs != numbers and max(numbers) < length:
        _ask(name, as_theirs[0], numbers[0])
    return as_theirs


def _ask(name: str, one: int, other: int) -> NoReturn:
    text = f"Is the mask {name} for frame {one} or frame {other}, counting from 0?"
    raise AmbiguityError(Question("frame", text, {f"Frame {t}": t for t in (one, other)}))
