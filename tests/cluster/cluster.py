"""A server on ten hosts that share no disk and no clock: two APIs behind HAProxy, and two of each worker."""

import re
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from tests.backends import LOOPBACK, S3, Postgres, free_ports, program
from tests.cluster.network import Network
from tests.stack import WORKERS, Stack, service_of
from tests.support import ROOT

APIS = ("api-1", "api-2")
HOSTS = (*APIS, *(f"{service}-{n}" for service in WORKERS for n in (1, 2)))
# The hosts named -1 are right. S3 itself refuses a request whose clock is a quarter of an hour off.
CLOCKS_OFF_S = {"api-2": 240, "ingest-2": -300, "dsp-2": 420, "classifier-2": -180, "editor-2": 360}
# A host's folder is mounted over the one that holds them all.
_IN_OWN_FOLDER = 'mount --bind "$0" "$MINDFRAMES_DATA_DIR" && exec "$@"'


@contextmanager
def running_cluster(folder, **settings):
    with ExitStack() as parts:
        network, *backends = (parts.enter_context(part()) for part in (Network, Postgres, S3))
        yield parts.enter_context(Cluster(folder, network, *backends, **settings))


class Cluster(Stack):
    """`url` is the proxy. `url_of(api)` is a port of it that leads to that API for as long as it is up.

    PostgreSQL, S3 and Redis stay on loopback, and the proxy passes the hosts' connections on to them.
    """

    def __init__(self, folder, network, postgres, s3, **settings):
        super().__init__(folder, ("proxy", *HOSTS), column="several", backends=(postgres, s3), **settings)
        # A port that this machine's own Redis, if it has one, cannot be holding.
        (self.redis_port,) = free_ports(1)
        self.network, self.backends = network, {"postgres": postgres, "s3": s3}
        for host in HOSTS:
            network.add(host)
            self.folder_of(host).mkdir(parents=True)
        source = Path(__file__).with_name("wrong_clock.c")
        subprocess.run(
            [program("cc"), "-shared", "-fPIC", "-o", self.folder / "clock.so", source], check=True
        )

    def start(self, *names):
        for name in names:
            if name in HOSTS:
                self._start_host(name)
            elif name == "proxy":
                self._start_proxy()
            elif name in self.backends:
                self.backends[name].start()
            else:
                super().start(name)

    def kill(self, *names):
        for name in names:
            if name in self.backends:
                self.backends[name].kill()
            else:
                super().kill(name)

    def wait_until_ready(self):
        for backend in self.backends.values():
            backend.wait_until_ready()
        super().wait_until_ready()

    def _start_host(self, name):
        gateway, service = self.network.gateway, service_of(name)
        addresses = ("MINDFRAMES_DATABASE_URL", "AWS_ENDPOINT_URL")
        env = {key: self.env[key].replace(LOOPBACK, gateway) for key in addresses}
        env |= {
            "MINDFRAMES_REDIS_URL": f"redis://{gateway}:{self.redis_port}",
            "MINDFRAMES_WORKER_NAME": name,
        }
        env |= {"MINDFRAMES_DATA_DIR": str(self.data_dir), "MINDFRAMES_HOST": self.network.addresses[name]}
        if service != "api":
            env |= {"MINDFRAMES_DATABASE_URL": "", "MINDFRAMES_TOKEN": ""}  # as the chart has it
        if name in CLOCKS_OFF_S:
            env |= {"LD_PRELOAD": str(self.folder / "clock.so"), "CLOCK_OFF_S": str(CLOCKS_OFF_S[name])}
        there = [*self.network.on(name), "sh", "-c", _IN_OWN_FOLDER, self.folder_of(name)]
        self._spawn(name, [*there, *self._command(service)], env)

    def _start_proxy(self):
        """With the settings that docker-compose gives it, and addresses in place of its name service."""
        config = (ROOT / "compose" / "haproxy.cfg").read_text()
        config = re.sub(r"resolvers containers\n(    .*\n)+|    (bind|server-template) .*\n", "", config)
        lines = ["http-response set-header Served-By %s"]
        for name in ("api", *APIS):
            self.url_of(name)
            lines.append(f"bind fd@{self.listeners[name].fileno()}")
        for api in APIS:
            lines.append(f"server {api} {self.network.addresses[api]}:8000")
            lines.append(f"use-server {api} if {{ dst_port {self.listeners[api].getsockname()[1]} }}")
        targets = {one.port: f"{LOOPBACK}:{one.port}" for one in self.backends.values()}
        for port, target in (targets | {self.redis_port: f"unix@{self.redis_dir}/socket"}).items():
            lines += f"listen to-{port}", "mode tcp", "retries 0"
            lines += (
                f"bind {self.network.gateway}:{port} interface {self.network.bridge}",
                f"server it {target}",
            )
        (path := self.folder / "haproxy.cfg").write_text(config + "\n".join(lines) + "\n")
        descriptors = [listener.fileno() for listener in self.listeners.values()]
        self._spawn("proxy", [program("haproxy"), "-db", "-f", path], pass_fds=descriptors)

    def _is_ready(self, api):
        with suppress(httpx.TransportError):
            answer = self.http.get(f"{self.url_of(api)}/readyz")
            return answer.is_success and answer.headers["served-by"] == api
