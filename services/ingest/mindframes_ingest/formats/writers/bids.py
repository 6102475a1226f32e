"""A viewing as an EEG-BIDS data set, with its samples in BrainVision files.

BIDS wants one unbroken signal, so what was not recorded is zeros under a `BAD_ACQ_SKIP` event.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.readers.brainvision import MOMENT_LABEL, SIMULATED, brainvision_files
from mindframes_ingest.formats.stored import GAP_LABEL
from mindframes_shared.domain.eeg.recording import ELECTRODES, Recording
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.playback import Playback
from mindframes_shared.domain.screen_time import when_shown
from mindframes_shared.domain.timeline import Moment, PlaybackEvent
from mindframes_shared.formats.playback_log import BIDS_PREFIX
from mindframes_shared.formats.tables import inert_cell

BIDS_VERSION = "1.9.0"
PARTICIPANTS = "participants.tsv"
_EVENT_COLUMNS = {
    "sample": "The sample at the onset, counted from 0",
    "trial_type": f"A marker's label; playback/ and what the player did; moment; or {GAP_LABEL} for padding",
    "video_s": "The place in the video at the onset, in seconds",
    "speed": "The speed that the player was set to",
    "score": "A moment's score, from 0 to 1, comparable within this viewing",
}


@dataclass(frozen=True)
class Entities:
    """The labels that name a recording in BIDS."""

    subject: str = "01"
    task: str = "viewing"
    session: str | None = None

    def __post_init__(self) -> None:
        for label in (self.subject, self.task, "1" if self.session is None else self.session):
            if not re.fullmatch(r"[A-Za-z0-9]{1,64}", label):
                raise InputError(f"{label!r} cannot be a BIDS label; use only letters and digits.")

    @property
    def stem(self) -> str:
        """The path of this recording's files, up to their last underscore."""
        levels = [f"sub-{self.subject}", *([f"ses-{self.session}"] if self.session else [])]
        return "/".join([*levels, "eeg", "_".join([*levels, f"task-{self.task}"])])


class _Event(NamedTuple):
    onset_s: float
    duration_s: float
    kind: str
    video_s: float | None = None
    speed: float | None = None
    score: float | None = None


