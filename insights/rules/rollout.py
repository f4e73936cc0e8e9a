"""Which callers a partial rollout reaches."""

import json
from hashlib import blake2b
from typing import Any

from insights.rules.conditions import Facts

# The first of these that the caller sends identifies it.
CALLER_KEYS = ("user", "user_id", "userId", "user.id", "session", "session_id", "sessionId", "session.id")


def in_rollout(percent: int, *, salt: str, task: str, context: dict[str, Any] | None) -> bool:
    """Each caller has a fixed place from 0 to 99, so raising the percentage only ever adds callers."""
    sent = Facts(task, context).values
    identities = (sent[key] for key in CALLER_KEYS if any(sent.get(key, ())))
    caller = json.dumps([salt, next(identities, None) or [task, sent]], sort_keys=True)
    return int.from_bytes(blake2b(caller.encode(), digest_size=8).digest()) % 100 < percent
