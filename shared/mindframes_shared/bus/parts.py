"""Putting together a job that was split into parts: each is stored, and one worker joins them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from redis.exceptions import RedisError

from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.messages import Part
from mindframes_shared.storage.keys import RESULT, job_key

T = TypeVar("T")


@contextmanager
def gathered(part: Part, value: object, kind: type[T], context: Context) -> Iterator[list[T] | None]:
    """Store a part's value. Yield all the parts if this worker should now finish the job, or else None.

    Two workers may both be told to, if Redis is lost meanwhile. They then write the same result.
    """
    storage, names = context.storage, [f"part-{index}" for index in range(part.total)]
    part_keys = [job_key(part.job_id, name) for name in names]
    storage.write(part.job_id, names[part.index], value)
    stored = storage.sizes(job_key(part.job_id))
    if job_key(part.job_id, RESULT) in stored:
        storage.delete(part_keys[part.index])
        yield None
    elif all(key in stored for key in part_keys) and _may_join(part, context):
        yield [storage.read(part.job_id, name, kind) for name in names]
        storage.delete(*part_keys)
    else:
        yield None


def _may_join(part: Part, context: Context) -> bool:
    try:
        return context.wait_for(context.bus.claim_join(part.job_id, context.entry))
    except RedisError:
        return True
