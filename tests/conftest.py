import signal

import pytest

# A shell's background jobs ignore Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def unsaved_folder(tmp_path_factory, monkeypatch):
    """Work with no folder of its own must not land among the real user's."""
    folder = tmp_path_factory.mktemp("unsaved")
    monkeypatch.setenv("HLRF_UNSAVED_DIR", str(folder))
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Window tests share one screen, and so one process."""
    for item in items:
        if item.path.parent.name == "widgets":
            item.add_marker(pytest.mark.xdist_group("window"))
