"""Typed data to bytes and back, as MessagePack. Decoding checks types and never runs code."""

from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
import numpy as np

from mindframes_shared.domain.eeg.features import FEATURES_DTYPE

T = TypeVar("T")

_FEATURES = "features"


def encode(value: object) -> bytes:
    return _ENCODER.encode(value)


def decode(data: bytes, kind: type[T]) -> T:
    """Arrays come back read-only, as views of `data`."""
    value: T = _decoder(cast(Hashable, kind)).decode(data)
    return value


def _from_numpy(value: object) -> object:
    if isinstance(value, np.ndarray):
        dtype = _FEATURES if value.dtype == FEATURES_DTYPE else value.dtype.str
        return dtype, value.shape, value.tobytes()
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"{type(value).__name__} is not plain data")


def _to_numpy(_kind: type, value: Any) -> object:
    dtype, shape, data = value
    # frombuffer refuses dtypes that hold Python objects.
    return np.frombuffer(data, FEATURES_DTYPE if dtype == _FEATURES else dtype).reshape(shape)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_from_numpy)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_to_numpy)
