"""The two runtimes. Each maps a (1, 3, Y, X) batch to a feature map or a row of tokens."""

import json
from pathlib import Path

import numpy as np

from napari_hlrf.vision.encoder_weights import CONFIG, deep_module
from napari_hlrf.vision.types import Array, Floats

USUAL_PATCH = 14


class TorchNetwork:
    """A safetensors model that transformers knows, on the GPU if there is one."""

    fixed_shape: tuple[int, int] | None = None

    def __init__(self, weights: Path) -> None:
        self._torch, transformers = deep_module("torch"), deep_module("transformers")
        device = self._torch.accelerator.current_accelerator(check_available=True)
        self.device = str(device or "cpu")
        transformers.logging.disable_progress_bar()
        model, report = transformers.AutoModel.from_pretrained(
            weights.parent,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            dtype=self._torch.float32,
            output_loading_info=True,
        )
        # transformers would fill the gaps with random numbers.
        if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"it lacks the weights {min(missing)}")
        self._model = model.to(self.device).eval()
        self.patch: int = getattr(model.config, "patch_size", USUAL_PATCH)
        self._options = (
            {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
        )

    def __call__(self, batch: Floats) -> Array:
        with self._torch.inference_mode():
            pixels = self._torch.from_numpy(batch).to(self.device)
            output = self._model(pixel_values=pixels, **self._options)
            return np.asarray(output.last_hidden_state.cpu())


class OnnxNetwork:
    """An ONNX model with one input. Its first output is taken."""

    def __init__(self, weights: Path) -> None:
        runtime = deep_module("onnxruntime")
        local = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")
        providers = [name for name in local if name in runtime.get_available_providers()]
        self._session = runtime.InferenceSession(weights, providers=providers)
        self.device = self._session.get_providers()[0].removesuffix("ExecutionProvider").lower()
        self._input, self._output = self._session.get_inputs()[0], self._session.get_outputs()[0]
        sides = tuple(self._input.shape[2:])
        self.fixed_shape = sides if all(isinstance(side, int) for side in sides) else None
        folder = weights.parent.parent if weights.parent.name == "onnx" else weights.parent
        config = json.loads((folder / CONFIG).read_bytes()) if (folder / CONFIG).exists() else {}
        self.patch: int = config.get("patch_size", USUAL_PATCH)

    def __call__(self, batch: Floats) -> Array:
        return np.asarray(self._session.run([self._output.name], {self._input.name: batch})[0])
