"""Dask arrays over an annotation.

Each chunk is one frame and depends on no other: the chain of steps is the store's business. So
graphs stay flat, and a frame that is stored costs nothing to read again.
"""

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from uuid import uuid4

import numpy as np

from napari_hlrf.annotation.storage.folder import files_of
from napari_hlrf.annotation.storage.layout import MANIFEST, SCRATCH, VIDEO_COPY
from napari_hlrf.io import Video
from napari_hlrf.vision.types import Array

if TYPE_CHECKING:
    import dask.array as da

    from napari_hlrf.annotation.results import Results

Layer = Literal["labels", "flow", "reliable", "scores"]
_TYPES = {"labels": np.uint32, "flow": np.float32, "reliable": np.bool_, "scores": np.float32}
_MOST_COPIES = 2

_ORIGINALS: "weakref.WeakValueDictionary[str, Results]" = weakref.WeakValueDictionary()
_COPIES: "dict[tuple[str, int], Results]" = {}
_COPYING = threading.Lock()


def lazy_array(work: "Results", layer: Layer) -> "da.Array":
    import dask.array as da

    token = next((t for t, known in _ORIGINALS.copy().items() if known is work), uuid4().hex)
    _ORIGINALS[token] = work
    chunks = _Chunks(work, token, layer, (*work.shape, 2) if layer == "flow" else work.shape)
    return da.from_array(
        chunks,
        chunks=(1, *chunks.shape[1:]),
        name=f"{layer}-{token}-{work._store.epoch}",
        meta=np.empty((0,) * chunks.ndim, chunks.dtype),
        fancy=False,
    )


class _Snapshot(NamedTuple):
    """A project as it travels to another process, which may be on another machine."""

    kind: "type[Results]"
    process: int
    epoch: int
    video: Video
    files: dict[str, bytes]


class _Chunks:
    """What dask slices. Another process carries on from a copy, and comes to the same labels."""

    def __init__(
        self, source: "Results | _Snapshot", token: str, layer: Layer, shape: tuple[int, ...]
    ) -> None:
        self._source, self._token, self._layer = source, token, layer
        self.shape, self.ndim, self.dtype = shape, len(shape), np.dtype(_TYPES[layer])

    def __getitem__(self, index: tuple[Any, ...]) -> Array:
        chosen = range(self.shape[0])[index[0]]
        if isinstance(chosen, int):
            return self._read(chosen)[index[1:]]
        frames = [self._read(t)[None] for t in chosen] or [
            np.empty((0, *self.shape[1:]), self.dtype)
        ]
        return (frames[0] if len(frames) == 1 else np.concatenate(frames))[:, *index[1:]]

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._source
        if not isinstance(source, _Snapshot):
            with source._store.changing():
                found = files_of(source.path, without=(MANIFEST, SCRATCH, VIDEO_COPY))
                files = {name: path.read_bytes() for name, path in found}
                epoch = source._store.epoch
            source = _Snapshot(type(source), os.getpid(), epoch, source.video, files)
        return _Chunks, (source, self._token, self._layer, self.shape)

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Chunks":
        return self

    def __dask_tokenize__(self) -> tuple[str, str]:
        return self._token, self._layer

    def _read(self, t: int) -> Array:
        work = self._work()
        return work.frame(t) if self._layer == "labels" else getattr(work.cues(t), self._layer)

    def _work(self) -> "Results":
        source = self._source
        if not isinstance(source, _Snapshot):
            return source
        original = _ORIGINALS.get(self._token) if source.process == os.getpid() else None
        if original is not None and not original.closed:
            return original
        with _COPYING:
            key = self._token, source.epoch
            if key not in _COPIES:
                for old in list(_COPIES)[: 1 - _MOST_COPIES]:
                    del _COPIES[old]
                _COPIES[key] = source.kind._scratch(source.video, files=source.files)
            return _COPIES[key]
