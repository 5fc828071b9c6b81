"""The measurements as CSV: a row for each object on each frame."""

from pathlib import Path

from napari_hlrf.io.exports.job import Job
from napari_hlrf.io.tables import table_writer
from napari_hlrf.measurements.table import columns, rows


def write(job: Job, path: Path) -> None:
    with table_writer(path, columns(job.video, job.zones)) as write_row:
        for row in rows(job.work, job.steps(), zones=job.zones):
            write_row(row)
