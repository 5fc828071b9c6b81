"""Many videos, on dask.distributed. Each video is one task, and its project is its checkpoint."""

from napari_hlrf.batch.finding import find_jobs
from napari_hlrf.batch.job import Job, Result
from napari_hlrf.batch.running import SUMMARY, run_batch

__all__ = ["SUMMARY", "Job", "Result", "find_jobs", "run_batch"]
