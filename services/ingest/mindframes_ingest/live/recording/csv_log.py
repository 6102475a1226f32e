"""A muselsl CSV that is readable at every moment while it is being recorded."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from mindframes_ingest.formats.writers.muselsl import muselsl_header, muselsl_rows, write_muselsl
from mindframes_ingest.live.recording.assembler import Assembled
from mindframes_ingest.live.recording.finish import build_recording
from mindframes_shared.domain.eeg.recording import Marker, Recording
from mindframes_shared.storage.files import atomic_path


class CsvLog:
    """Rows are appended with provisional times. `close` replaces them with the final ones, in one step."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = ExitStack()
        # Nameless, so that being killed leaves only the CSV. It also shows early that we may write here.
        self._journal = self._files.enter_context(tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115
        self._csv: TextIO | None = None
        self._markers: list[Marker] = []

    def append(self, assembled: Assembled, origin_s: float, simulated: bool) -> None:
        self._journal.write(assembled.records)
        self._markers += assembled.markers
        for samples in assembled.samples:
            if self._csv is None:
                self._csv = self._files.enter_context(self._path.open("x", encoding="utf-8", newline=""))
                self._csv.write(muselsl_header(simulated=simulated))
            due = [marker for marker in self._markers if marker.time_s < samples.end_s]
            del self._markers[: len(due)]
            self._csv.write(muselsl_rows(samples, origin_s, due, simulated=simulated))
            self._csv.flush()

    def close(self) -> Recording | None:
        """The recording, or None if no samples came; then there is no file either."""
        with self._files:
            if self._csv is None:
                return None
            self._journal.seek(0)
            recording, origin_s = build_recording(self._journal.read())
        with atomic_path(self._path, durable=True) as partial:
            write_muselsl(recording, partial, origin_s)
        return recording
