"""Models in the form that runs fast on a CPU: made by `export.py` on first use, and kept."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from mindframes_content import models
from mindframes_shared.domain.errors import InputError
from mindframes_shared.storage.files import PARTIAL_PREFIX, sync

EXPORT_VERSION = "1"  # raise it when export.py writes another network
SOUND_ENCODER = "encoder.onnx"  # in the speech model's folder


def exported(role: models.Role) -> Path:
    """An ONNX file or, for speech, a folder."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    name = f"{role}-{models.fingerprint(models.source(role))}-{EXPORT_VERSION}"
    path = Path(HF_ASSETS_CACHE, "mindframes", name if role == "speech" else f"{name}.onnx")
    if not path.exists():
        from filelock import FileLock

        models.fetch(role)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):  # workers that start together export once
            if not path.exists():
                _export(role, path)
    return path


def one_core_session(network: Path) -> Any:
    """Each call runs on the caller's thread, and several threads may call at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def _export(role: models.Role, path: Path) -> None:
    print(f"Preparing {models.source(role)} for this computer, which is done once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as folder:
        partial = Path(folder, path.name)
        command = [sys.executable, "-P", "-m", "mindframes_content.export", role, str(partial)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 2:
            raise InputError(result.stdout.strip().splitlines()[-1])
        if result.returncode == -signal.SIGKILL:
            raise InputError(f"Preparing {models.source(role)} was killed; it needs 3 GB of free memory.")
        if result.returncode:
            raise RuntimeError(f"The export of {models.source(role)} failed:\n{result.stderr}")
        for written in Path(folder).rglob("*"):
            sync(written)
        partial.rename(path)
