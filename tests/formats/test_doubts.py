"""Made-up files whose clocks cannot be taken at their word."""

from datetime import datetime, timedelta
from itertools import permutations

import numpy as np
import pytest

from mindframes_ingest.formats.csv import file as csv_file
from mindframes_ingest.formats.summary import summarise
from mindframes_shared.domain.errors import InputError
from tests.formats.made_up import HEADER, STEP_UV, UNIX_S, counts, joined, lines, markers, read, text_of

VALUES_UV = counts(12) * STEP_UV
ROWS = np.arange(VALUES_UV.shape[1])
TIMES_S = UNIX_S + ROWS / 256
LINES = lines(VALUES_UV, markers={256: "a", 2560: "b"})


def stamped(header, *clocks, values_uv=VALUES_UV):
    stamps = [",".join(f"{time:.6f}" for time in times) for times in zip(*clocks, strict=True)]
    return text_of(values_uv, stamps).replace("timestamps", header)


def assert_whole(recording):
    np.testing.assert_allclose(joined(recording), VALUES_UV, atol=0.001)
    assert recording.duration_s == pytest.approx(12, abs=0.01)
    assert [(round(time_s), label) for time_s, label in markers(recording)] == [(1, "a"), (10, "b")]


@pytest.mark.parametrize("spacing_s", [0.0001, 0.001446, 0.002, 0.0036])
def test_stamps_in_bursts_are_a_steady_rate_with_nothing_lost(spacing_s, tmp_path):
    summary = summarise(
        read(tmp_path, stamped("lsl_ts", 900 + ROWS // 12 * 12 / 256 + ROWS % 12 * spacing_s))
    )
    assert (summary.true_rate_hz, summary.lost_samples, summary.caveats) == (pytest.approx(256), 0, ())


@pytest.mark.parametrize("rate_hz", [128, 200, 240.3, 250, 500, 683, 1000])
def test_a_rate_that_the_headband_does_not_have_is_named(rate_hz, tmp_path):
    (caveat,) = read(tmp_path, stamped("time", ROWS / rate_hz)).caveats
    assert f"gives {rate_hz:.0f} samples a second, where the headband takes 256" in caveat


def test_repeated_rows_are_not_a_faster_headband(tmp_path):
    with pytest.raises(InputError, match=r"512 samples a second.*rows are repeated"):
        read(tmp_path, "\n".join([HEADER, *np.repeat(LINES, 2)]))


@pytest.mark.parametrize("header", ["timestamps,unix_time", "time,wall clock (ms)", "lsl_ts,received_ts"])
@pytest.mark.parametrize("counted_s", [ROWS / 256, UNIX_S + (ROWS / 250).round(3), ROWS, ROWS * 0])
def test_the_real_clock_wins_over_a_counted_one(header, counted_s, tmp_path):
    real = (TIMES_S + 30 * (ROWS >= 1200)) * (1000 if "ms" in header else 1)
    for clocks in ((counted_s, real), (real, counted_s)):
        (gap,) = summarise(read(tmp_path, stamped(header, *clocks))).gaps
        assert (gap.before_sample, gap.duration_s) == (1200, pytest.approx(30, abs=0.01))


@pytest.mark.parametrize("header", ["Zeit (s)", "時刻", "timestamps,received", "time,host"])
@pytest.mark.parametrize("per_second", [1, 1000])
def test_a_clock_is_known_by_its_values_under_any_name(header, per_second, tmp_path):
    arrived_s = UNIX_S + ROWS // 12 * 12 / 256 + 10 * (ROWS >= 1200)
    clocks = [TIMES_S, arrived_s * per_second][-len(header.split(",")) :]
    assert read(tmp_path, stamped(header, *clocks)).duration_s == pytest.approx(22, abs=0.05)


@pytest.mark.parametrize("other", [ROWS // 12, ROWS // 150 / 2, np.sin(ROWS / 9), ROWS * 0 + UNIX_S])
def test_counters_and_measurements_are_no_clocks(other, tmp_path):
    assert "without a clock" in read(tmp_path, stamped("other", other)).source


@pytest.mark.parametrize(("per_second", "bits"), [(1e6, 32), (1e3, 32), (1e3, 16)])
def test_a_clock_that_overflows_carries_on(per_second, bits, tmp_path):
    recording = read(tmp_path, stamped("time", np.rint((ROWS / 256 - 5) * per_second) % 2**bits))
    np.testing.assert_allclose(joined(recording), VALUES_UV, atol=0.001)
    assert (recording.duration_s, recording.caveats) == (pytest.approx(12, abs=0.01), ())


@pytest.mark.parametrize(("names", "sensor"), [("PPG1,PPG2,PPG3", "PPG"), ("X,Y,Z", "motion")])
def test_another_sensors_file_joined_on_is_not_read_as_eeg(names, sensor, tmp_path):
    rows = [f"{UNIX_S + 13 + row / 64},{row},2,3" for row in range(200)]
    with pytest.raises(InputError, match=f"has the {sensor} file joined onto the EEG"):
        read(tmp_path, "\n".join([HEADER, *LINES, f"timestamps,{names}", *rows, ""]))


@pytest.mark.parametrize("second", [(counts(12) + 2048) * 1650 / 4095, VALUES_UV * 1000])
def test_two_scales_under_one_header_are_refused(second, tmp_path):
    with pytest.raises(InputError, match="do not share a scale"):
        read(tmp_path, stamped("time", TIMES_S) + stamped("time", TIMES_S + 60, values_uv=second))


@pytest.mark.parametrize("name", ["/muse/eeg_{}", "eeg[{}]", "Muse EEG {} (µV)", "Channel #{}"])
def test_numbered_channels_are_found_in_any_punctuation(name, tmp_path):
    text = text_of(VALUES_UV).replace("TP9,AF7,AF8,TP10", ",".join(map(name.format, range(4))))
    np.testing.assert_allclose(joined(read(tmp_path, text)), VALUES_UV, atol=0.001)


def test_a_row_number_is_no_clock(tmp_path):
    recording = read(tmp_path, stamped("time", ROWS))
    assert (recording.duration_s, "without a clock" in recording.source) == (12, True)


@pytest.mark.parametrize("order", list(permutations(range(3)))[1:])
@pytest.mark.parametrize("between", [[], [HEADER]])
def test_files_joined_in_the_wrong_order_are_put_right(order, between, tmp_path):
    rows = [row for third in order for row in [*between, *LINES[1024 * third : 1024 * (third + 1)]]]
    recording = read(tmp_path, "\n".join([HEADER, *rows]))
    assert_whole(recording)
    assert "wrong order" in recording.caveats[0]


def test_times_of_day_joined_backwards_do_not_pass_midnight(tmp_path):
    times = (
        datetime(2026, 2, 1, 10) + timedelta(seconds=row / 256 + 2400 * (row < 1024)) for row in ROWS.tolist()
    )
    recording = read(tmp_path, text_of(VALUES_UV, [time.strftime("%d/%m/%Y %H:%M:%S.%f") for time in times]))
    assert [round(segment.start_s) for segment in recording.segments] == [0, 2396]


@pytest.mark.parametrize("back_s", [3, 4, UNIX_S])
def test_a_clock_that_starts_again_keeps_the_order_and_is_named(back_s, tmp_path):
    recording = read(tmp_path, stamped("time", TIMES_S - back_s * (ROWS >= 1024)))
    np.testing.assert_allclose(joined(recording), VALUES_UV, atol=0.001)
    assert "goes back at 0:04" in recording.caveats[0]


def rewritten(rows, rewrite):
    return [rewrite(row.split(",")) for row in rows]


SECOND_FILES = {
    "another order": rewritten([HEADER, *LINES[2048:]], lambda c: ",".join([c[0], *c[4:0:-1], c[5]])),
    "an index and a BOM": ["\ufeff," + HEADER, *(f"{n},{row}" for n, row in enumerate(LINES[2048:]))],
    "semicolons": rewritten([HEADER, *LINES[2048:]], lambda c: ";".join(c[::-1]).replace(".", ",")),
    "milliseconds": ["time_ms,ch1,ch2,ch3,ch4,note", *(row.replace(".", "", 1) for row in LINES[2048:])],
}


@pytest.mark.parametrize("second", SECOND_FILES)
@pytest.mark.parametrize("piece_bytes", [3001, 1 << 21])
def test_files_with_different_headers_are_each_read_by_their_own(second, piece_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_file, "HEAD_BYTES", min(piece_bytes, 50_000))
    monkeypatch.setattr(csv_file, "PIECE_BYTES", piece_bytes)
    files = [HEADER, *LINES[:2048]], SECOND_FILES[second]
    for (one, other), line in ((files, 2050), (files[::-1], 1026)):
        recording = read(tmp_path, "\n".join(one + other))
        assert_whole(recording)
        assert f"different headers (line {line})" in recording.caveats[0]


def test_a_header_that_follows_with_no_line_break_is_found(tmp_path):
    assert_whole(
        read(tmp_path, "\n".join([HEADER, *LINES[:2048]]) + "\n".join(SECOND_FILES["another order"]))
    )


def test_the_same_header_with_other_separators_is_another_header(tmp_path):
    assert_whole(
        read(tmp_path, "\n".join([HEADER, *LINES[:2048], *rewritten([HEADER, *LINES[2048:]], ";".join)]))
    )


@pytest.mark.parametrize(
    ("second", "what"),
    [
        (stamped("time", TIMES_S + 20, values_uv=(counts(12) + 2048) * 1650 / 4095), "scale"),
        (
            text_of(
                VALUES_UV, [str(datetime(2026, 2, 1) + timedelta(seconds=r / 256)) for r in ROWS]
            ).replace("timestamps", "time"),
            "clock",
        ),
    ],
    ids=["scale", "clock"],
)
def test_files_from_unlike_programs_are_refused(second, what, tmp_path):
    with pytest.raises(InputError, match=f"do not share a {what}, the second from line 3074"):
        read(tmp_path, text_of(VALUES_UV) + second)
