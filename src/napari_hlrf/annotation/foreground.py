"""The foreground of a fixed camera's video, from anything that `open_video` takes."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_hlrf.annotation.review import Status
from napari_hlrf.bilayer import ForegroundModel, ForegroundSettings, Segmenter
from napari_hlrf.bilayer.examples import FRAMES
from napari_hlrf.bilayer.footage import spread
from napari_hlrf.bilayer.scene import UNCERTAIN
from napari_hlrf.bilayer.substitution import Backdrop, check_backdrop, substitute
from napari_hlrf.bilayer.training import frames_per_video, train
from napari_hlrf.errors import InputError
from napari_hlrf.io import Video, as_ids, as_video, read_labels
from napari_hlrf.vision.types import Array, Bytes, Labels

if TYPE_CHECKING:
    import dask.array as da

ModelSource = ForegroundModel | str | PathLike[str]


def foreground(
    video: Any,
    labels: Any = None,
    *,
    model: ModelSource | None = None,
    axes: str | None = None,
    **settings: Any,
) -> "da.Array":
    """Separate what is in front from the background of a fixed camera.

    Training happens now, and everything else when frames of the result are read.

    Parameters
    ----------
    video : path, array or Video
    labels : {frame: mask}, (T, Y, X) array, Annotation or path, optional
        Frames to train on: 0 is background, 255 uncertain, and any other value foreground.
        With neither labels nor a model, it trains on what is clear from motion.
    model : ForegroundModel or path, optional
        A model from `train_foreground`, in place of training.
    axes : str, optional
        As for `open_video`.
    **settings
        Fields of `ForegroundSettings`.

    Returns
    -------
    dask array of uint8, (T, Y, X)
        1 for foreground and 0 for background.

    References
    ----------
    Yin, Criminisi, Winn and Essa, "Tree-based classifiers for bilayer video segmentation", 2007.
    """
    return prepare(as_video(video, axes), labels, model, **settings).lazy()


def train_foreground(
    videos: Iterable[Any], *, axes: str | None = None, **settings: Any
) -> ForegroundModel:
    """Train one model on several videos, to save and to apply to others from the same rig.

    Each item is a video, a (video, labels) pair with labels as for `foreground`, or an Annotation.
    """
    if isinstance(videos, str | PathLike | Video) or hasattr(videos, "shape"):
        videos = [videos]
    pairs = [_pair(item, axes) for item in videos]
    if not pairs:
        raise InputError("There are no videos to train on.")
    count = frames_per_video(len(pairs))
    marked = [(video, _marks(labels, video, count)) for video, labels in pairs]
    return train(marked, ForegroundSettings.of(**settings))[0]


def replace_background(
    video: Any,
    masks: Any,
    background: Backdrop = "blur",
    *,
    softness: float = 1.5,
    axes: str | None = None,
) -> "da.Array":
    """The video with another background behind `masks`, as a lazy (T, Y, X, C) array.

    `background` is "blur", a colour as one value for each channel, or an image. `softness` is the
    width of the edge in pixels. Grey video gives (T, Y, X).
    """
    import dask.array as da

    video, masks = as_video(video, axes), da.asarray(masks).rechunk({1: -1, 2: -1})
    if masks.shape != (len(video), *video.frame_shape):
        wanted = (len(video), *video.frame_shape)
        raise InputError(f"The masks have the shape {masks.shape}, but the video has {wanted}.")
    first = video.read(0)
    check_backdrop(background, first.shape[-1])

    def block(masks: Array, block_info: Any = None) -> Array:
        frames = map(video.read, range(*block_info[0]["array-location"][0]))
        pairs = zip(frames, masks, strict=True)
        return np.stack([substitute(frame, mask, background, softness) for frame, mask in pairs])

    meta = np.empty((0, 0, 0, 0), first.dtype)
    result = masks.map_blocks(
        block, new_axis=3, chunks=(*masks.chunks, first.shape[-1:]), meta=meta
    )
    return result[..., 0] if first.shape[-1] == 1 else result


def prepare(
    video: Video, labels: Any = None, model: ModelSource | None = None, **settings: Any
) -> Segmenter:
    """Train on `video`, or take a trained model, and find the video's background."""
    if trained := load_model(model, labels is not None or settings):
        return Segmenter.of(trained, video)
    chosen = ForegroundSettings.of(**settings)
    return Segmenter(*train([(video, _marks(labels, video, frames_per_video(1)))], chosen))


def load_model(model: ModelSource | None, training: object = None) -> ForegroundModel | None:
    """The model, if there is one. Then nothing for `training` may have been given."""
    if model is not None and training:
        raise InputError("A model is already trained: give it no labels and no settings.")
    return ForegroundModel.load(model) if isinstance(model, str | PathLike) else model


def _pair(item: Any, axes: str | None) -> tuple[Video, Any]:
    if hasattr(item, "keyframes"):
        return item.video, item
    video, labels = item if isinstance(item, tuple) else (item, None)
    return as_video(video, axes), labels


def _marks(labels: Any, video: Video, count: int) -> dict[int, Bytes] | None:
    """At most `count` labelled frames, as 0, 1 and UNCERTAIN."""
    if labels is None:
        return None
    masks = chosen_frames(labels, video, count)
    if not masks:
        raise InputError("There are no labelled frames to train on.")
    # 255 is foreground in a black and white mask, and an id like any other where ids run that high.
    others = [ids[(ids > 0) & (ids != UNCERTAIN)] for ids in masks.values()]
    highest = max(int(ids.max(initial=0)) for ids in others)
    uncertain = UNCERTAIN if 0 < highest < UNCERTAIN - 1 else 1
    return {
        t: np.where(ids == UNCERTAIN, uncertain, ids > 0).astype(np.uint8)
        for t, ids in masks.items()
    }


def chosen_frames(labels: Any, video: Video, count: int = FRAMES) -> dict[int, Labels]:
    """At most `count` of the frames that have `labels`, spread evenly."""
    if isinstance(labels, str | PathLike):
        labels = read_labels(labels, video)
    if isinstance(labels, Mapping):
        for t in labels:
            if not isinstance(t, int | np.integer) or not 0 <= t < len(video):
                raise InputError(f"There is no frame {t!r}: the video has {len(video)} frames.")
        frames, read = sorted(labels), labels.__getitem__
    elif hasattr(labels, "keyframes"):
        frames, read = _frames_with_results(labels, count), labels.stored
    elif np.ndim(labels) == 3 and len(labels) == len(video):
        # In a stack, an empty frame is one that was not labelled.
        frames = [t for t in range(len(video)) if np.any(labels[t])]
        read = labels.__getitem__
    else:
        raise InputError("Give the labels as {frame: mask}, or as one mask for each frame.")
    chosen = [int(frames[i]) for i in spread(len(frames), count)] if frames else []
    return {t: as_ids(read(t), video.frame_shape) for t in chosen}


def _frames_with_results(work: Any, count: int) -> list[int]:
    """The keyframes, and then as many up-to-date frames as there is room for."""
    current = np.flatnonzero(work.timeline().status >= Status.COMPUTED)
    room = max(count - len(work.keyframes), 0) if len(current) else 0
    return sorted({*work.keyframes, *current[spread(len(current), room)].tolist()})
