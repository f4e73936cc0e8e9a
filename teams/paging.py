from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination

ROWS_PER_PAGE = 50
# A search stops here, so that it reads its table once at most.
MAX_MATCHES = 1000
MAX_PAGE_SIZE = 1000
MAX_OFFSET = 10**9


class Paging(LimitOffsetPagination):
    """A `limit` above the largest page gives the largest page."""

    class Input(Schema):
        limit: int = Field(100, ge=1, description=f"At most {MAX_PAGE_SIZE} are returned.")
        offset: int = Field(0, ge=0, le=MAX_OFFSET)

    def __init__(self) -> None:
        super().__init__(max_limit=MAX_PAGE_SIZE)


def page_of(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any]) -> Page:
    """For a page in the browser."""
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
