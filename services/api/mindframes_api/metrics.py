"""The whole server's metrics, for Prometheus. Every API process gives the same ones."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from mindframes_api.catalog import jobs as job_rows
from mindframes_api.pipeline.server import Server
from mindframes_shared.bus.client import DURATION_BUCKETS_S, PREFIX, QueueDepth

# Each is given even with no process, so that an alert has a zero to see.
SERVICES = ("ingest", "dsp", "classifier", "editor", "content")
_HTTP = "http"  # among Redis's counters, in the place of a message's kind


async def share_http_errors(server: Server) -> None:
    """Add this process's counts to those in Redis."""
    if counts := server.http_errors.copy():
        server.http_errors.clear()
        writes = server.bus.redis.pipeline()
        for (status, route), count in counts.items():
            writes.hincrbyfloat(f"{PREFIX}metrics", f"{_HTTP} {status} {route}", count)
        try:
            await writes.execute()
        except BaseException:
            server.http_errors.update(counts)
            raise


async def exposition(server: Server) -> bytes:
    bus = server.bus
    await share_http_errors(server)
    jobs, free_bytes = await asyncio.to_thread(lambda: (job_rows.counts(server.catalog), _free_bytes(server)))
    return generate_latest(
        _Snapshot(await bus.depths(), await bus.counters(), await bus.replicas(), jobs, free_bytes)
    )


def _free_bytes(server: Server) -> dict[str, int | None]:
    return {"store": server.storage.free_bytes(), "scratch": shutil.disk_usage(server.settings.data_dir).free}


def _gauge(
    name: str, about: str, labels: list[str], rows: Iterable[tuple[*tuple[str, ...], float]]
) -> Metric:
    gauge = GaugeMetricFamily(f"mindframes_{name}", about, labels=labels)
    for *values, number in rows:
        gauge.add_metric(list(map(str, values)), number)
    return gauge


@dataclass
class _Snapshot(Collector):
    depths: dict[str, QueueDepth]
    counters: dict[str, float]
    replicas: Mapping[str, int]
    jobs: list[tuple[str, str, int]]
    free_bytes: dict[str, int | None]

    def collect(self) -> Iterator[Metric]:
        waiting = ((queue, depth.waiting) for queue, depth in self.depths.items())
        pending = ((queue, depth.pending) for queue, depth in self.depths.items())
        replicas = ((service, self.replicas.get(service, 0)) for service in SERVICES)
        free = ((place, n_bytes) for place, n_bytes in self.free_bytes.items() if n_bytes is not None)
        yield _gauge("stream_lag", "Messages that no worker has taken", ["queue"], waiting)
        yield _gauge("stream_pending", "Messages being handled", ["queue"], pending)
        yield _gauge("jobs", "Jobs in the catalog", ["kind", "status"], self.jobs)
        yield _gauge("workers", "Worker processes heard from lately", ["service"], replicas)
        yield _gauge("free_bytes", "Room in the store, and for this API's uploads", ["place"], free)
        by_kind: dict[str, dict[str, float]] = defaultdict(dict)
        for name, value in self.counters.items():
            kind, _, field = name.partition(" ")
            by_kind[kind][field] = value
        yield _http_errors(by_kind.pop(_HTTP, {}))
        yield from _handled(by_kind)


def _http_errors(counts: dict[str, float]) -> Metric:
    errors = CounterMetricFamily("mindframes_http_errors", "Answers from 400 up", labels=["status", "route"])
    for name, count in counts.items():
        errors.add_metric(name.split(" ", 1), count)
    return errors


def _handled(by_kind: dict[str, dict[str, float]]) -> tuple[Metric, Metric]:
    outcomes = CounterMetricFamily("mindframes_messages", "Messages handled", labels=["kind", "outcome"])
    times = HistogramMetricFamily("mindframes_message_seconds", "Time to handle a message", labels=["kind"])
    for kind, fields in by_kind.items():
        counts = accumulate(fields.pop(f"within {edge_s}", 0) for edge_s in DURATION_BUCKETS_S)
        buckets = list(zip(map(floatToGoString, DURATION_BUCKETS_S), counts, strict=True))
        times.add_metric([kind], buckets, fields.pop("seconds", 0))
        for outcome, count in fields.items():
            outcomes.add_metric([kind, outcome], count)
    return outcomes, times
