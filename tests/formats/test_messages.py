"""Made-up tables with one message a row, laid out as each program does."""

import numpy as np
import pytest

from mindframes_ingest.formats.csv import file as csv_file
from mindframes_shared.domain.errors import InputError
from tests.formats.made_up import STEP_UV, UNIX_S, counts, joined, markers, read

VALUES_UV = counts() * STEP_UV


def messages(values_uv=VALUES_UV):
    """Each is a time, a sensor and its values."""
    for row, sample in enumerate(values_uv.T):
        time_s = UNIX_S + row / 256
        if row == 512:
            yield time_s, "annotation", ["go, now"]
        yield time_s, "eeg", [f"{value:.4f}" for value in sample]
        if row % 5 == 0:
            yield time_s, "acc", ["0.0", f"{row / 1e5}", "1.0"]
            yield time_s, "gyro", ["3.0", "4.0", "0.0"]
        if row % 16 == 0:
            yield time_s, "eeg/quantization", ["1", "1", "2", "1"]
            yield time_s, "notch_filtered_eeg", ["1.5"] * 4
            yield time_s, "optics", ["0.5"] * 16


def quoted(value):
    return f"'{value}'" if " " in value else value


def muse_player(prefix="/muse", rows=None, between=", "):
    return "".join(
        between.join([f"{time_s:.6f}", f"{prefix}/{sensor}", *map(quoted, values)]) + "\n"
        for time_s, sensor, values in rows or messages()
    )


def packed(line, header):
    rows = (
        line.format(
            s=time_s,
            ms=time_s * 1e3,
            us=time_s * 1e6,
            name=name,
            NAME=name.upper(),
            types="f" * len(values),
            data=",".join(values),
        )
        for time_s, name, values in messages()
    )
    return "\n".join([header, *rows])


DIRECT = packed('{us:.0f},{NAME},"{data}"', "Timestamp,PacketType,Data").replace("ACC,", "ACCELEROMETER,")
LAB = packed('{ms:.0f},/lab/{name},{types},"{data}"', "timestamp,osc_address,osc_type,osc_data")
LAYOUTS = {
    "Muse Direct": DIRECT,
    "Muse Direct in UTF-16": DIRECT.replace("\n", "\r\n").encode("utf-16"),
    "Muse Direct cut off": DIRECT + '\n1700000008000000,EEG,"1.0,2',
    "Muse Direct from a spreadsheet": packed("{us:.0f};{NAME};{data};;", "Timestamp;PacketType;Data;;"),
    "Muse Direct on Windows": muse_player("Person0"),
    "Muse Lab": LAB,
    "Muse Lab in another order": packed(
        '"{data}",{types},/lab/{name},{ms:.0f}', "osc_data,osc_type,osc_address,t"
    ),
    "Muse Lab with every cell quoted": packed('"{ms:.0f}","/lab/{name}","{types}","{data}"', "My talk"),
    "a script's lists": packed('{s}, /muse/{name}, "[{data}]"', "time, address, values"),
    "a script's rows, address first": packed("/muse/{name},{s},{data}", "type,time,a,b,c,d").replace(
        "go, now", "'go, now'"
    ),
    "MusePlayer": muse_player(),
    "MusePlayer with a BOM": "\ufeff" + muse_player(),
    "MusePlayer with decimal commas": muse_player(between=";").replace(".", ","),
    "MusePlayer's OSC file": "".join(
        f"{time_s:f} /muse/{name} {'f' * len(values)}  {' '.join(map(quoted, values))}\n"
        for time_s, name, values in messages()
    ),
    "named columns that sensors share": "time,type,TP9,AF7,AF8,TP10\n" + muse_player(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_gives_the_samples_motion_and_markers(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_file, "PIECE_BYTES", 50_000)
    recording = read(tmp_path, LAYOUTS[layout])
    np.testing.assert_allclose(joined(recording), VALUES_UV, atol=0.001)
    assert (recording.duration_s, recording.caveats) == (pytest.approx(8, abs=0.001), ())
    assert markers(recording) == [(2, "go, now")]
    assert np.nanmax(recording.motion.rotation_dps, axis=1).tolist() == [3, 4, 0]
    assert np.nanmax(recording.motion.acceleration_g, axis=1) == pytest.approx([0, 0.02045, 1])


def test_petals_stamps_before_the_values_are_not_samples(tmp_path):
    rows = [(t, name, ["7", "1700000000", "0.5", "90", "0.25", *values]) for t, name, values in messages()]
    np.testing.assert_allclose(
        joined(read(tmp_path, muse_player("/PetalStream", rows))), VALUES_UV, atol=0.001
    )


def test_filtered_eeg_is_read_if_there_is_no_other(tmp_path):
    rows = [(time_s, "notch_filtered_eeg", values) for time_s, name, values in messages() if name == "eeg"]
    np.testing.assert_allclose(joined(read(tmp_path, muse_player(rows=rows))), VALUES_UV, atol=0.001)


def test_eeg_that_starts_late_is_found(tmp_path):
    before = "".join(f"{UNIX_S - 60 + row / 100}, /muse/optics, 0.5, 0.5, 0.5\n" for row in range(6000))
    np.testing.assert_allclose(joined(read(tmp_path, before + muse_player())), VALUES_UV, atol=0.001)


@pytest.mark.parametrize("address", ["EEG", "/muse/eeg"])
def test_two_people_are_told_apart_by_a_column(address, tmp_path):
    rows = (
        f'{UNIX_S + row / 256},{name},{address},"{",".join(map(str, sign * sample))}"'
        for row, sample in enumerate(VALUES_UV.T)
        for name, sign in (("Muse-11", 1), ("Muse-22", -1))
    )
    content = "\n".join(["time,Device,type,data", *rows, ""])
    with pytest.raises(InputError, match=r"holds 2 headbands \(Muse-11, Muse-22\)"):
        read(tmp_path, content)
    np.testing.assert_allclose(joined(read(tmp_path, content, "#Muse-22")), -VALUES_UV, atol=0.001)


def test_two_people_are_told_apart_by_their_addresses(tmp_path):
    other_uv = counts(seed=1) * STEP_UV
    content = muse_player("Person0") + muse_player("Person1", messages(other_uv))
    with pytest.raises(InputError, match=r"2 headbands \(Person0, Person1\).*recording#Person0"):
        read(tmp_path, content)
    np.testing.assert_allclose(joined(read(tmp_path, content, "#person1")), other_uv, atol=0.001)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            "\n".join(line for line in LAB.splitlines() if "eeg" not in line),
            "only the messages /lab/acc, /lab/gyro",
        ),
        (
            "\n".join(line for line in DIRECT.splitlines() if "EEG" not in line),
            "only the messages ACCELEROMETER",
        ),
        (DIRECT.replace("ANNOTATION,", 'EEG,"1.5,oops,2.5,3.5"\n1,ANNOTATION,'), "'oops' on line 816"),
        (DIRECT.replace(".", ","), "decimal commas"),
        ("Timestamp,PacketType,Data\n", "none of its first rows is an EEG message"),
    ],
    ids=["Muse Lab", "Muse Direct", "a broken cell", "commas for both", "no rows"],
)
def test_is_refused_with_the_cause(content, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, content)
