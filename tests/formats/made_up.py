"""Made-up recordings, for the kinds of file and the faults of which no real sample is at hand."""

import io
import zipfile
from itertools import groupby

import numpy as np

from mindframes_ingest.formats.read import read_recording
from mindframes_ingest.simulator import simulate_recording

HEADER = "timestamps,TP9,AF7,AF8,TP10,Marker0"
STEP_UV = 2000 / 4096
UNIX_S = 1_700_000_000


def counts(seconds=8, seed=0):
    """Simulated EEG as signed counts of the converter, `(4, n_samples)`."""
    return np.rint(simulate_recording([0.5] * seconds, seed=seed).segments[0].samples_uv / STEP_UV).astype(
        float
    )


def lines(values, stamps=None, markers=None):
    stamps = [f"{UNIX_S + row / 256:.3f}" for row in range(values.shape[1])] if stamps is None else stamps
    return [
        ",".join([stamp, *(f"{value:.3f}" for value in sample), (markers or {}).get(row, "0")])
        for row, (stamp, sample) in enumerate(zip(stamps, values.T, strict=True))
    ]


def text_of(values, stamps=None, markers=None):
    return "\n".join([HEADER, *lines(values, stamps, markers), ""])


def read(tmp_path, content, part=""):
    path = tmp_path / "recording"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_recording(tmp_path / f"recording{part}")


def joined(recording):
    return np.hstack([segment.samples_uv for segment in recording.segments])


def xdf(*streams, chunk_s=np.inf):
    """Each stream is `(type, labels, times_s, rows, clock_offset_s)`; without labels it is text.

    A dictionary after these gives its `name`, its `source_id`, or `shift_s` to add to its stamps alone.
    The streams take turns to write `chunk_s` of their samples.
    """

    def chunk(tag, content):
        return b"\4" + (len(content) + 2).to_bytes(4, "little") + tag.to_bytes(2, "little") + content

    headers, timed = [b"XDF:", chunk(1, b"<info><version>1.0</version></info>")], []
    for number, (kind, labels, times_s, rows, offset_s, *more) in enumerate(streams, 1):
        given = {"name": "Muse", "source_id": "", "shift_s": 0} | dict(*more)
        channels = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        info = (
            f"<info><name>{given['name']}</name><source_id>{given['source_id']}</source_id>"
            f"<type>{kind}</type><channel_count>{len(labels) or 1}</channel_count>"
            f"<nominal_srate>{256 if labels else 0}</nominal_srate>"
            f"<channel_format>{'float32' if labels else 'string'}</channel_format>"
            f"<desc><channels>{channels}</channels></desc></info>"
        )
        stream = number.to_bytes(4, "little")
        headers += [
            chunk(2, stream + info.encode()),
            chunk(4, stream + np.float64([times_s[0], offset_s]).tobytes()),
        ]
        for turn, pairs in groupby(zip(times_s, rows, strict=True), lambda pair: pair[0] // chunk_s):
            samples = [
                b"\x08"
                + np.float64(time_s + given["shift_s"]).tobytes()
                + (np.float32(row).tobytes() if labels else bytes([1, len(row)]) + row.encode())
                for time_s, row in pairs
            ]
            count = b"\4" + len(samples).to_bytes(4, "little")
            timed.append((turn, number, chunk(3, stream + count + b"".join(samples))))
    return b"".join(headers + [content for _, _, content in sorted(timed)])


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def markers(recording):
    return [(round(marker.time_s, 3), marker.label) for marker in recording.markers]
