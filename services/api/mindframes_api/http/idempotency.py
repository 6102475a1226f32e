"""Ids for new things, such that a POST retried with its `Idempotency-Key` makes nothing twice.

The key decides the id. So a retry finds what the first try made, even if the server died in between.
"""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, HTTPException, Request

from mindframes_api.catalog.database import Catalog, R
from mindframes_api.http.auth import Anyone


def new_id() -> str:
    return secrets.token_hex(12)


@dataclass(frozen=True)
class Idempotency:
    catalog: Catalog
    id: str
    has_key: bool

    def earlier(self, kind: type[R], request: object) -> R | None:
        """What an earlier try made. `request` is whatever tells this request from a different one."""
        if not self.has_key:
            return None
        fingerprint = _digest(self.id, request)
        record = self.catalog.find(kind, self.id)
        if record is None:
            self.catalog.run("REPLACE INTO idempotency VALUES (?, ?, ?)", self.id, fingerprint, time.time())
        elif self.catalog.run(
            "SELECT 1 FROM idempotency WHERE id = ? AND fingerprint != ?", self.id, fingerprint
        ):
            raise HTTPException(422, "This Idempotency-Key was used for a different request; send a new key.")
        return record


async def _creation(
    caller: Anyone,
    request: Request,
    idempotency_key: Annotated[str, Header(max_length=255, description="Makes a retry safe")] = "",
) -> Idempotency:
    keyed_id = _digest(caller.viewer_id, request.url.path, idempotency_key)
    return Idempotency(
        caller.server.catalog, keyed_id if idempotency_key else new_id(), bool(idempotency_key)
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


NewThing = Annotated[Idempotency, Depends(_creation)]
