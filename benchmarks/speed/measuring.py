import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np
import psycopg

from tests.support.installation import Installation, wait_until

# Contenders take turns in blocks: a query at a time would have each run on the caches that the last one left.
BLOCK = 50
PATIENCE_SECONDS = 3600


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latencies(search: Callable[[str], object], tasks: Sequence[str]) -> list[float]:
    return [1000 * seconds(lambda task=task: search(task)) for task in tasks]


def interleaved(
    contenders: dict[str, Callable[[str], object]], tasks: Sequence[str], block: int = BLOCK
) -> dict[str, list[float]]:
    """Milliseconds for each task. Each contender sees each task once."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(tasks), block):
        for name, search in contenders.items():
            # Lets the last contender's threads stop spinning and its batch be written.
            time.sleep(0.6)
            latencies(search, [f"Warm up, round {start} and {turn}" for turn in range(3)])
            times[name] += latencies(search, tasks[start : start + block])
    return times


def p50(times: Sequence[float]) -> float:
    return float(np.percentile(times, 50))


def p99(times: Sequence[float]) -> float:
    return float(np.percentile(times, 99))


@contextmanager
def installed(**options: Any) -> Iterator[Installation]:
    installation = Installation(**{"postgres_url": "", "redis_url": ""} | options)
    try:
        yield installation
    finally:
        installation.remove()


def wait_until_ready(installation: Installation) -> None:
    with httpx.Client(base_url=installation.url) as client:

        def ready() -> bool:
            with suppress(httpx.TransportError):
                return client.get("/readyz").is_success
            return False

        wait_until(ready, timeout=PATIENCE_SECONDS)


def is_done(api: httpx.Client, accepted: httpx.Response) -> bool:
    upload = api.get(f"/uploads/{accepted.raise_for_status().json()['id']}").json()
    if upload["state"] == "failed" or upload["problems"]:
        raise RuntimeError(f"The upload failed: {upload}")
    return upload["state"] == "done"


def wait_until_done(api: httpx.Client, accepted: httpx.Response) -> None:
    started = time.monotonic()
    while not is_done(api, accepted):
        if (waited := time.monotonic() - started) > PATIENCE_SECONDS:
            raise TimeoutError("The upload is not done.")
        # Asking takes a core from the workers, so a long upload is asked about less often.
        time.sleep(min(0.03 + waited / 50, 1))


def import_rules(api: httpx.Client, rules: list[dict[str, Any]]) -> None:
    file = ("rules.jsonl", "\n".join(map(json.dumps, rules)))
    wait_until_done(api, api.post("/insights/import", files={"file": file}, data={"approve": "true"}))


def send_runs(api: httpx.Client, path: Path) -> httpx.Response:
    with path.open("rb") as file:
        return api.post("/uploads", files={"file": file})


class UploadTimes(NamedTuple):
    """Seconds from sending the file."""

    to_candidates: float
    # Until every candidate has also been embedded and compared with the bank.
    to_compared: float


def upload_times(server: Installation, key: str, path: Path) -> UploadTimes:
    with server.api(key) as api:
        took = seconds(lambda: wait_until_done(api, send_runs(api, path)))
    return UploadTimes(took, took + seconds(lambda: wait_until(lambda: _is_idle(server), timeout=PATIENCE_SECONDS)))


def _is_idle(server: Installation) -> bool:
    url = server.variables.get("DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(server.data_dir / "m2.sqlite3")) as database:
        return not database.execute("SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running')").fetchall()
