"""Foreground of a fixed camera by motons, tree classifiers and a CRF (Yin et al., 2007)."""

from napari_hlrf.bilayer.model import ForegroundModel
from napari_hlrf.bilayer.segmenter import Segmenter
from napari_hlrf.bilayer.settings import ForegroundSettings

__all__ = ["ForegroundModel", "ForegroundSettings", "Segmenter"]
