"""A CSV list of videos, however a spreadsheet saved it."""

import csv
import difflib
import io
import re
import unicodedata
import warnings
from dataclasses import replace
from pathlib import Path

from charset_normalizer import from_bytes

from napari_hlrf.batch.job import Job
from napari_hlrf.errors import InputError
from napari_hlrf.io import Choices, ReadingWarning
from napari_hlrf.io.failures import reading
from napari_hlrf.settings import Settings

_OWN = ("video", "labels", "name", "frame")
_FOREGROUND = ("model", "count")
_COLUMNS = (*_OWN, *_FOREGROUND, *Choices.model_fields, *Settings.model_fields)
_TEXT = ("video", "labels", "name", "model", "channels", "channel_names", "crop", "frames")
_NOTHING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "-")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LARGEST_BYTES = 16 << 20
# Spreadsheets write these in the user's language.
_BOOLEANS = {
    **dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "waar"), "true"),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), "false"),
}


def read_list(path: Path, blank: Job) -> list[Job]:
    """A job for each row: `blank`, with what the row says. A bad row is a job that has failed."""
    with reading(path):
        if path.stat().st_size > _LARGEST_BYTES:
            raise InputError(f"{path} is past the limit of {_LARGEST_BYTES >> 20} MB for a list.")
        text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
        if text is None:
            raise InputError(f"{path} is not text. Save it as CSV UTF-8.")
        delimiter, header, rows = _table(str(text), path)
    jobs = []
    for line, cells in rows:
        row = {
            name: cell
            for name, cell in zip(header, cells, strict=False)
            if cell and (name == "name" or cell not in _NOTHING)
        }
        job = replace(blank, source=_path(path, row["video"]) if "video" in row else path)
        try:
            if any(cells[len(header) :]):
                raise InputError(
                    f"It has more cells than the header. Quote a {delimiter!r} in a cell."
                )
            jobs.append(_filled(job, row, path, delimiter))
        except InputError as error:
            name = f"{path.stem} line {line}"
            jobs.append(replace(job, name=name, problem=f"{path.name}, line {line}: {error}"))
    return jobs


def _table(text: str, path: Path) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The delimiter is the one that makes a header with a video column, after any title rows."""
    candidates = []
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        rows = [
            (reader.line_num, [cell.strip(" \t\r\n\xa0\u200b\ufeff\x1a") for cell in row])
            for row in reader
        ]
        rows = [(line, cells) for line, cells in rows if any(cells)]
        for at, (_, cells) in enumerate(rows[:50]):
            header = [re.sub("[\\s-]+", "_", cell.lower()) for cell in cells]
            if "video" in header:
                candidates.append(
                    (len(set(header) & set(_COLUMNS)), delimiter, header, rows[at + 1 :], cells)
                )
    if not candidates:
        raise InputError(f"{path} needs a header row with a column called video.")
    _, delimiter, header, rows, typed = max(candidates, key=lambda found: found[0])
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{path} has two columns called {name}.")
        if name not in _COLUMNS:
            if near := difflib.get_close_matches(name, _COLUMNS, 1, 0.8):
                raise InputError(f"{path} has a column {name!r}. Did you mean {near[0]!r}?")
            warnings.warn(f"The column {name!r} of {path.name} is not used.", ReadingWarning, 2)
    used = [name if name in _COLUMNS else "" for name in header]
    return delimiter, used, [row for row in rows if row[1] != typed]


def _filled(job: Job, row: dict[str, str], path: Path, delimiter: str) -> Job:
    if "video" not in row:
        raise InputError("It names no video.")
    row = {k: cell if k in _TEXT else _plain(k, cell, delimiter) for k, cell in row.items() if k}
    name = unicodedata.normalize("NFC", row.get("name", ""))
    if re.search('[\\\\/:*?"<>|\x00-\x1f]|^\\.', name):
        raise InputError(f"The name {name!r} cannot be that of a file.")
    if not row.get("frame", "0").isdecimal():
        raise InputError(f"frame cannot be {row['frame']!r}.")
    foreground: dict[str, object] = {key: row[key] for key in _FOREGROUND if key in row}
    if "model" in row:
        foreground["model"] = _path(path, row["model"])
    settings = {key: row[key] for key in Settings.model_fields if key in row}
    choices = {key: row[key] for key in Choices.model_fields if key in row}
    return replace(
        job,
        name=name,
        labels=_path(path, row["labels"]) if "labels" in row else None,
        frame=int(row["frame"]) if "frame" in row else None,
        setup=job.setup.changed(settings, choices, foreground or None),
        changes=job.changes | settings,
    )


def _plain(column: str, cell: str, delimiter: str) -> str:
    """Undo what a spreadsheet does to numbers and words."""
    decimal_mark = "," if delimiter == ";" else "."
    if re.fullmatch("[1-9][0-9]{0,2}[.,][0-9]{3}", cell) and decimal_mark not in cell:
        whole, part = re.split("[.,]", cell)
        raise InputError(
            f"{column} is {cell}, which may or may not be thousands. "
            f"Write {whole}{part} or {whole}.{part}0."
        )
    if re.fullmatch("[0-9.,eE+x× -]+", cell):
        return re.sub("^([0-9]+)\\.0+$", "\\1", cell.replace(",", "."))
    return cell if column == "unit" else _BOOLEANS.get(cell.lower(), cell.lower())


def _path(list_path: Path, cell: str) -> Path:
    """From the list's own folder, whichever system's slashes and accents it was typed with."""
    # Windows' "Copy as path" adds quotes.
    text = cell.strip('"').replace("\\", "/")
    spellings = (text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD")))
    paths = [list_path.parent / Path(spelling).expanduser() for spelling in spellings]
    return next(filter(Path.exists, paths), paths[1])
