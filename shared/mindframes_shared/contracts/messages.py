"""The kinds of thing that travel on the bus."""

from typing import Any, ClassVar, Generic, TypeVar

import msgspec

R = TypeVar("R")


class Message(msgspec.Struct, tag=True, frozen=True, kw_only=True):
    """Work for whichever worker reads `queue`, on behalf of one job. Handling it twice does no harm."""

    QUEUE: ClassVar[str]

    job_id: str = ""

    @property
    def queue(self) -> str:
        return self.QUEUE


class Job(Message, Generic[R], frozen=True, kw_only=True):
    """The first message of a job. The API keeps it until the store holds a result of type `R`."""

    RESULT: ClassVar[Any]
    # It lasts as long as a person likes, so it may outlive any number of workers.
    IS_OPEN_ENDED: ClassVar[bool] = False

    def needs(self) -> tuple[str | None, ...]:
        """The jobs that must be done before this one starts."""
        return ()


class Part(Message, frozen=True, kw_only=True):
    """One of the `total` parts into which a worker split a job, for any replica to take."""

    index: int
    total: int


class Provisional(Message, frozen=True, kw_only=True):
    """Work that only keeps a display up to date. If it fails or piles up it is dropped; its job goes on."""


class Notice(msgspec.Struct, frozen=True):
    """News for whoever is listening to `topic` right now. It is not stored."""

    topic: str
    event: str
    data: Any
