"""A stream's own weights: low-rank additions (LoRA) to the captioner's last layers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from mindframes_content.tracks.heads import Head
from mindframes_shared.domain.errors import InputError

RANK = 8
N_LAYERS = 8  # training goes back through these only


@dataclass(frozen=True)
class Adapter:
    matrices: tuple[Any, ...]  # for each projection in turn, (n_in, RANK) and then (RANK, n_out)

    @classmethod
    def blank(cls, decoder: Any) -> "Adapter":
        """Changes nothing until it is trained."""
        generator = torch.Generator().manual_seed(0)
        matrices = []
        for layer in _projections(decoder):
            matrices.append(
                torch.randn(layer.in_features, RANK, generator=generator) / layer.in_features**0.5
            )
            matrices.append(torch.zeros(RANK, layer.out_features))
        return cls(tuple(matrix.to(decoder.device).requires_grad_() for matrix in matrices))

    @classmethod
    def from_head(cls, head: Head, decoder: Any) -> "Adapter":
        matrices = tuple(torch.tensor(weights, device=decoder.device) for weights, _ in head.layers)
        if [matrix.shape for matrix in matrices] != [matrix.shape for matrix in cls.blank(decoder).matrices]:
            raise InputError(
                "The caption adapters were trained on another captioner; "
                "use that one, or run `mindframes content train captions` again."
            )
        return cls(matrices)

    def to_head(self) -> Head:
        """For storing only: the layers of this head do not follow one another."""
        arrays = [matrix.detach().cpu().numpy() for matrix in self.matrices]
        return Head(tuple((array, np.zeros(0, np.float32)) for array in arrays))

    def copy(self) -> "Adapter":
        return Adapter(tuple(matrix.detach().clone().requires_grad_() for matrix in self.matrices))

    @contextmanager
    def applied_to(self, decoder: Any) -> Iterator[None]:
        with ExitStack() as hooks:
            for layer, down, up in zip(
                _projections(decoder), self.matrices[::2], self.matrices[1::2], strict=False
            ):
                hooks.enter_context(layer.register_forward_hook(partial(_add, down, up)))
            yield


UNADAPTED = Adapter(())


def _projections(decoder: Any) -> list[Any]:
    layers = decoder.layers[-N_LAYERS:]
    return [
        part
        for layer in layers
        for part in (layer.self_attn.q_proj, layer.self_attn.v_proj, layer.mlp.down_proj)
    ]


def _add(down: Any, up: Any, _layer: Any, inputs: Any, output: Any) -> Any:
    return output + (inputs[0].float() @ down @ up).to(output.dtype)
