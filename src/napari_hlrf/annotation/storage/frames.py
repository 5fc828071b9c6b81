"""Label images and their records.

The arrays are ordinary zarr, but their chunks are coded here: so they can be part of a
transaction, and a frame costs a tenth of what it does through the zarr package.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from numcodecs import Zstd
from pydantic import TypeAdapter, ValidationError

from napari_hlrf.annotation.storage.journal import Journal
from napari_hlrf.annotation.storage.layout import RECORDS, ArrayName, Kind, damaged, place
from napari_hlrf.annotation.storage.schema import NO_IDS, Ids, Record, Row, Word
from napari_hlrf.errors import ProjectError
from napari_hlrf.vision.objects import Objects
from napari_hlrf.vision.types import Labels

_CODEC = Zstd(level=1, checksum=True)
_RECORD = TypeAdapter(Record)
_FRAMES_IN_MEMORY = 3


def create_arrays(folder: Path, shape: tuple[int, int, int]) -> None:
    metadata = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": "uint32",
        "fill_value": 0,
        "dimension_names": ["t", "y", "x"],
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": (1, *shape[1:])}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": [
            {"name": "bytes", "configuration": {"endian": "little"}},
            {"name": "zstd", "configuration": {"level": 1, "checksum": True}},
        ],
    }
    (folder / RECORDS).mkdir()
    for name in get_args(ArrayName):
        (folder / f"{name}.zarr").mkdir()
        (folder / f"{name}.zarr/zarr.json").write_text(json.dumps(metadata))


def rows_for(objects: Objects, known: Mapping[int, Row], direction: int = 0) -> dict[int, Row]:
    """A row for each object, with the verdict and direction that `known` has for it."""
    places = zip(objects.areas.tolist(), objects.centres.round(2).tolist(), strict=True)
    return {
        i: Row(area, y, x, *known[i][3:]) if i in known else Row(area, y, x, direction=direction)
        for i, (area, (y, x)) in zip(objects.ids.tolist(), places, strict=True)
    }


def trusted(record: Record, word: Word | None) -> Record:
    """The record without its doubts about what the user has drawn or accepted."""
    if word is None:
        return record
    sure = record.objects.keys() if word.closed else word.drawn | word.accepted | word.erased
    rows = {
        i: row._replace(confidence=1.0, reason="") if i in sure else row
        for i, row in record.objects.items()
    }
    return replace(record, objects=rows)


class FrameStore:
    """Reads give what is committed, from any thread. Writes need a transaction."""

    def __init__(self, journal: Journal, shape: tuple[int, int]) -> None:
        self._journal, self._shape = journal, shape
        self._recent: dict[int, tuple[int, Labels]] = {}
        self._written: tuple[bytes, Labels] | None = None
        self._written_record: tuple[bytes, Record] | None = None

    def labels(self, t: int) -> Labels:
        """Read-only."""
        if self._journal.is_staged("labels", t):
            return self.read("labels", t)
        revision = int(self._journal.frame_revisions[t])
        known = self._recent.get(t)
        if known is None or known[0] != revision:
            known = revision, self.read("labels", t)
            self._recent = dict([*self._recent.copy().items()][1 - _FRAMES_IN_MEMORY :])
            self._recent[t] = known
        return known[1]

    def read(self, name: ArrayName, t: int) -> Labels:
        data, written = self._journal.read(name, t), self._written
        if written and written[0] == data:
            return written[1]
        if data is None:
            if name == "labels" and self._journal.has_lost(t):
                raise self._damaged(name, t)
            labels = np.zeros(self._shape, np.uint32)
        else:
            labels = np.empty(self._shape, np.uint32)
            try:
                _CODEC.decode(data, out=labels)
            except (RuntimeError, ValueError, IndexError) as error:
                raise self._damaged(name, t) from error
        labels.flags.writeable = False
        return labels

    def record(self, t: int) -> Record:
        data, written = self._journal.read("record", t), self._written_record
        if written and written[0] == data:
            return written[1]
        try:
            return Record() if data is None else _RECORD.validate_json(data)
        except ValidationError as error:
            raise self._damaged("record", t) from error

    def put(self, t: int, labels: Labels, record: Record, old: Record) -> None:
        """Replace a frame whose record was `old`. The store now owns `labels`."""
        journal = self._journal
        data, text = self._encode(labels), _RECORD.dump_json(record, exclude_defaults=True)
        journal.write("labels", t, data)
        journal.write("record", t, text)
        labels.flags.writeable = False
        self._written, self._written_record = (data, labels), (text, record)
        self.rate(t, record)
        self.turn(t, record.present ^ old.present)

    def remove(self, t: int) -> None:
        self._journal.write("labels", t, None)
        self._journal.write("record", t, None)

    def turn(self, t: int, ids: Ids) -> None:
        """Note that these objects have come onto frame `t` or left it."""
        turns = self._journal.tables.turns
        for frame in (t, t + 1) if ids else ():
            self._journal.put("turns", frame, turns.get(frame, NO_IDS) ^ ids or None)

    def rate(self, t: int, record: Record) -> None:
        """Note the frame's lowest confidence, after a change to its record or its word."""
        rows = trusted(record, self._journal.tables.words.get(t)).objects.values()
        self._journal.put("frames", t, min((row.confidence for row in rows), default=1.0))

    def put_edit(self, t: int, edited: Labels, replaced: Labels) -> int:
        """Keep the frame as the user left it and as they found it. Returns a checksum of both."""
        after, before = self._encode(edited), self._encode(replaced)
        self._journal.write("edits", t, after)
        self._journal.write("replaced", t, before)
        return zlib.crc32(after + before)

    def _damaged(self, kind: Kind, t: int) -> ProjectError:
        problem = damaged(self._journal.folder / place(kind, t))
        return ProjectError(f"{problem} Open the project again without it, and it is made anew.")

    @staticmethod
    def _encode(labels: Labels) -> bytes:
        return bytes(_CODEC.encode(np.ascontiguousarray(labels, "<u4")))
