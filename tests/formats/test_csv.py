"""Made-up CSV recordings, saved in the ways that people and programs save them."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mindframes_ingest.formats.channels import find_electrodes
from mindframes_ingest.formats.csv import file as csv_file
from mindframes_ingest.formats.read import read_recording
from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_shared.domain.eeg.recording import Marker, Recording, Segment
from mindframes_shared.domain.errors import InputError
from tests.formats.made_up import HEADER, STEP_UV, UNIX_S, counts, joined, lines, read, text_of
from tests.formats.test_messages import LAYOUTS

COUNTS = counts()
VALUES_UV = COUNTS * STEP_UV
MARKERS = {300: "1", 1500: "2"}
CLEAN = text_of(VALUES_UV, markers=MARKERS)
ROWS = range(VALUES_UV.shape[1])


def assert_as_clean(recording):
    (segment,) = recording.segments
    assert recording.caveats == ()
    assert (recording.sample_rate_hz, segment.sample_rate_hz) == (256, pytest.approx(256, abs=0.02))
    np.testing.assert_allclose(segment.samples_uv, VALUES_UV, atol=0.002)
    assert [(round(marker.time_s * 256), marker.label) for marker in recording.markers] == list(
        MARKERS.items()
    )


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case and spaces": CLEAN.upper().replace(",", " , "),
    "titles": "Tuesday's talk, second half\nsep=,\n\n" + CLEAN,
    "a comment under the header": CLEAN.replace("\n", "\n# Exported: 2020-10-02 10:00\n", 1),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n", 40),
    "the header again": CLEAN.replace(",1\n", f",1\n{HEADER}\n"),
    "a footer": CLEAN + "Total,1,2,3,4,\nEnd of export\n",
    "a total in a column that is not read": re.sub(r"(?m)^(?=.)", "id,", CLEAN) + "Total,9,1,2,3,4,0\n",
    "no last newline": CLEAN.rstrip(),
    "a last line cut off": CLEAN + f"{UNIX_S + 8}.000,12.207,-3",
    "an unnamed marker column": CLEAN.replace(",Marker0", "").replace(",0\n", "\n", 12),
    "markers as floats": CLEAN.replace(",0\n", ",0.000\n").replace(",1\n", ",1.000\n"),
    "other columns first": "\n".join(f"{row or ''},{line}" for row, line in enumerate(CLEAN.splitlines())),
    "numbered channels": CLEAN.replace("TP9,AF7,AF8,TP10", "ch1,ch2,ch3,ch4"),
    "channels numbered from 0": CLEAN.replace("TP9,AF7,AF8,TP10", "Channel 0,Channel 1,Channel 2,Channel 3"),
    "a unit in Windows-1252": re.sub(r"(TP|AF)\d+", "\\g<0> (\N{MICRO SIGN}V)", CLEAN).encode("cp1252"),
    "millivolts": re.sub(r"(?<=,)-?\d+\.\d+", r"\g<0>e-3", re.sub(r"(TP|AF)\d+", r"\g<0> [mV]", CLEAN)),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "described names": CLEAN.replace("TP9,AF7", "TP9 - left ear,AF7 (left brow; loose)"),
    "numbers with a unit": CLEAN.replace("TP9,AF7,AF8,TP10", "eeg_1 (uV),eeg_2_uV,EEG3[uV],eeg 4: ear"),
    "numbers with names": CLEAN.replace("TP9,AF7,AF8,TP10", "ch4 (TP9),Channel 3: AF7,EEG1_AF8,ear (TP10)"),
    "one channel in millivolts": re.sub(r"(?m)^([\d.]+,-?[\d.]+)", r"\1e-3", CLEAN).replace("TP9", "TP9_mV"),
    "a title that names electrodes": "TP9 was loose, AF7 was fine\n" + CLEAN,
    "a time zone and a date": re.sub(r"(?m)^(?=\d)", "CET,2/1/2026 23:59,", "timezone,date," + CLEAN),
    "channels in another order": re.sub(r"(?m)^([^,]*),([^,]*),([^,]*),", r"\3,\2,\1,", CLEAN),
}


@pytest.mark.parametrize("way", SAVED)
def test_reads_as_the_clean_file(way, tmp_path):
    assert_as_clean(read(tmp_path, SAVED[way]))


@pytest.mark.parametrize(
    ("start", "index"),
    [("\ufeff", ""), ("0,1,2,3,4,5,6,7\n", ""), (",0,1,2,3,4,5,6,7\n", "{},")],
    ids=["a BOM", "pandas", "pandas with its index"],
)
def test_brainflow_saved_again(start, index, tmp_path):
    rows = (
        f"{index.format(row)}{row // 12},{','.join(map(str, VALUES_UV[:, row]))},0,"
        f"{UNIX_S + row / 256},{MARKERS.get(row, 0)}\n"
        for row in ROWS
    )
    assert_as_clean(read(tmp_path, start + "".join(rows)))


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_note_that_is_not_utf_8_prints_no_traceback(tmp_path):
    assert_as_clean(read(tmp_path, f"{CLEAN}Fin de s\u00e9ance\n".encode("cp1252")))


def test_markers_in_a_windows_code_page(tmp_path):
    label = "d\u00e9but de la s\u00e9ance"
    recording = read(tmp_path, text_of(VALUES_UV, markers={300: label}).encode("cp1252"))
    assert [marker.label for marker in recording.markers] == [label]


@pytest.mark.parametrize(
    ("labels", "places"),
    [
        ("TP9_alpha,TP9 filtered,TP9 left,AF7 quality,AF7_raw", {0: 2, 1: 4}),
        ("TP9_filtered,AF7_filtered,eeg_1,eeg_2", {0: 2, 1: 3}),
        ("Fp1-F7,Fp2-F8,TP9-TP10,TP90", {}),
        ("ch1 (O1),ch2 (O2),ch3 (C3),ch4 (C4)", {}),
        ("TP9 (left ear; good contact),AF7 (near Fp1),AF8/Fp2,TP10 signal quality", {0: 0, 1: 1, 2: 2}),
        ("Fp1,Fp2,AF7,AF8", {1: 2, 2: 3}),
    ],
)
def test_the_plainest_label_is_the_signal(labels, places):
    assert find_electrodes(labels.split(",")) == places


def test_three_numbered_channels_are_another_sensor(tmp_path):
    with pytest.raises(InputError, match="no columns named TP9"):
        read(tmp_path, CLEAN.replace("TP9,AF7,AF8,TP10", "ch1,ch2,ch3,id"))


def test_rows_sorted_newest_first_are_refused(tmp_path):
    with pytest.raises(InputError, match="run backwards"):
        read(tmp_path, "\n".join([HEADER, *reversed(lines(VALUES_UV))]))


@pytest.mark.parametrize(
    "way", ["blank rows", "CR", "an unnamed marker column", "a last line cut off", "UTF-16"]
)
def test_the_size_of_the_pieces_changes_nothing(way, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_file, "HEAD_BYTES", 500)
    monkeypatch.setattr(csv_file, "PIECE_BYTES", 3001)
    assert_as_clean(read(tmp_path, SAVED[way]))


def test_a_marker_that_is_held_counts_once_even_across_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_file, "HEAD_BYTES", 500)
    monkeypatch.setattr(csv_file, "PIECE_BYTES", 3001)
    held = dict.fromkeys(range(300, 1500), "1") | dict.fromkeys(range(1500, 2000), "2")
    assert_as_clean(read(tmp_path, text_of(VALUES_UV, markers=held)))


@pytest.mark.parametrize(
    ("origin_s", "per_s"),
    [(UNIX_S, 1e3), (UNIX_S, 1e6), (UNIX_S, 1e9), (0, 1e3), (0, 1), (45_000 * 86_400, 1 / 86_400)],
)
def test_the_time_unit_comes_from_the_rate(origin_s, per_s, tmp_path):
    assert_as_clean(
        read(tmp_path, text_of(VALUES_UV, [repr((origin_s + row / 256) * per_s) for row in ROWS], MARKERS))
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%f+01:00",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%y %I:%M:%S.%f %p",
        "%M:%S.%f",
    ],
)
def test_dates_in_any_spelling_carry_on_past_midnight(spelling, tmp_path):
    start = datetime(2026, 2, 1, 23, 59, 56)
    stamps = [(start + timedelta(seconds=row / 256)).strftime(spelling) for row in ROWS]
    assert_as_clean(read(tmp_path, text_of(VALUES_UV, stamps, MARKERS)))


@pytest.mark.parametrize("change_h", [1, -1])
def test_daylight_saving_is_no_gap(change_h, tmp_path):
    start = datetime(2026, 3, 29, 1, 59, 56)
    stamps = [str(start + timedelta(seconds=row / 256, hours=change_h * (row >= 1024))) for row in ROWS]
    assert_as_clean(read(tmp_path, text_of(VALUES_UV, stamps, MARKERS)))


@pytest.mark.parametrize(
    ("name", "stored_uv", "expected_uv"),
    [
        ("maker", (COUNTS + 2048) * 1650 / 4095, VALUES_UV),
        ("maker", COUNTS * 1650 / 4095, VALUES_UV),  # with its offset already taken off
        ("athena", (COUNTS + 8192) * 1450 / 16383, COUNTS * 1450 / 16383),
        ("athena-as-12-bit", (COUNTS + 8192) * 1650 / 4095, COUNTS * 1450 / 16383),
        ("muselsl", (COUNTS + 1400) * STEP_UV, (COUNTS + 1400) * STEP_UV),  # a bad contact that sits high
        ("counts-12-bit", COUNTS + 2048, VALUES_UV),
        ("counts-14-bit", COUNTS + 8192, COUNTS * 1450 / 16383),
        ("counts-10-bit", COUNTS + 512, (COUNTS + 0.5) * 1682.815 / 1023 * 2000 / 4096 / (1650 / 4095)),
        ("muselsl", VALUES_UV * 1000, VALUES_UV),  # nanovolts
    ],
)
def test_the_scale_comes_from_the_step_between_values(name, stored_uv, expected_uv, tmp_path):
    recording = read(tmp_path, text_of(stored_uv))
    assert recording.scale == name
    np.testing.assert_allclose(joined(recording), expected_uv, atol=0.002)


def test_millivolts_that_do_not_say_so_are_known_by_their_step(tmp_path):
    assert_as_clean(read(tmp_path, re.sub(r"(?<=,)-?\d+\.\d+", r"\g<0>e-3", CLEAN)))


@pytest.mark.parametrize(
    "content",
    [
        text_of(VALUES_UV / VALUES_UV.std()),
        text_of(VALUES_UV / 1000),  # millivolts, rounded past their step
        text_of(COUNTS * 17.3 + 32768),
        CLEAN.replace("TP9", "TP9 (dB)"),
    ],
    ids=["standardised", "too small", "too large", "decibels"],
)
def test_units_are_a_cause(content, tmp_path):
    with pytest.raises(InputError, match=r"\bunit\b.*microvolts"):
        read(tmp_path, content)


def test_whole_numbers_around_zero_may_be_counts(tmp_path):
    (caveat,) = read(tmp_path, text_of(COUNTS)).caveats
    assert "read as microvolts" in caveat


def test_mind_monitor_with_athena_columns(tmp_path):
    header = "TimeStamp,RAW_TP9,RAW_AF7,RAW_AF8,RAW_TP10,AUX_1,Optics1,Elements"
    rows = [f"{line},5.5" for line in lines((COUNTS + 8192) * 1450 / 16383)]
    rows.insert(256, f"{UNIX_S + 1},,,,,,,/Marker/1")
    recording = read(tmp_path, "\n".join([header, *rows]))
    assert (recording.scale, recording.source, joined(recording).shape) == (
        "athena",
        "Mind Monitor CSV",
        (4, 2048),
    )
    assert [(round(marker.time_s, 2), marker.label) for marker in recording.markers] == [(1, "/Marker/1")]


def test_an_absent_electrode_is_nan(tmp_path):
    recording = read(tmp_path, CLEAN.replace("AF8", "Other"))
    assert recording.channels == ("TP9", "AF7", "TP10")
    assert np.isnan(joined(recording)).all(axis=1).tolist() == [False, False, True, False]


def without_clock(values):
    return "\n".join(line.partition(",")[2] for line in text_of(values).splitlines())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "is empty"),
        (HEADER, "no EEG samples"),
        ("\n".join(CLEAN.splitlines()[:50]), "49 EEG samples"),
        (CLEAN.replace(",1\n", ",1\n1700000001.2,3.5,oops,1.5,2.5,0\n"), "'oops' on line 303"),
        (text_of(VALUES_UV, ["1.7E+09"] * len(ROWS)), "do not advance"),
        (text_of(VALUES_UV, ["2/1/2026 23:59"] * len(ROWS)), "without seconds"),
        (text_of(VALUES_UV, [str(UNIX_S + row) for row in ROWS]), "one sample a second"),
        ("TimeStamp,Delta_TP9,Alpha_TP9\n2026-01-01 10:00:00,0.1,0.2\n", "only band powers"),
        (without_clock(counts(600)[:, ::256] * STEP_UV), "add a column named timestamps"),
        (without_clock(VALUES_UV * 0.913 + 850 + np.sin(np.arange(2048))), "add a column named timestamps"),
        ("time,left,right\n1,2,3\n", "no columns named TP9.*only time, left, right"),
        ("time,front,back,ppg1\n1,2,3,4\n", "no columns named TP9"),  # and not "the PPG file"
        ("time,TP9_alpha,AF7_alpha\n1,2,3\n", "only band powers"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_is_refused_with_the_cause(content, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, content)


@settings(
    max_examples=200,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from(["columns", "Muse Direct", "Muse Lab", "MusePlayer", "MusePlayer's OSC file"]),
    st.lists(
        st.tuples(
            st.integers(0, 30_000),
            st.integers(0, 30),
            st.text('0123456789,. ;/"\n\re-:nif\0\xe9', max_size=8),
        ),
        max_size=4,
    ),
)
def test_damage_gives_a_recording_or_a_message(tmp_path, layout, edits):
    text = LAYOUTS.get(layout, CLEAN)[:30_000]
    for place, length, insert in edits:
        text = text[:place] + insert + text[place + length :]
    try:
        recording = read(tmp_path, text)
    except InputError as error:
        assert str(error).startswith("recording ")  # noqa: PT017
    else:
        assert not np.isinf(joined(recording)).any()
        assert all(segment.sample_rate_hz > 100 for segment in recording.segments)


def test_what_is_written_reads_back_with_its_holes_gaps_markers_and_label(tmp_path):
    holed_uv = VALUES_UV.astype(np.float32)
    holed_uv[:, 600:612] = np.nan
    segments = (Segment(0.0, 256.0, holed_uv), Segment(60.0, 256.0, holed_uv))
    markers = (Marker(1.0, '=SUM(A1), "or"\nnot'), Marker(30.0, "in the gap"), Marker(61.0, "2"))
    write_muselsl(
        Recording(segments, 256.0, "simulator", markers=markers, simulated=True), tmp_path / "out.csv", UNIX_S
    )
    back = read_recording(tmp_path / "out.csv")
    assert back.simulated
    assert [segment.start_s for segment in back.segments] == pytest.approx([0, 60], abs=1e-4)
    np.testing.assert_allclose(joined(back), np.hstack([holed_uv] * 2), atol=0.001)
    assert [(round(marker.time_s, 3), marker.label) for marker in back.markers] == [
        (1, '\'=SUM(A1), "or" not'),
        (60, "in the gap"),
        (61, "2"),
    ]