def bids_files(
    recording: Recording,
    entities: Entities,
    playback: Sequence[PlaybackEvent] = (),
    moments: Sequence[Moment] = (),
    *,
    mains_hz: int | None = None,
) -> dict[str, bytes]:
    """A whole data set of one recording, by path from its root. It holds no date, name or device."""
    if not recording.segments:
        raise InputError("The recording has no samples; record or upload some first.")
    rate_hz = max(recording.segments, key=lambda segment: segment.samples_uv.shape[1]).sample_rate_hz
    samples_uv, file_time_s = _lay_out(recording, rate_hz)
    missing = np.isnan(samples_uv)
    samples_uv[missing] = 0
    # An electrode that was dead throughout is a bad channel, and no reason to skip the others.
    dead = missing.sum(axis=0) == len(missing)
    skips = np.flatnonzero(np.diff(missing[:, ~dead].any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    events = [_Event(first / rate_hz, (stop - first) / rate_hz, GAP_LABEL) for first, stop in skips.tolist()]
    for event in _events(recording, playback, moments):
        onset_s, end_s = file_time_s(event.onset_s), file_time_s(event.onset_s + event.duration_s)
        events.append(event._replace(onset_s=onset_s, duration_s=end_s - onset_s))
    events.sort(key=lambda event: event.onset_s)
    notes = [event[:3] for event in events if event.video_s is None]
    stem = entities.stem
    channels = [
        (name, "EEG", "\N{MICRO SIGN}V", "bad" if bad else "good")
        for name, bad in zip(recording.channels, dead, strict=True)
    ]
    rows = (
        (event.onset_s, event.duration_s, round(event.onset_s * rate_hz), inert_cell(event.kind), *event[3:])
        for event in events
    )
    return {
        **_dataset_files(entities),
        **brainvision_files(
            f"{stem}_eeg", recording.channels, samples_uv, rate_hz, notes, simulated=recording.simulated
        ),
        f"{stem}_eeg.json": _json(_sidecar(recording, entities, rate_hz, len(samples_uv), mains_hz)),
        f"{stem}_channels.tsv": _tsv(("name", "type", "units", "status"), channels),
        f"{stem}_events.tsv": _tsv(("onset", "duration", *_EVENT_COLUMNS), rows),
        f"{stem}_events.json": _json(
            {name: {"Description": words} for name, words in _EVENT_COLUMNS.items()}
        ),
    }


def _lay_out(recording: Recording, rate_hz: float) -> tuple[NDArray[np.float32], Callable[[float], float]]:
    """The samples `(n_samples, n_channels)`, untouched, and the map from recording time to the file's.

    Segments may differ a little in rate and the file has one, so events move with their samples.
    """
    edges = [0]
    for segment in recording.segments:
        first = max(round(segment.start_s * rate_hz), edges[-1])
        edges += [first, first + segment.samples_uv.shape[1]]
    rows = [ELECTRODES.index(name) for name in recording.channels]
    samples_uv = np.full((edges[-1], len(rows)), np.nan, "<f4")
    for segment, first, stop in zip(recording.segments, edges[1::2], edges[2::2], strict=True):
        samples_uv[first:stop] = segment.samples_uv[rows].T
    times_s = np.ravel([(segment.start_s, segment.end_s) for segment in recording.segments])
    shifts_s = np.array(edges[1:]) / rate_hz - times_s
    return samples_uv, lambda time_s: time_s + float(np.interp(time_s, times_s, shifts_s))


def _events(recording: Recording, events: Sequence[PlaybackEvent], moments: Sequence[Moment]) -> list[_Event]:
    found = [_Event(marker.time_s, 0, marker.label) for marker in recording.markers]
    found += [
        _Event(event.time_s, 0, BIDS_PREFIX + event.kind, event.video_s, event.speed) for event in events
    ]
    playback = Playback.of(events)
    for moment in moments:
        for shown in when_shown(playback, moment):
            start_s, end_s = max(shown.start_s, 0), min(shown.end_s, recording.duration_s)
            if start_s < end_s:
                video_s = float(playback.video_s(np.array([start_s]))[0])
                found.append(_Event(start_s, end_s - start_s, MOMENT_LABEL, video_s, score=moment.score))
    return found


def _dataset_files(entities: Entities) -> dict[str, bytes]:
    description = {
        "Name": "MindFrames viewings",
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "MindFrames"}],
    }
    return {
        "dataset_description.json": _json(description),
        "README": b"EEG from a Muse headband while watching or listening, exported by MindFrames.\n"
        b"Where nothing was recorded the samples are 0, under an event named BAD_ACQ_SKIP.\n",
        PARTICIPANTS: _tsv(("participant_id",), [(f"sub-{entities.subject}",)]),
    }


def _sidecar(
    recording: Recording, entities: Entities, rate_hz: float, n_samples: int, mains_hz: int | None
) -> dict[str, Any]:
    origin = SIMULATED if recording.simulated else f"Read from {recording.source}."
    return {
        "TaskName": entities.task,
        "TaskDescription": f"Watching or listening. {origin} Microvolts are on muselsl's scale.",
        "Manufacturer": "n/a" if recording.simulated else "InteraXon",
        "SamplingFrequency": rate_hz,
        "RecordingDuration": n_samples / rate_hz,
        "RecordingType": "continuous" if len(recording.segments) == 1 else "discontinuous",
        "EEGChannelCount": len(recording.channels),
        "EEGReference": "Fpz",
        "EEGPlacementScheme": "10-10",
        "PowerLineFrequency": mains_hz or "n/a",
        "SoftwareFilters": "n/a",
    }


def _json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, indent=2, allow_nan=False).encode() + b"\n"


def _tsv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """BIDS has no quoting, and `inert_cell` leaves no tab or line break in a label."""
    return "".join("\t".join(map(_cell, row)) + "\n" for row in [header, *rows]).encode()


def _cell(value: object) -> str:
    return "n/a" if value in (None, "") else f"{value:.6f}" if isinstance(value, float) else str(value)
