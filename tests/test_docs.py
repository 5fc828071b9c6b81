"""The manual's Python runs as it is printed."""

import re
from pathlib import Path

import pytest

from napari_hlrf import ForegroundSettings, Settings

ROOT = Path(__file__).parent.parent
PAGES = [
    "api",
    "seeding",
    "foreground",
    "tutorials/cells",
    "tutorials/animals",
    "tutorials/training-set",
]


@pytest.mark.parametrize("page", ["README", *(f"docs/{page}" for page in PAGES)])
def test_the_examples_run(page, tmp_path, monkeypatch):
    blocks = re.findall("```python\n(.*?)```", (ROOT / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})


@pytest.mark.parametrize(
    ("model", "page"), [(Settings, "settings"), (ForegroundSettings, "foreground")]
)
def test_every_setting_is_described(model, page):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    assert [
        name for name in model.model_fields if f"`{name}`" not in text and name != "preset"
    ] == []
