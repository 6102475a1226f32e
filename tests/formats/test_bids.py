"""EEG-BIDS, read back with mne-bids."""

import csv
import json

import mne_bids
import numpy as np
import pytest

from mindframes_ingest.formats.read import read_recording
from mindframes_ingest.formats.writers.bids import Entities, bids_files
from mindframes_shared.domain.eeg.recording import Marker, Recording, Segment
from mindframes_shared.domain.timeline import Moment, PlaybackEvent
from tests.formats.made_up import STEP_UV, counts, text_of
from tests.support import DATA, mindframes_json, needs_data, refusal

VALUES_UV = (counts(20) * STEP_UV).astype(np.float32)


def read_back(root, **entities):
    path = mne_bids.BIDSPath(root=root, datatype="eeg", **{"subject": "01", "task": "viewing"} | entities)
    raw = mne_bids.read_raw_bids(path, verbose="error")
    notes = raw.annotations
    return raw, [(round(note["onset"], 2), round(note["duration"], 2), note["description"]) for note in notes]


def export(root, *args, **options):
    for name, content in bids_files(*args, **options).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def test_samples_gaps_markers_playback_and_moments_come_back(tmp_path):
    holed_uv = VALUES_UV.copy()
    holed_uv[:, 512:524] = np.nan
    segments = (Segment(0.0, 256.0, holed_uv), Segment(30.0, 256.0, VALUES_UV))
    recording = Recording(segments, 256.0, "simulator", markers=(Marker(31.0, 'a\t"b"'),), simulated=True)
    playback = [
        PlaybackEvent(1, "play", 0),
        PlaybackEvent(11, "pause", 10),
        PlaybackEvent(35, "play", 10, 2.0),
    ]
    export(
        tmp_path,
        recording,
        Entities(session="2"),
        playback,
        [Moment(8, 14, 0.9), Moment(500, 520, 0.8)],
        mains_hz=50,
    )

    raw, notes = read_back(tmp_path, session="2")
    assert (raw.ch_names, raw.info["sfreq"], raw.info["line_freq"]) == (
        ["TP9", "AF7", "AF8", "TP10"],
        256,
        50,
    )
    expected_uv = np.hstack([np.nan_to_num(holed_uv), np.zeros((4, 2560)), VALUES_UV])
    np.testing.assert_allclose(raw.get_data(units="uV"), expected_uv, atol=1e-4)
    assert notes == [
        (1, 0, "playback/play"),
        (2, 0.05, "BAD_ACQ_SKIP"),
        (9, 2, "moment"),
        (11, 0, "playback/pause"),
        (20, 10, "BAD_ACQ_SKIP"),
        (31, 0, 'a "b"'),
        (35, 0, "playback/play"),
        (35, 2, "moment"),
    ]
    stem = tmp_path / Entities(session="2").stem
    with open(f"{stem}_events.tsv") as file:  # noqa: PTH123
        moments = [row for row in csv.DictReader(file, delimiter="\t") if row["trial_type"] == "moment"]
    assert [(float(row["video_s"]), float(row["score"])) for row in moments] == [(8, 0.9), (10, 0.9)]
    assert "Simulated" in stem.with_name(f"{stem.name}_eeg.json").read_text()


def test_a_marker_stays_on_its_sample_when_segments_differ_in_rate(tmp_path):
    segments = (Segment(0.0, 256.03, VALUES_UV), Segment(25.0, 250.0, VALUES_UV[:, :5000]))
    export(tmp_path, Recording(segments, 256.0, "test", markers=(Marker(25 + 4000 / 250, "go"),)), Entities())
    raw, _ = read_back(tmp_path)
    (sample,) = raw.time_as_index(raw.annotations.onset[-1], use_rounding=True)
    np.testing.assert_allclose(raw.get_data(units="uV")[:, sample], VALUES_UV[:, 4000], atol=1e-4)


def test_a_dead_electrode_is_a_bad_channel_and_not_a_gap(tmp_path):
    dead_uv = VALUES_UV.copy()
    dead_uv[1] = np.nan
    export(tmp_path, Recording((Segment(0.0, 256.0, dead_uv),), 256.0, "test"), Entities())
    raw, notes = read_back(tmp_path)
    assert (raw.info["bads"], notes) == (["AF7"], [])


@needs_data
def test_a_real_recording_keeps_its_seven_gaps(tmp_path):
    recording = read_recording(DATA / "recordings" / "muselsl_gaps.csv")
    export(tmp_path, recording, Entities())
    raw, notes = read_back(tmp_path)
    assert raw.get_data(reject_by_annotation="omit", verbose="error").shape == (4, 7680)
    assert [onset_s for onset_s, _, _ in notes] == pytest.approx(
        [one.end_s for one in recording.segments[:-1]], abs=0.02
    )


def test_the_command_adds_to_a_data_set_and_overwrites_nothing(tmp_path):
    (tmp_path / "a.csv").write_text(text_of(VALUES_UV))
    (tmp_path / "reel.json").write_text(json.dumps({"moments": [{"start_s": 4, "end_s": 6, "score": 0.7}]}))
    command = ["bids", tmp_path / "a.csv", "-o", tmp_path / "set"]
    mindframes_json(*command)
    (tmp_path / "set" / "participants.tsv").write_text("participant_id\tage\nsub-01\t30\n")
    mindframes_json(*command, "--subject", "ann", "--offset", "2", "--moments", tmp_path / "reel.json")

    assert read_back(tmp_path / "set", subject="ann")[1] == [(2, 0, "playback/play"), (6, 2, "moment")]
    assert (
        tmp_path / "set" / "participants.tsv"
    ).read_text() == "participant_id\tage\nsub-01\t30\nsub-ann\tn/a\n"
    assert "already" in refusal(*command)
    assert "only letters and digits" in refusal(*command, "--subject", "../x")
    assert "not a BIDS data set" in refusal("bids", tmp_path / "a.csv", "-o", tmp_path)
