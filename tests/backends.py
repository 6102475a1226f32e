"""A real PostgreSQL and a real S3 server (SeaweedFS), on loopback, which a test may kill and start again."""

import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx
import psutil
import psycopg
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support import ROOT, lacking, until

LOOPBACK = "127.0.0.1"
BUCKET = "mindframes"


def program(name, *folders):
    """From `folders`, from where `./run test` installs, or from PATH."""
    places = [*folders, *ROOT.glob(".tools/*/bin"), *os.get_exec_path(), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, places)))
    return found or lacking(f"{name} is not installed; `./run test` installs it where it can")


def free_ports(n):
    """Below the range that outgoing connections draw from, so that one is still free after a restart."""
    ports = []
    with ExitStack() as held:
        while len(ports) < n:
            with suppress(OSError):
                probe = socket.create_server((LOOPBACK, 10_000 + secrets.randbelow(20_000)))
                ports.append(held.enter_context(probe).getsockname()[1])
    return ports


class Backend:
    """A server with a folder of its own. It ends with this process, however that ends."""

    user = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"{type(self).__name__.lower()}-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.env = {"PATH": os.defpath, "HOME": str(self.folder)}
        self.process = None
        self._keeper = subprocess.Popen(
            ["sh", "-c", "read _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0
        )

    def __enter__(self):
        try:
            self.start()
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._keeper.communicate()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            options = {"cwd": self.folder, "env": self.env, "user": self.user, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command(), process_group=self._keeper.pid, **options)

    def kill(self):
        """SIGKILL, with its children."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)  # so that it makes no more of them
            children = psutil.Process(self.process.pid).children(recursive=True)
            for one in (*children, self.process):
                with suppress(psutil.NoSuchProcess):
                    one.kill()
            self.process.wait()
            until(lambda: not any(map(_is_alive, children)))

    def wait_until_ready(self):
        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
            with suppress(psycopg.OperationalError, httpx.TransportError, BaseError):
                return self.answers()

        until(answers, 120)


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


class Postgres(Backend):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        packaged = ("/usr/lib/postgresql", "*/bin"), ("/opt/homebrew/opt", "postgresql@*/bin")
        folders = [path for root, pattern in packaged for path in sorted(Path(root).glob(pattern))[::-1]]
        initdb = Path(program("initdb", *folders)).resolve()
        super().__init__()
        self.program, (self.port,) = initdb.with_name("postgres"), free_ports(1)
        self.password = secrets.token_hex(8)
        # Text sorts as in a language, as on most real servers, and not by its bytes as in SQLite.
        text = ("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        access = ("--username=mindframes", "--pwfile=password", "--auth=scram-sha-256")
        options = {"cwd": self.folder, "env": self.env, "user": self.user, "stdout": subprocess.DEVNULL}
        subprocess.run([initdb, "--no-sync", *text, *access, "data"], check=True, **options)

    def command(self):
        address = ("-h", LOOPBACK, "-p", str(self.port), "-k", "")
        return [self.program, "-D", "data", *address, "-N", "400", "--dynamic-shared-memory-type=mmap"]

    def __exit__(self, *_):
        if self.process:
            self.process.send_signal(signal.SIGQUIT)  # SIGKILL would leave its shared memory behind
            self.process.wait()
        super().__exit__()

    def url(self, database):
        return f"postgresql://mindframes:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def answers(self):
        return self._execute("SELECT 1")

    def create(self):
        """The name of a new, empty database."""
        self._execute(f"CREATE DATABASE {(name := f'test_{secrets.token_hex(6)}')}")
        return name

    def drop(self, database):
        self._execute(f"DROP DATABASE {database} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True, connect_timeout=10) as connection:
            return connection.execute(statement).statusmessage


class S3(Backend):
    def __init__(self):
        self.program = program("weed")
        super().__init__()
        ports = iter(free_ports(8))
        self.ports = {part: (next(ports), next(ports)) for part in ("master", "volume", "filer", "s3")}
        self.port = self.ports["s3"][0]
        keys = {"AWS_ACCESS_KEY_ID": "mindframes", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}
        self.env |= keys
        # All of them, always: a client without keys goes looking for a cloud's metadata service.
        self.variables = keys | {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_REGION": "us-east-1",
        }

    def __exit__(self, *_):
        super().__exit__()
        for part, (port, grpc_port) in self.ports.items():  # it has no option for where these go
            for name in (f"{part}-{port}", f"{part}-grpc-{grpc_port}"):
                Path(f"/tmp/seaweedfs-{name}.sock").unlink(missing_ok=True)

    def command(self):
        options = {"dir": self.folder, "ip": LOOPBACK, "ip.bind": LOOPBACK, "s3": "true"}
        options |= {"master.telemetry": "false", "master.peers": "none", "s3.port.iceberg": 0}
        options |= {"master.volumeSizeLimitMB": 1000, "volume.max": 100, "volume.minFreeSpace": "100MiB"}
        for part, (port, grpc_port) in self.ports.items():
            options |= {f"{part}.port": port, f"{part}.port.grpc": grpc_port}
        return [self.program, "-logtostderr", "server", *(f"-{k}={v}" for k, v in options.items())]

    def answers(self):
        """Whether it stores an object. The bucket is made through the filer, which asks for no signature."""
        with httpx.Client(trust_env=False, verify=False, timeout=30) as http:
            http.get(f"http://{LOOPBACK}:{self.port}/healthz")
            http.post(f"http://{LOOPBACK}:{self.ports['filer'][0]}/buckets/{BUCKET}/")
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        bucket = S3Store(BUCKET, config=self.variables, **options)
        # Twice, since once it has a volume it holds back writes until it has run for 15 s.
        return [bucket.put("ready", b"yes" * 10_000) for _ in range(2)]


@cache
def shared(kind):
    """This process's one server of that kind, started when first asked for."""
    backend = kind().__enter__()
    atexit.register(backend.__exit__)
    return backend
