"""`python -m tests.cluster.chart_check VALUES.yaml`: prove the chart on the cluster that kubectl points to.

The values must name an empty database and bucket. It installs in a new namespace that enforces the
"restricted" Pod Security Standard, and removes that namespace afterwards.
"""

import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from mindframes import Client
from tests.backends import free_ports
from tests.cluster.reels import Reels
from tests.support import ROOT

NAMESPACE = f"mindframes-check-{secrets.token_hex(3)}"
KUBECTL = ["kubectl", "--namespace", NAMESPACE]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def install(*options):
    waiting = ("--wait", "--timeout", "10m", "--namespace", NAMESPACE)
    run("helm", "upgrade", "--install", "mindframes", ROOT / "chart", "-f", sys.argv[1], *waiting, *options)


def pods(component):
    return run(
        *KUBECTL, "get", "pods", "-o", "name", "-l", f"app.kubernetes.io/component={component}"
    ).split()


@contextmanager
def forwarded(pod, port):
    with subprocess.Popen(
        [*KUBECTL, "port-forward", pod, f"{port}:8000"], stdout=subprocess.DEVNULL
    ) as running:
        try:
            yield
        finally:
            running.terminate()


def check(folder):
    install("--set", "api.replicas=2")
    (port,), (first, second) = free_ports(1), pods("api")
    token = run(*KUBECTL, "exec", first, "--", "mindframes", "token").partition("#token=")[2]
    reels = Reels(Client(f"http://127.0.0.1:{port}", token), folder)
    with forwarded(second, port):
        undisturbed = reels.file_of(reel_id := reels.start())
        print("The migration ran, every pod is ready, and one API makes a reel with the other's token.")
        again = reels.midway()
        run(*KUBECTL, "delete", "--grace-period=1", first, *pods("editor"), *pods("redis"))
        assert reels.file_of(again) == undisturbed
        print("With an API, the editor and Redis deleted midway, the reel is the same.")

    install("--set", "api.replicas=1,settings.LOG_LEVEL=debug")
    run(*KUBECTL, "wait", "--for=delete", "--timeout=2m", second)
    with forwarded("service/mindframes-api", port):
        assert reels.file_of(reel_id) == undisturbed
    print("The token and the reel outlive an upgrade.")


if __name__ == "__main__":
    run("kubectl", "create", "namespace", NAMESPACE)
    try:
        run("kubectl", "label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(scratch))
    except BaseException:
        print(run(*KUBECTL, "get", "events,pods"), file=sys.stderr)
        raise
    finally:
        run("kubectl", "delete", "namespace", NAMESPACE, "--wait=false")
