"""Labels for one frame from little work: clicks, boxes, scribbles and a few examples."""

from napari_hlrf.seeding.seeder import Seeder, select

__all__ = ["Seeder", "select"]
