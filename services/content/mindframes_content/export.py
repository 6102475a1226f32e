"""`python -m mindframes_content.export ROLE OUT`: write a model in the int8 form that runs fast on a CPU.

It runs once per model, in a process of its own, so that its memory is returned and its caller never
imports torch.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AttentionInterface,
    AutoTokenizer,
    ResNetModel,
    SiglipVisionModel,
    WhisperFeatureExtractor,
    WhisperModel,
)

from mindframes_content import models
from mindframes_content.exported import SOUND_ENCODER
from mindframes_content.tracks.pictures import SIDE
from mindframes_shared.domain.errors import InputError

# A few of this layer's inputs are hundreds of times the rest, which 8 bits would round to nothing.
FULL_PRECISION_LAYER = "layers.5.mlp.fc2"
HIGHEST_PEAK = 25  # of the inputs of a layer that can do with 8 bits


class PictureEncoder(torch.nn.Module):  # type: ignore[misc]
    """From bytes, (n_pictures, SIDE, SIDE, 3), to pooled features."""

    def __init__(self, role: models.Role) -> None:
        super().__init__()
        if role == "resnet":
            self.network = models.load_weights(role, ResNetModel)
            mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
        else:
            self.network = models.load_weights(role, SiglipVisionModel)
            mean = deviation = (0.5, 0.5, 0.5)
        self.register_buffer("mean", 255 * torch.tensor(mean))
        self.register_buffer("deviation", 255 * torch.tensor(deviation))
        self.eval()

    def forward(self, pictures: Any) -> Any:
        pixels = ((pictures.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)
        return self.network(pixel_values=pixels).pooler_output.flatten(1)


class SoundEncoder(torch.nn.Module):  # type: ignore[misc]
    """Whisper's first half: from a spectrogram of 30 s to what its decoder attends to."""

    def __init__(self) -> None:
        super().__init__()
        self.network = models.load_weights("speech", WhisperModel, dtype=torch.float32).encoder
        self.eval()

    def forward(self, spectrogram: Any) -> Any:
        return self.network(spectrogram).last_hidden_state


def export_pictures(role: models.Role, output: Path) -> None:
    example = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    encoder = PictureEncoder(role)
    encoder.network.set_attn_implementation("eager")
    _write_int8(encoder, {"pictures": example}, [FULL_PRECISION_LAYER], output)


def export_speech(folder: Path) -> None:
    """The model as faster-whisper reads it, and beside that its encoder as ONNX."""
    from ctranslate2.converters import TransformersConverter

    encoder = SoundEncoder()
    TransformersConverter(str(models.fetch("speech"))).convert(folder, quantization="int8")
    models.load("speech", WhisperFeatureExtractor).save_pretrained(folder)
    models.load("speech", AutoTokenizer).backend_tokenizer.save(str(folder / "tokenizer.json"))
    config = encoder.network.config
    shape = (1, config.num_mel_bins, 2 * config.max_source_positions)
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0)) / 4
    exact_layers = _peaky_layers(encoder, noise)
    AttentionInterface.register("fused", _fused_attention)
    encoder.network.set_attn_implementation("fused")
    _write_int8(encoder, {"spectrogram": noise}, exact_layers, folder / SOUND_ENCODER)


def _fused_attention(
    _layer: Any, query: Any, key: Any, value: Any, *_: Any, scaling: float, **__: Any
) -> Any:
    """ONNX Runtime's own operator, which works in tiles and never holds all 1500 x 1500 weights."""
    n_heads = query.shape[1]
    inputs = [heads.transpose(1, 2).flatten(2) for heads in (query, key, value)]
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        inputs,
        {"num_heads": n_heads, "scale": scaling},
        dtype=query.dtype,
        shape=inputs[0].shape,
        version=1,
    )
    return attended.unflatten(2, (n_heads, -1)), None


def _peaky_layers(encoder: SoundEncoder, example: Any) -> list[str]:
    """Each size of Whisper has its own layers like `FULL_PRECISION_LAYER`, whatever it hears."""
    peaks = {}

    def note(name: str, _layer: Any, inputs: Any) -> None:
        peaks[name] = float(inputs[0].abs().max())

    layers = {name: layer for name, layer in encoder.network.named_modules() if name.endswith("fc2")}
    hooks = [layer.register_forward_pre_hook(partial(note, name)) for name, layer in layers.items()]
    encoder(example)
    for hook in hooks:
        hook.remove()
    return [name for name, peak in peaks.items() if peak > HIGHEST_PEAK]


def _write_int8(encoder: Any, example: dict[str, Any], exact_layers: list[str], output: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        layers = _write_exact(encoder, example, exact)
        # 7-bit weights cannot overflow the 16-bit sums of a CPU without VNNI, so every CPU agrees.
        quantize_dynamic(
            exact,
            output,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=[node for node, layer in layers.items() if any(map(layer.count, exact_layers))],
            per_channel=True,
            reduce_range=True,
        )


def _write_exact(encoder: Any, example: dict[str, Any], output: Path) -> dict[str, str]:
    """Returns the layers that each node lies in."""
    program = torch.onnx.export(
        encoder, tuple(example.values()), input_names=list(example), opset_version=20, verbose=False
    )
    program.save(output, external_data=True)
    return {node.name: node.metadata_props.get("namespace", "") for node in program.model.graph}


if __name__ == "__main__":
    try:
        if sys.argv[1] == "speech":
            export_speech(Path(sys.argv[2]))
        else:
            export_pictures("resnet" if sys.argv[1] == "resnet" else "picture", Path(sys.argv[2]))
    except InputError as error:
        print(error)
        sys.exit(2)
