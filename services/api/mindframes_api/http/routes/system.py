"""Health, metrics, and which workers are there."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import accumulate

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from mindframes_api.http.auth import Anyone, Owner
from mindframes_api.http.schemas.library import System, Worker
from mindframes_api.server import TheServer
from mindframes_shared.bus.client import DURATION_BUCKETS_S, QueueDepth

router = APIRouter(tags=["system"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_health(server: TheServer) -> dict[str, str]:
    """Needs no token. 200 once requests can be served."""
    await server.bus.redis.ping()
    return {"status": "ok"}


@router.get("/v1/system")
async def read_system(caller: Anyone) -> System:
    workers = [
        Worker(service=service, name=name) for service, name in await caller.server.jobs.find_workers()
    ]
    return System(version=version("mindframes"), workers=workers)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(caller: Owner) -> Response:
    """For Prometheus, over all workers."""
    bus, catalog = caller.server.bus, caller.server.catalog
    jobs = catalog.run("SELECT kind, status, count(*) FROM jobs GROUP BY kind, status")
    snapshot = _Snapshot(await bus.depths(), await bus.counters(), list(map(tuple, jobs)))
    return Response(generate_latest(snapshot), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Snapshot(Collector):
    depths: dict[str, QueueDepth]
    counters: dict[str, float]
    jobs: list[tuple[str, str, int]]

    def collect(self) -> Iterator[Metric]:
        lag = GaugeMetricFamily(
            "mindframes_stream_lag", "Messages that no worker has taken", labels=["queue"]
        )
        pending = GaugeMetricFamily("mindframes_stream_pending", "Messages being handled", labels=["queue"])
        for queue, depth in self.depths.items():
            lag.add_metric([queue], depth.waiting)
            pending.add_metric([queue], depth.pending)
        jobs = GaugeMetricFamily("mindframes_jobs", "Jobs in the catalog", labels=["kind", "status"])
        for kind, status, count in self.jobs:
            jobs.add_metric([kind, status], count)
        yield from (lag, pending, jobs, *self._handled())

    def _handled(self) -> tuple[Metric, Metric]:
        outcomes = CounterMetricFamily("mindframes_messages", "Messages handled", labels=["kind", "outcome"])
        times = HistogramMetricFamily(
            "mindframes_message_seconds", "Time to handle a message", labels=["kind"]
        )
        by_kind: dict[str, dict[str, float]] = defaultdict(dict)
        for name, value in self.counters.items():
            kind, _, field = name.partition(" ")
            by_kind[kind][field] = value
        for kind, fields in by_kind.items():
            counts = accumulate(fields.pop(f"within {edge_s}", 0) for edge_s in DURATION_BUCKETS_S)
            buckets = list(zip(map(floatToGoString, DURATION_BUCKETS_S), counts, strict=True))
            times.add_metric([kind], buckets, fields.pop("seconds", 0))
            for outcome, count in fields.items():
                outcomes.add_metric([kind, outcome], count)
        return outcomes, times
