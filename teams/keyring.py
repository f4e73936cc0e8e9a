"""The API keys that this process has verified, so that a query needs no database round trip."""

import math
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from common.errors import RateLimited
from common.threads import Repeating
from common.tokens import token_digest
from teams.models import ApiKey

LAST_USE_PRECISION = timedelta(minutes=1)


@dataclass(slots=True)
class _Verified:
    key: ApiKey
    # The key and its project as the database last gave them.
    row: tuple[Any, ...] = ()
    used: bool = False
    minute: int = 0
    requests: int = 0


_verified: dict[str, _Verified] = {}


def use_key(token: str, *, from_memory: bool = False) -> ApiKey | None:
    """Return the valid key that has this secret, with its project, and count one request against its rate limit."""
    digest = token_digest(token)
    entry = _verified.get(digest)
    if entry is None:
        if from_memory:
            return None
        key = _keys().filter(digest=digest, revoked_at=None).first()
        if key is None:
            return None
        entry = _verified[digest] = _Verified(key)
        _rechecking.start()
    now = time.monotonic()
    if entry.minute != now // 60:
        entry.minute, entry.requests = int(now // 60), 0
    entry.requests += 1
    entry.used = True
    if entry.requests > settings.M2_KEY_REQUESTS_PER_MINUTE:
        raise RateLimited("This key has made too many requests in one minute.", wait=math.ceil(60 - now % 60))
    return entry.key


def known_key(token: str) -> ApiKey | None:
    """Return the key if this process has verified it. No request is counted."""
    entry = _verified.get(token_digest(token))
    return entry.key if entry else None


def forget_key(key: ApiKey) -> None:
    _verified.pop(key.digest, None)


def recheck_keys() -> None:
    """Drop revoked keys and note use. While the database is away this raises, and verified keys keep working."""
    known = _verified.copy()
    if not known:
        return
    # Building the models is most of the work, so only rows that have changed are read a second time for that.
    with connection.cursor() as cursor:
        cursor.execute(_rows_query(tuple(entry.key.pk for entry in known.values())))
        rows = {row[0]: row for row in cursor.fetchall()}
    changed = [entry.key.pk for entry in known.values() if entry.row != rows.get(entry.key.pk)]
    live = _keys().filter(revoked_at=None).in_bulk(changed) if changed else {}
    for pk in changed:
        if pk not in live:
            rows.pop(pk, None)
    now = timezone.now()
    used = []
    for digest, entry in known.items():
        if entry.key.pk not in rows:
            _verified.pop(digest, None)
            continue
        key = entry.key = live.get(entry.key.pk, entry.key)
        entry.row = rows[key.pk]
        if entry.used and (key.last_used_at is None or now - key.last_used_at > LAST_USE_PRECISION):
            used.append(key.pk)
        entry.used = False
    _newly_used.update(used)
    if used:
        _noting_use.start()


def _keys() -> QuerySet[ApiKey]:
    return ApiKey.objects.select_related("project")


@lru_cache(1)
def _rows_query(pks: tuple[int, ...]) -> str:
    unchanging = ("digest", "prefix", "created_at", "project__created_at")
    return str(_keys().filter(pk__in=pks).defer(*unchanging).query)


def note_key_use() -> None:
    """Record when keys were last used.

    This has its own thread, because a write may wait for a lock and must not delay a revocation.
    """
    if used := _newly_used.copy():
        ApiKey.objects.filter(pk__in=used).update(last_used_at=timezone.now())
        _newly_used.difference_update(used)


_newly_used: set[int] = set()
_rechecking = Repeating(recheck_keys)
_noting_use = Repeating(note_key_use)
