"""Typed data to bytes and back, as MessagePack. Decoding checks types and never runs code."""

import json
from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
import numpy as np

from mindframes_shared.domain.eeg.features import FEATURES_DTYPE, Features

T = TypeVar("T")

# Features are stored with their fields, except in the oldest results, where this word stands for these.
_FIRST_FIELDS: dict[str, Any] = {
    "features": [
        ["start_s", "<f8"],
        ["band_power_uv2", "<f4", [4, 4]],
        ["ratios", "<f4", [4, 6]],
        ["covariances_uv2", "<f4", [4, 4, 4]],
        ["amplitude_uv", "<f4", [4]],
        ["hum_uv", "<f4", [4]],
        ["blinks", "|u1"],
        ["rotation_dps", "<f4"],
        ["faults", "|u1", [4]],
    ]
}


def encode(value: object) -> bytes:
    return _ENCODER.encode(value)


def decode(data: bytes, kind: type[T]) -> T:
    """Arrays come back read-only, as views of `data`."""
    value: T = _decoder(cast(Hashable, kind)).decode(data)
    return value


def _from_numpy(value: object) -> object:
    if isinstance(value, np.ndarray):
        return _name_of(value.dtype), value.shape, value.tobytes()
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"{type(value).__name__} is not plain data")


def _to_numpy(_kind: type, value: Any) -> object:
    dtype, shape, data = value
    # frombuffer refuses dtypes that hold Python objects.
    array = np.frombuffer(data, _dtype_of(dtype)).reshape(shape)
    return _as_features(array) if array.dtype.names and array.dtype != FEATURES_DTYPE else array


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return json.dumps(dtype.descr, separators=(",", ":")) if dtype.names else dtype.str


@cache
def _dtype_of(name: str) -> np.dtype[Any]:
    fields = json.loads(name) if name.startswith("[") else _FIRST_FIELDS.get(name)
    return np.dtype([tuple(field) for field in fields]) if fields else np.dtype(name)


def _as_features(stored: Features) -> Features:
    """Rows of older or newer code. A field that they lack is unknown: NaN, or 0 for a count or flags."""
    rows = np.zeros(stored.shape, FEATURES_DTYPE)
    for name in FEATURES_DTYPE.names or ():
        if name in (stored.dtype.names or ()) and stored[name].shape == rows[name].shape:
            rows[name] = stored[name]
        elif rows[name].dtype.kind == "f":
            rows[name] = np.nan
    return rows


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_from_numpy)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_to_numpy)
