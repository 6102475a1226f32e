"""Two APIs behind a proxy and two of each worker, with no disk or clock in common. All EEG is simulated."""

import subprocess
import time
from datetime import datetime
from pathlib import Path

import pytest

from mindframes import Client
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.media import demo_video
from tests.cluster.cluster import APIS, CLOCKS_OFF_S, HOSTS, running_cluster
from tests.cluster.relaying import relay
from tests.stack import TOKEN, WORKERS, until

pytestmark = pytest.mark.only_on("several")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), lease_s=2, threads=1) as running:
        yield running


@pytest.fixture(scope="module")
def watch(cluster, talk):
    """Uploads through the first API, relays through the second, and gives the reel as each serves it."""
    samples_uv = simulate_recording(demo_video.INTEREST).segments[0].samples_uv
    first, second = (Client(cluster.url_of(api), TOKEN) for api in APIS)

    def watch(midway=lambda: None):
        viewing, faults = first.create_viewing(first.upload_video(talk).id), [midway]

        def after_each(share):
            if share >= 0.5 and faults:
                faults.pop()()

        assert relay(second, viewing.id, samples_uv, after_each) == 0
        assert not faults
        reel = first.make_reel(viewing.id, length="25%")
        second.download_reel(reel.id, cluster.folder / "reel.mp4")
        return [(one.start_s, one.end_s) for one in reel.moments], (cluster.folder / "reel.mp4").read_bytes()

    return watch


@pytest.fixture(scope="module")
def undisturbed(watch):
    return watch()


def test_the_reel_holds_what_interested_the_viewer(cluster, undisturbed):
    moments, _ = undisturbed
    assert all(any(start_s <= at_s < end_s for start_s, end_s in moments) for at_s in (50, 130))
    uploads, starts = ({api for api in APIS if posted(cluster, api, end)} for end in ("/videos", "/live"))
    assert (uploads, starts) == ({"api-1"}, {"api-2"})


def posted(cluster, api, route):
    return any(one.get("method") == "POST" and one["route"].endswith(route) for one in cluster.log(api))


def test_the_hosts_really_share_no_network_folder_or_clock(cluster):
    pids = {host: cluster.processes[host].pid for host in HOSTS}
    assert len({Path(f"/proc/{pid}/ns/net").readlink() for pid in pids.values()}) == len(HOSTS)
    assert len({Path(f"/proc/{pid}/root{cluster.data_dir}").stat().st_ino for pid in pids.values()}) == len(
        HOSTS
    )
    for host, off_s in CLOCKS_OFF_S.items():
        env = dict(
            pair.split("=", 1) for pair in Path(f"/proc/{pids[host]}/environ").read_text().split("\0")[:-1]
        )
        told_s = int(subprocess.check_output(["date", "+%s"], env=env))
        assert told_s - time.time() == pytest.approx(off_s, abs=30)


def test_each_api_tells_the_time_of_the_one_source(cluster):
    for api in APIS:
        with cluster.http_as(TOKEN, api) as http:
            made = http.post("/viewers", json={"name": api})
        assert made.headers["served-by"] == api
        assert datetime.fromisoformat(made.json()["created_at"]).timestamp() == pytest.approx(
            time.time(), abs=30
        )


@pytest.mark.parametrize("half", [1, 2])
def test_the_reel_is_the_same_when_half_of_the_hosts_die_for_good(cluster, watch, undisturbed, half):
    """Between the two runs, that is each API, whichever of them leads, and each worker."""
    hosts = [f"{service}-{half}" for service in ("api", *WORKERS)]
    try:
        assert watch(lambda: cluster.kill(*hosts)) == undisturbed
    finally:
        cluster.start(*(host for host in hosts if host not in cluster.processes))
        cluster.wait_until_ready()


@pytest.mark.parametrize("part", ["postgres", "s3", "redis"])
def test_the_reel_is_the_same_after_an_outage_that_readyz_reports(cluster, watch, undisturbed, part):
    def outage():
        cluster.kill(part)
        try:
            for url in map(cluster.url_of, APIS):
                until(lambda url=url: cluster.http.get(f"{url}/readyz").status_code == 503)
                assert cluster.http.get(url).is_success  # so nothing restarts it
        finally:
            cluster.start(part)

    assert watch(outage) == undisturbed
    cluster.wait_until_ready()
