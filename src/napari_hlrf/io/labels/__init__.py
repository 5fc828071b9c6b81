"""Labels from files: id images, ImageJ ROIs, LabelMe and COCO."""

from napari_hlrf.io.labels.label_file import LabelFile, read_labels

__all__ = ["LabelFile", "read_labels"]
