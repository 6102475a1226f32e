"""Lists a page at a time, newest first. A cursor stays right while things are added and deleted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query

from mindframes_api.catalog.database import Catalog, R
from mindframes_api.http.schemas.common import Page
from mindframes_api.server import TheServer

T = TypeVar("T")


@dataclass(frozen=True)
class Pager:
    catalog: Catalog
    limit: int
    before: int

    def page(self, kind: type[R], show: Callable[[R], T], conditions: dict[str, Any]) -> Page[T]:
        """Each condition is SQL with one parameter, and is left out if its value is None."""
        used = {sql: value for sql, value in conditions.items() if value is not None} | {
            "seq < ?": self.before
        }
        query = f"{' AND '.join(used)} ORDER BY seq DESC LIMIT ?"
        records = self.catalog.select(kind, query, *used.values(), self.limit + 1)
        shown = records[: self.limit]
        return Page(
            items=list(map(show, shown)), next=str(shown[-1].seq) if len(records) > len(shown) else None
        )


async def _pager(
    server: TheServer,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$", description="`next` of the page before")] = "",
) -> Pager:
    return Pager(server.catalog, limit, int(cursor) if cursor else 2**62)


Paging = Annotated[Pager, Depends(_pager)]
