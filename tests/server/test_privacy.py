"""Exporting and erasing a viewer."""

import io
import json
import zipfile
from contextlib import suppress

from mindframes_ingest.formats.read import read_recording
from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.media import demo_video
from tests.server.routes import new_viewer
from tests.stack import until

NOTE = "quixotrombone"


def found(needles, folder):
    contents = []
    for path in folder.rglob("*"):
        with suppress(OSError):  # a folder, a socket, or just removed
            contents += [bytes(path), path.read_bytes()]
    return {name for name, needle in needles.items() if any(needle in content for content in contents)}


def test_the_export_holds_all_of_one_viewer_and_nothing_of_another(stack, viewing, eeg):
    client = stack.client
    own = client.create_viewing(viewing.video_id, "The exporter")
    client.upload_recording(own.id, eeg)
    client.set_playback(own.id, offset_s=3)
    client.edit(own.id, "keep", 5, 10, note="Mine")
    client.rate(own.id, {40: 5})
    reel = client.make_reel(own.id)

    archive = zipfile.ZipFile(io.BytesIO(stack.http.get(f"/viewers/{own.viewer_id}/export").content))
    files = {name.removeprefix(f"viewings/{own.id}/"): archive.read(name) for name in archive.namelist()}
    assert set(files) == {
        "viewer.json",
        "viewing.json",
        "scores.json",
        "recording.csv",
        "uploaded/eeg.csv",
        f"reels/{reel.id}.json",
        f"reels/{reel.id}.mp4",
    }
    assert files["uploaded/eeg.csv"] == eeg.read_bytes()
    assert files[f"reels/{reel.id}.mp4"] == stack.http.get(f"/reels/{reel.id}/file").content
    assert json.loads(files["viewer.json"])["name"] == "The exporter"
    about = json.loads(files["viewing.json"])
    assert (about["edits"][0]["note"], about["ratings"][0]["rating"]) == ("Mine", 5)
    assert about["playback_events"][0]["time_s"] == 3
    assert len(json.loads(files["scores.json"])["intervals"]) == 9


def test_erasure_leaves_no_trace_in_files_catalog_or_redis(stack, viewing, clip, tmp_path):
    client, own_eeg = stack.client, tmp_path / "zebrafinch.csv"
    write_muselsl(simulate_recording(demo_video.INTEREST, seed=77), own_eeg)
    viewer_id, http = new_viewer(stack, "Xanthippe Quibblesworth")
    upload = http.post("/videos", files={"file": ("marmalade.mp4", clip.read_bytes())}).json()
    done, live, waiting = (client.create_viewing(viewing.video_id, viewer_id) for _ in range(3))
    client.upload_recording(done.id, own_eeg)
    client.edit(done.id, "keep", 5.35, 9.35, note=NOTE)
    client.rate(done.id, {40: 5})
    reel = client.make_reel(done.id)
    http.get(f"/reels/{reel.id}/exports/md").raise_for_status()
    http.get(f"/viewers/{viewer_id}/export").raise_for_status()
    recording = client.request("POST", f"/viewings/{live.id}/live", json={"source": "simulator", "speed": 20})
    until(lambda: (stack.data_dir / "jobs" / recording["id"] / "live-features").exists())
    theirs = client.make_reel(viewing.id)
    pieces = stack.data_dir / "videos" / viewing.video_id / "pieces"
    assert any(pieces.iterdir())

    needles = {
        "name": b"Xanthippe",
        "note": NOTE.encode(),
        "file name": b"zebrafinch",
        "their video": b"marmalade",
        "upload": own_eeg.read_bytes()[-60:],
        "samples": read_recording(own_eeg).segments[0].samples_uv[0, 1000:1016].tobytes(),
    }
    ids = (viewer_id, upload["id"], done.id, live.id, waiting.id, reel.id, recording["id"])
    needles |= {one: one.encode() for one in ids}
    with stack.frozen("dsp"):  # so that samples are waiting in Redis
        client.upload_recording(waiting.id, own_eeg)
        until(lambda: stack.redis.xlen("mindframes:queue:samples"))
        assert found(needles, stack.data_dir) == set(needles)
        assert {"samples", recording["id"]} <= found(needles, stack.redis_dir)

        assert http.delete(f"/viewers/{viewer_id}").status_code == 204
        assert found(needles, stack.data_dir) == set()
        assert (stack.redis.xlen("mindframes:queue:samples"), pieces.exists()) == (0, False)
    # Once the workers have let go, the append-only file still says nothing, and so neither does Redis.
    until(lambda: any(line.get("job") == recording["id"] for line in stack.log("ingest")))
    with suppress(AssertionError):
        until(lambda: not found(needles, stack.redis_dir), 10)
    assert found(needles, stack.redis_dir) | found(needles, stack.data_dir) == set()
    assert found(needles, stack.folder) <= {reel.id, recording["id"]}  # the logs name jobs, and no more
    assert http.get("/me").status_code == 401
    assert stack.http.get(f"/reels/{theirs.id}/file").is_success
