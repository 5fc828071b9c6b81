"""Many videos, on dask.distributed. Each video is one task, and its project is its checkpoint."""

from napari_hlrf.batch.cluster import SUMMARY, run_batch
from napari_hlrf.batch.finding import find_jobs
from napari_hlrf.batch.job import Job, Result

__all__ = ["SUMMARY", "Job", "Result", "find_jobs", "run_batch"]
