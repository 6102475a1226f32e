"""`python -m tests.server.compose_check [OPTIONS FOR UP]`: prove docker-compose.yml on a real engine.

It runs as a project of its own, on a free port, and removes only that project's volumes.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mindframes import Client
from mindframes_ingest.formats.writers.muselsl import write_muselsl
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.media import demo_video
from tests.support import ROOT

UP = ["up", "--detach", "--wait", *sys.argv[1:]]
SCALED = ["--scale", "dsp=3", "--scale", "editor=3"]


def compose(*args):
    command = ["docker-compose", "--project-name", "mindframes-check", *args]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(folder):
    demo_video.write_demo_video(video := folder / "talk.mp4")
    write_muselsl(simulate_recording(demo_video.INTEREST), eeg := folder / "eeg.csv")

    compose(*UP)
    client = Client(compose("exec", "-T", "api", "mindframes", "token").strip())
    log = compose("logs")
    assert "docker-compose exec api mindframes token" in log
    assert compose("exec", "-T", "editor", "id", "-u").strip() != "0"
    assert compose("exec", "-T", "api", "stat", "-c", "%a", "/data").strip() == "700"
    published = compose("ps", "--format", "{{.Ports}}").replace(",", " ").split()
    assert [one.partition("->")[0] for one in published if "->" in one] == [
        client.url.replace("http://localhost", "127.0.0.1")
    ]
    print("One of each is healthy, not root, and published on loopback alone.")

    def start():
        viewing = client.create_viewing(client.upload_video(video).id)
        client.upload_recording(viewing.id, eeg)
        return client.start_reel(viewing.id, length="100%", reencode=True).id

    def file_of(reel_id):
        client.download_reel(client.reel(reel_id).id, folder / "reel.mp4")
        return (folder / "reel.mp4").read_bytes()

    undisturbed = file_of(first := start())
    print("An upload gives a reel.")

    for service in ("editor", "api", "redis"):
        reel_id = start()
        next(work for work in client.follow(reel_id) if work.progress > 0)
        compose("kill", "--signal", "SIGKILL", service)
        killed_s = time.time()
        compose(*UP)
        assert file_of(reel_id) == undisturbed
        done_s = int(compose("exec", "-T", "api", "stat", "-c", "%Y", f"/data/jobs/{reel_id}/result"))
        assert done_s >= int(killed_s), "the reel was done before the kill, which proves nothing"
        print(f"With {service} killed midway, the reel is the same.")

    compose(*UP, *SCALED)
    assert [len(compose("ps", "--quiet", service).split()) for service in ("dsp", "editor")] == [3, 3]
    assert file_of(start()) == undisturbed
    assert client.token not in compose("logs")
    print("Three dsp and three editors give the same reel, and no log has the token.")

    compose("down")
    compose(*UP)
    assert file_of(first) == undisturbed
    print("The token and the reel outlive the containers.")


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as free:
        os.environ["MINDFRAMES_PORT"] = str(free.getsockname()[1])
    try:
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch))
    except BaseException:
        print(compose("logs", "--tail", "20"), file=sys.stderr)
        raise
    finally:
        compose("down", "--volumes")
