import pytest
from drift import Drift, boxes, clip

from napari_hlrf.annotation import Annotation, stepping


@pytest.fixture
def drift(monkeypatch):
    method = Drift()
    monkeypatch.setattr(stepping, "Propagator", method)
    return method


@pytest.fixture
def blank(drift, tmp_path):
    """A saved project of 20 frames with no labels."""
    with Annotation(clip(), tmp_path / "work.hlrf") as work:
        yield work


@pytest.fixture
def work(blank):
    """With objects 1 and 2 painted on frame 0, at x = 0 and 5."""
    blank.set_labels(0, boxes({1: 0, 2: 5}))
    return blank
