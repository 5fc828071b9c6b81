import gc

import numpy as np
import pytest
from scipy.ndimage import binary_dilation
from window_driver import Driver, wait

from napari_hlrf import samples


@pytest.fixture(scope="session")
def shared_viewer(qapp):
    """One window for all tests, since making one takes longer than most of them do."""
    import napari

    viewer = napari.Viewer()
    viewer.window.resize(1366, 700)  # What a title bar and a task bar leave of 768.
    yield viewer
    viewer.close()


@pytest.fixture
def window(shared_viewer, qtbot):
    """The dock in a real window. qtbot fails the test on an exception in the event loop."""
    driver = Driver(shared_viewer)
    gc.freeze()  # napari collects all garbage whenever it removes a layer, which is slow.
    yield driver
    shared_viewer.dims.ndisplay = 2
    shared_viewer.dims.order = sorted(shared_viewer.dims.order)
    shared_viewer.layers.clear()
    shared_viewer.window.remove_dock_widget("all")
    wait(0.01)


@pytest.fixture(scope="session")
def clip():
    """Three cells, none of which divides."""
    return samples.cells(frames=8, size=(96, 128), count=3, seed=2)


@pytest.fixture(scope="session")
def vanishing(clip):
    """The same, but cell 2 is gone from frame 4 on."""
    video, labels = clip.video.copy(), clip.labels.copy()
    for t in range(4, 8):
        cell = binary_dilation(labels[t] == 2, iterations=3)
        ground = video[t][~binary_dilation(labels[t], iterations=3)]
        video[t][cell] = np.random.default_rng(t).choice(ground, cell.sum())
        labels[t][cell] = 0
    return clip._replace(video=video, labels=labels)


@pytest.fixture(scope="session")
def long_clip():
    return samples.animals(frames=70, size=(96, 128), count=2)
