"""Where an encoder's weights are: in a user's folder, or on Hugging Face and in its cache."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from napari_hlrf.errors import HlrfError, InputError
from napari_hlrf.settings import DEFAULT_ENCODER

CONFIG = "config.json"
WEIGHTS = ("model.safetensors", "model.onnx", "onnx/model.onnx")
"""In the order of preference. Neither format can hold code."""


def deep_module(name: str) -> ModuleType:
    """Import a library of the `deep` extra."""
    try:
        return import_module(name)
    except ImportError as error:
        raise HlrfError(
            f'Pretrained features need {name}. Install it with: pip install "napari-hlrf[deep]"'
        ) from error


def download_size(source: str | Path = DEFAULT_ENCODER) -> int:
    """How many bytes `load_encoder(source)` would download. This fetches none of them."""
    if _on_disk(source):
        return 0
    return sum(file.file_size for file in _on_hub(str(source)) if file.will_download)


def find_weights(source: str | Path) -> Path:
    """The file of weights, which is downloaded unless it is on this computer already."""
    if found := _on_disk(source):
        return found
    paths = [_fetch(str(source), file.filename) for file in _on_hub(str(source))]
    return Path(paths[-1])


def _on_disk(source: str | Path) -> Path | None:
    path = Path(source).expanduser()
    if path.is_file() and (path.suffix == ".onnx" or path.name in WEIGHTS):
        return path
    if path.is_dir():
        files = [path / name for name in WEIGHTS] + sorted(path.glob("[!.]*.onnx"))
        if found := next(filter(Path.is_file, files), None):
            return found
        raise InputError(f"The folder {source} holds no model.safetensors and no .onnx file.")
    hub = deep_module("huggingface_hub")
    try:
        deep_module("huggingface_hub.utils").validate_repo_id(str(source))
    except ValueError:
        raise InputError(
            f"The encoder {str(source)!r} is not a folder, an .onnx file, or the "
            f"name of a model on Hugging Face, such as {DEFAULT_ENCODER}."
        ) from None
    config, *weights = (hub.try_to_load_from_cache(str(source), n) for n in (CONFIG, *WEIGHTS))
    cached = [Path(file) for file in weights if isinstance(file, str)]
    return cached[0] if cached and isinstance(config, str) else None


def _on_hub(name: str) -> list[Any]:
    """What the hub says of the model's configuration and of its weights."""
    config = _fetch(name, CONFIG, dry_run=True)
    for file in WEIGHTS:
        try:
            return [config, _fetch(name, file, dry_run=True)]
        except InputError:
            continue
    raise InputError(f"Could not find safetensors or ONNX weights for {name} on Hugging Face.")


def _fetch(name: str, file: str, *, dry_run: bool = False) -> Any:
    hub = deep_module("huggingface_hub")
    try:
        return hub.hf_hub_download(name, file, dry_run=dry_run)
    except Exception as error:  # The hub's errors, and its HTTP client's, share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Could not get {name} from Hugging Face. Check the name and the connection, or give "
            f"a folder that holds the model. ({reason})"
        ) from error
