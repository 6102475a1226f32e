"""`python -m tests.stored.make NAME`: keep a small data folder in today's format, as NAME.tar.xz.

Run it once for each release that changes what is stored. An archive that is already here never changes.
"""

import gzip
import json
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_ingest.simulator import simulate_recording
from tests.stack import TOKEN, Stack, until

LIKED = np.array([0, 1, 0, 0, 1, 0])  # intervals of 4 s
KEPT = ("catalog.sqlite3", "catalog.sqlite3-wal", "videos", "jobs", "token")


def fill(stack, folder):
    """Gives the token of a viewer who shares their data."""
    client, video_path, csv = stack.client, folder / "bars.mp4", folder / "eeg.csv"
    sources = ["-f", "lavfi", "-i", "testsrc=64x36:r=2:d=24", "-f", "lavfi", "-i", "anullsrc=r=8000:d=24"]
    subprocess.run(
        ["ffmpeg", "-v", "error", *sources, "-g", "2", "-pix_fmt", "yuv420p", video_path], check=True
    )
    video = client.upload_video(video_path)
    (folder / "bars.srt").write_text("1\n00:00:05,000 --> 00:00:07,000\nColoured bars.\n")
    client.upload_subtitles(video.id, folder / "bars.srt")
    for seed, viewer in enumerate(["lender", "me", "me", "me"]):
        asked = {"video_id": video.id, "viewer": viewer, "interval_s": 4}
        viewing = client.request("POST", "/viewings", json=asked)
        # Simulated, but not marked so, since models borrow only what they take for real.
        write_muselsl(replace(simulate_recording(np.repeat(LIKED, 4), seed=seed), simulated=False), csv)
        (folder / "eeg.csv.gz").write_bytes(gzip.compress(csv.read_bytes()))
        client.upload_recording(viewing["id"], folder / "eeg.csv.gz")
        client.rate(viewing["id"], {4 * at: 1 + 4 * int(liked) for at, liked in enumerate(LIKED)})
        if viewer == "lender":
            client.request("PATCH", f"/viewers/{viewing['viewer_id']}", json={"shares_data": True})
            token = client.request("POST", f"/viewers/{viewing['viewer_id']}/token")["token"]
    client.reel(client.request("POST", f"/videos/{video.id}/audience/reels", json={"length": "50%"})["id"])
    client.set_playback(viewing["id"], offset_s=0.5)
    client.edit(viewing["id"], "add", 10, 12, note="Look again")
    model = client.train(viewing["viewer_id"])
    client.request("PUT", f"/viewers/{viewing['viewer_id']}/model", json={"model_id": model.id})
    client.make_reel(viewing["id"], length="50%")

    live = client.create_viewing(video.id, "me")
    client.request(
        "POST",
        f"/viewings/{live.id}/live",
        json={"source": "replay", "replay_viewing_id": viewing["id"], "speed": 100},
    )
    until(lambda: client.request("GET", f"/viewings/{live.id}/recording")["status"] == "done")
    return token


def contents(client):
    """What a user can get back, by its address."""
    addresses = ["/viewers", "/videos", "/viewings", "/reels", "/search?q=bars", "/search?q=again"]
    addresses += [f"/videos/{video.id}/transcript" for video in client.videos()]
    addresses += [f"/viewers/{viewer.id}/models" for viewer in client.viewers()]
    for viewing in client.viewings():
        addresses += [f"/viewings/{viewing.id}/{part}" for part in ("playback", "edits", "ratings")]
    return {address: client.request("GET", address) for address in addresses}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "data").mkdir()
        (Path(name) / "data" / "token").write_text(TOKEN)
        with Stack(name, token="") as stack:
            (stack.data_dir / "lender").write_text(fill(stack, Path(name)))
            until(lambda: not stack.backlog())
            (stack.data_dir / "expected.json").write_text(json.dumps(contents(stack.client)))
        with tarfile.open(Path(__file__).with_name(f"{sys.argv[1]}.tar.xz"), "x:xz") as archive:
            for path in (stack.data_dir / kept for kept in (*KEPT, "lender", "expected.json")):
                archive.add(path, path.name)
