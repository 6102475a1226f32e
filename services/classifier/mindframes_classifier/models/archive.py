"""Model files: a JSON header and arrays of numbers in a NumPy `.npz`. Loading one runs no code."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.storage.files import atomic_path

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 200 * 10**6  # unpacked
_HEADER = "header.json"


def save_model_file(
    path: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """`kind` says what the model is for, so that it cannot be loaded for something else."""
    described = json.dumps({**header, "format": FORMAT_VERSION, "kind": kind}, allow_nan=False)
    with atomic_path(path, durable=True) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), described)
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.save(file, array, allow_pickle=False)


def load_model_file(
    path: Path, kind: str, name: str | None = None
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    name = name or path.name
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                raise LimitError(f"{name} is over the limit of {MAX_MODEL_BYTES // 10**6} MB for a model.")
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT_VERSION:
                raise InputError(f"{name} was made by another version of MindFrames; train it again.")
            if header["kind"] != kind:
                raise InputError(f"{name} is a model of {header['kind']}; give a model of {kind}.")
            entries = [entry for entry in archive.namelist() if entry != _HEADER]
            return header, {entry.removesuffix(".npy"): _read_array(archive, entry) for entry in entries}
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise damaged(name) from None


def damaged(name: str) -> InputError:
    return InputError(f"{name} is not a MindFrames model, or is damaged; train it again.")


def _read_array(archive: zipfile.ZipFile, entry: str) -> NDArray[Any]:
    with archive.open(entry) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
