"""Health, metrics, and which workers are there."""

import asyncio
from collections.abc import Awaitable
from importlib.metadata import version

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from redis.exceptions import RedisError

from mindframes_api.http.auth import Anyone, Owner, TheServer
from mindframes_api.http.schemas.library import System, Worker
from mindframes_api.metrics import exposition

READY_TIMEOUT_S = 4

router = APIRouter(tags=["system"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_health(server: TheServer) -> dict[str, str]:
    """Needs no token. 200 once requests can be served."""
    await server.bus.redis.ping()
    return {"status": "ok"}


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
async def check_readiness(server: TheServer) -> dict[str, str]:
    """Needs no token. 200 when the catalog, the store and the bus all answer, and otherwise 503."""
    checks = {
        "the catalog": asyncio.to_thread(server.catalog.check),
        "the store": asyncio.to_thread(server.storage.check),
        "Redis": server.bus.redis.ping(),
    }
    answers = await asyncio.gather(*map(_answers, checks.values()))
    if silent := [name for name, answered in zip(checks, answers, strict=True) if not answered]:
        detail = f"The server cannot reach {' or '.join(silent)}; try again shortly."
        raise HTTPException(503, detail, {"Retry-After": "1"})
    return {"status": "ok"}


async def _answers(check: Awaitable[object]) -> bool:
    try:
        await asyncio.wait_for(check, READY_TIMEOUT_S)
    except (OSError, RedisError):  # a TimeoutError is an OSError
        return False
    return True


@router.get("/v1/system")
async def read_system(caller: Anyone) -> System:
    workers = [
        Worker(service=service, name=name) for service, name in await caller.server.jobs.find_workers()
    ]
    return System(version=version("mindframes"), workers=workers)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def read_metrics(caller: Owner) -> Response:
    """For Prometheus, over all APIs and workers."""
    return Response(await exposition(caller.server), media_type=CONTENT_TYPE_PLAIN_0_0_4)
