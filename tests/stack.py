"""A real Redis and real service processes, each of which a test may kill and start again."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import redis

from mindframes import Client
from mindframes.commands.server.serve import REDIS_OPTIONS
from tests.support import MINDFRAMES

TOKEN = "a-token-for-tests-0123456789"
WORKERS = ("ingest", "dsp", "classifier", "editor")
WORKERS_KEY = "mindframes:workers"


def until(condition, timeout_s=60, every_s=0.05):
    """The first truthy value of `condition`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(every_s)
    return value


class Stack:
    """`settings` are MINDFRAMES_* variables, in lower case. A replica is named like `editor-2`."""

    def __init__(self, folder, names=("api", *WORKERS), data_dir=None, **settings):
        self.folder, self.names = Path(folder), names
        self.data_dir = Path(data_dir or self.folder / "data")
        self.processes = {}
        self.redis_dir = Path(tempfile.mkdtemp(prefix="redis-"))  # short enough for a socket
        self.redis = redis.Redis.from_url(f"unix://{self.redis_dir}/socket")
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://localhost:{self.listener.getsockname()[1]}"
        defaults = {"data_dir": self.data_dir, "redis_url": f"unix://{self.redis_dir}/socket", "token": TOKEN}
        self.env = os.environ | {f"MINDFRAMES_{k.upper()}": str(v) for k, v in (defaults | settings).items()}
        self.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={self.redis_dir}/none"  # no real Bluetooth
        self.client = Client(self.url, TOKEN)
        self.http = self.http_as(TOKEN)

    def __enter__(self):
        try:
            self.start("redis", *self.names)
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill(*self.processes)
        self.http.close()
        self.client.http.close()
        self.listener.close()
        shutil.rmtree(self.redis_dir)

    def wait_until_ready(self):
        until(self._has_redis)
        services = {name.partition("-")[0] for name in self.processes} - {"api", "redis"}
        until(lambda: services <= {one.split()[0].decode() for one in self.redis.zrange(WORKERS_KEY, 0, -1)})
        if "api" in self.processes:
            until(lambda: self.http.get(f"{self.url}/healthz").is_success)
            self.http.get("/system")  # so that the API has heard of them too

    def http_as(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"timeout": 120, "trust_env": False, "verify": False}  # certificates are slow to load
        return httpx.Client(base_url=f"{self.url}/v1", headers=headers, **options)

    def start(self, *names):
        for name in names:
            with (self.folder / f"{name}.log").open("a") as log:
                self.processes[name] = subprocess.Popen(
                    self._command(name.partition("-")[0]),
                    env=self.env,
                    stdout=log,
                    stderr=log,
                    pass_fds=[self.listener.fileno()] * (name == "api"),
                    process_group=0,
                )

    def kill(self, *names):
        """SIGKILL, with any ffmpeg that it started, as a container's end would."""
        for name in names:
            process = self.processes.pop(name)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @contextmanager
    def frozen(self, name):
        self.processes[name].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.processes[name].send_signal(signal.SIGCONT)

    def log(self, name):
        lines = (self.folder / f"{name}.log").read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def counters(self):
        return {k.decode(): float(v) for k, v in self.redis.hgetall("mindframes:metrics").items()}

    def backlog(self):
        """What Redis holds of any job: each job's key, and each queue that is not empty."""
        queues = [key for key in self.redis.keys("mindframes:queue:*") if self.redis.xlen(key)]
        return queues + self.redis.keys("mindframes:job:*")

    def _has_redis(self):
        with suppress(redis.RedisError):
            return self.redis.ping()

    def _command(self, service):
        if service == "redis":
            options = {"port": "0", "unixsocket": self.redis_dir / "socket", "dir": self.redis_dir}
            options |= REDIS_OPTIONS | {"rdbcompression": "no"}  # so that its files can be searched
            words = (word for name, value in options.items() for word in (f"--{name}", value))
            return [shutil.which("redis-server") or "valkey-server", *words]
        listener = ["--listener-fd", str(self.listener.fileno())] * (service == "api")
        return [*MINDFRAMES, "worker", service, *listener]


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probing:
        probing.bind(("127.0.0.1", 0))
        return probing.getsockname()[1]
