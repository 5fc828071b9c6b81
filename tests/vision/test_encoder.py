import importlib.util
import json
import shutil
import sys

import numpy as np
import pytest

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.vision import encoder_weights
from napari_hlrf.vision.encoder import (
    DEFAULT_ENCODER,
    IMAGENET_MEAN,
    IMAGENET_SPREAD,
    Reduction,
    download_size,
    load_encoder,
)

needs_extra = pytest.mark.skipif(
    importlib.util.find_spec("transformers") is None,
    reason="needs the deep extra",
)


def two_textures():
    """Stripes with a block of checks, which have the same mean and the same contrast."""
    y, x = np.mgrid[:168, :280]
    block = (y >= 28) & (y < 112) & (x >= 154) & (x < 252)
    return np.where(block, (y // 5 + x // 5) % 2, x // 5 % 2).astype(np.uint8) * 150 + 50, block


def save_patch_means(path, *, tokens, sides=("height", "width"), patch=14):
    """An ONNX model whose features are each patch's mean colour."""
    onnx = pytest.importorskip("onnx")
    tail = """
        flat = Constant <value_ints = [1, 3, -1]> ()
        row = Reshape(means, flat)
        patches = Transpose <perm = [0, 2, 1]> (row)
        class = ReduceMax <axes = [1]> (patches)
        out = Concat <axis = 1> (class, patches)
    """
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        means (float[1, 3, {sides[0]}, {sides[1]}] image)
            => (float[{"1, n, 3" if tokens else "1, 3, y, x"}] out) {{
            means = AveragePool <kernel_shape = [{patch}, {patch}], strides = [{patch}, {patch}]>
                (image)
            {tail if tokens else "out = Identity(means)"}
        }}""")
    onnx.save(model, path)


@needs_extra
def test_the_real_model_tells_textures_apart_in_the_right_place():
    picture, block = two_textures()
    grid = load_encoder().encode(picture, 240)
    assert grid.shape == (12, 20, 384)
    planes = Reduction.fit(grid).planes(grid, picture.shape).transpose(1, 2, 0).astype(float)
    checks, stripes = planes[60:80, 190:220].mean((0, 1)), planes[120:, :140].mean((0, 1))
    found = np.linalg.norm(planes - checks, axis=2) < np.linalg.norm(planes - stripes, axis=2)
    assert (found & block).sum() / (found | block).sum() > 0.75


@needs_extra
def test_a_folder_gives_what_the_name_gives(tmp_path):
    picture = two_textures()[0]
    by_name = load_encoder().encode(picture, 40)
    folder = shutil.copytree(encoder_weights.find_weights(DEFAULT_ENCODER).parent, tmp_path / "é m")
    assert download_size(folder) == 0
    np.testing.assert_allclose(load_encoder(folder).encode(picture, 40), by_name, atol=1e-3)


@needs_extra
def test_the_size_is_told_without_a_download(tmp_path, monkeypatch):
    weights = encoder_weights.find_weights(DEFAULT_ENCODER)
    assert download_size() == 0
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    size = weights.stat().st_size + (weights.parent / "config.json").stat().st_size
    assert download_size() == size
    assert sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file()) < 10_000


@needs_extra
def test_offline_a_cached_model_loads_and_another_is_explained(tmp_path, monkeypatch):
    load_encoder()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load_encoder().encode(np.zeros((9, 7, 3), np.uint8), 4).shape == (2, 2, 384)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="Check the name and the connection"):
        download_size()


@needs_extra
@pytest.mark.parametrize("tokens", [False, True])
@pytest.mark.parametrize("sides", [("height", "width"), (32, 48)])
def test_onnx_features_lie_where_their_patches_do(tmp_path, tokens, sides):
    save_patch_means(tmp_path / "mine.onnx", tokens=tokens, sides=sides, patch=16)
    (tmp_path / "config.json").write_text(json.dumps({"patch_size": 16}))
    colours = np.random.default_rng(0).integers(256, size=(2, 3, 3), dtype=np.uint8)
    grid = load_encoder(tmp_path).encode(colours.repeat(32, 0).repeat(32, 1), 6)
    np.testing.assert_allclose(grid, (colours - IMAGENET_MEAN) / IMAGENET_SPREAD, atol=1e-4)


@needs_extra
def test_tokens_of_another_patch_size_are_refused(tmp_path):
    save_patch_means(tmp_path / "model.onnx", tokens=True, patch=8)
    with pytest.raises(InputError, match="patch_size"):
        load_encoder(tmp_path)


@needs_extra
@pytest.mark.parametrize("name", ["model.safetensors", "model.onnx"])
def test_damaged_weights_are_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"cut short")
    (tmp_path / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(InputError, match=f"{name} cannot be used"):
        load_encoder(tmp_path)


@needs_extra
def test_weights_of_another_model_are_refused(tmp_path):
    from safetensors.numpy import save_file

    save_file({"other": np.zeros(3, np.float32)}, tmp_path / "model.safetensors")
    config = {"model_type": "dinov2", "hidden_size": 12, "num_hidden_layers": 1}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="lacks the weights"):
        load_encoder(tmp_path)


@needs_extra
def test_code_in_a_model_folder_is_not_run(tmp_path):
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError):
        load_encoder(tmp_path)
    assert not (tmp_path / "ran").exists()


@needs_extra
def test_a_missing_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        load_encoder(tmp_path / "absent")


def test_pickled_weights_are_not_loaded(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(InputError, match=r"no model\.safetensors"):
        load_encoder(tmp_path)


@pytest.mark.parametrize("use", [load_encoder, download_size])
def test_without_the_extra_the_error_gives_the_command(monkeypatch, use):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(HlrfError, match=r'pip install "napari-hlrf\[deep\]"'):
        use()


def test_the_reduction_keeps_the_axis_that_varies_most():
    random = np.random.default_rng(0)
    signal = random.normal(size=(8, 10, 1))
    grid = (signal * random.normal(size=40) + 0.1 * random.normal(size=(8, 10, 40))).astype("f4")
    planes = Reduction.fit(grid, 4).planes(grid, (8, 10))
    assert planes.shape == (4, 8, 10)
    assert abs(np.corrcoef(planes[0].ravel(), signal.ravel())[0, 1]) > 0.9
