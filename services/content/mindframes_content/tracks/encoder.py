"""Pictures to features: int8 ONNX Runtime on a CPU, torch on a GPU."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from mindframes_content import models
from mindframes_content.batches import batched
from mindframes_content.exported import exported, one_core_session
from mindframes_content.tracks.heads import Floats
from mindframes_content.tracks.pictures import SIDE
from mindframes_shared.runtime.cores import cores


@dataclass(frozen=True)
class Encoder:
    run: Callable[[NDArray[np.uint8]], Floats]
    batch_size: int
    threads: int

    def __call__(self, pictures: list[Image]) -> Floats:
        squares = (picture.resize((SIDE, SIDE), Resampling.BICUBIC) for picture in pictures)
        return self.run(np.stack([np.asarray(square) for square in squares]))


def embed(pictures: Iterable[Image], role: models.Role = "picture") -> Iterator[Floats]:
    """Each picture's features, in order, computed while the next pictures are being made."""
    encoder = load_encoder(role)
    pending: deque[Future[Floats]] = deque()
    with ThreadPoolExecutor(encoder.threads) as pool:
        for batch in batched(pictures, encoder.batch_size):
            pending.append(pool.submit(encoder, batch))
            if len(pending) > 2 * encoder.threads:
                yield from _scaled(pending.popleft().result(), role)
        for features in pending:
            yield from _scaled(features.result(), role)


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _scaled(features: Floats, role: models.Role) -> Floats:
    return unit_length(features) if role == "picture" else features


@cache
def load_encoder(role: models.Role) -> Encoder:
    return onnx_encoder(role) if models.device() == "cpu" else torch_encoder(role)


def onnx_encoder(role: models.Role) -> Encoder:
    """One picture a call and one call a core, so no core waits for another.

    A batch would also share one int8 scale, and make a picture's features depend on its neighbours.
    """
    session = one_core_session(exported(role))
    return Encoder(lambda pictures: session.run(None, {"pictures": pictures})[0], 1, min(cores(), 16))


def torch_encoder(role: models.Role) -> Encoder:
    import torch

    from mindframes_content.export import PictureEncoder

    device = models.device()
    network = PictureEncoder(role).to(device, models.fast_dtype())
    return Encoder(
        lambda pictures: network(torch.tensor(pictures, device=device)).float().cpu().numpy(), 32, 1
    )
