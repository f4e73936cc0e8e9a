"""Our server against itself: restarting, recording, sharing the machine with an upload, and ten times the rules."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.speed import workload
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import (
    installed,
    interleaved,
    is_done,
    latencies,
    p50,
    p99,
    seconds,
    send_runs,
    wait_until_done,
    wait_until_ready,
)
from benchmarks.speed.report import Report, figure
from benchmarks.speed.wire import QueryConnection
from tests.support.installation import ROOT, Installation, wait_until

TIMED_QUERIES = 800
TIMES_LARGER = 10
LOAD_ALONE = """
import sys, numpy
from insights.embedding.encoders import load_encoder
load_encoder().encode(["ready"]), numpy.load(sys.argv[1])
"""


def measure(report: Report, bench: Bench) -> None:
    size, server = max(bench.sizes), bench.server
    bench.with_rules(size)
    server.stop()
    _restart(report, size, server)
    _recording(report, server, bench.key(size))
    _larger(report, size, server, bench.key(size))
    _beside_an_upload(report, size, bench)


def _restart(report: Report, size: int, server: Installation) -> None:
    vectors = server.folder / "vectors.npy"
    np.save(vectors, np.ones((size, 384), np.float32))
    alone = seconds(lambda: subprocess.run([sys.executable, "-c", LOAD_ALONE, vectors], cwd=ROOT, check=True))
    restart = seconds(lambda: wait_until_ready(server.start()))
    report.within(f"restart until ready, {size:,} rules", restart, ("loading encoder and vectors", alone), " s")
    server.stop()


def _copy(server: Installation, copy: Installation) -> Path:
    copy.data_dir.mkdir()
    shutil.copy(server.data_dir / "secret_key", copy.data_dir)
    path = copy.data_dir / "m2.sqlite3"
    with closing(sqlite3.connect(server.data_dir / path.name)) as source, closing(sqlite3.connect(path)) as target:
        source.backup(target)
    return path


def _side_by_side(key: str, *servers: Installation) -> list[float]:
    for server in servers:
        wait_until_ready(server.start())
    connections = {server.url: QueryConnection(server.port, key) for server in servers}
    # Long turns, so that each server writes its batches while it is being timed.
    return list(map(p50, interleaved(dict(connections), workload.tasks(), block=250).values()))


def _recording(report: Report, server: Installation, key: str) -> None:
    with installed(DJANGO_SETTINGS_MODULE="benchmarks.speed.unrecorded") as unrecorded:
        _copy(server, unrecorded)
        recorded, bare = _side_by_side(key, server, unrecorded)
    report.within("query p50 with recording", recorded, ("without", bare), " ms")
    server.stop()


def _larger(report: Report, size: int, server: Installation, key: str) -> None:
    with installed() as large:
        _multiply_bank(_copy(server, large))
        usual, larger = _side_by_side(key, server, large)
        report.within(f"query p50, {size * TIMES_LARGER:,} rules", larger, (f"{size:,} rules", usual), " ms")
        report.note("… peak memory of a process", figure(large.peak_megabytes(), " MB"))
    server.stop()


def _multiply_bank(path: Path) -> None:
    """Copies each rule, its vector mixed with two others'. Encoding them all would add a quarter of an hour."""
    dice = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as database, database:
        stored = b"".join(row[0] for row in database.execute("SELECT vector FROM insights_embedding"))
        vectors = np.frombuffer(stored, ">f2").astype(np.float32).reshape(-1, 384)

        def mixed(vector: bytes) -> bytes:
            mix = np.frombuffer(vector, ">f2") + 0.4 * vectors[dice.integers(len(vectors), size=2)].sum(axis=0)
            return (mix / np.linalg.norm(mix)).astype(">f2").tobytes()

        database.create_function("mixed", 1, mixed)
        step = 10**7
        for table in ("insights_insight", "insights_revision", "insights_publication", "insights_embedding"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for copy in range(1, TIMES_LARGER):
                special = {
                    "signature": "''",
                    "slug": f"slug || '-{copy}'",
                    "vector": "mixed(vector)",
                    "trigger": f"trigger || ' {copy}'",
                }
                keys = {
                    name: f"{name} + {copy * step}"
                    for name in columns
                    if re.fullmatch("((insight|revision|latest|live)_)?id", name)
                }
                values = ", ".join((special | keys).get(name, f'"{name}"') for name in columns)
                database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE id < {step}")


def _beside_an_upload(report: Report, size: int, bench: Bench) -> None:
    server = bench.server
    bench.restart()
    ask, tasks = QueryConnection(server.port, bench.key(size)), workload.tasks()
    runs = workload.write_runs(server.folder / "runs.jsonl", size // 10)
    idle = latencies(ask, tasks[:TIMED_QUERIES])
    with server.api(bench.key("busy")) as api:
        accepted = send_runs(api, runs)
        wait_until(lambda: api.get("/trajectories?limit=1").json()["count"])
        busy = latencies(ask, tasks[-TIMED_QUERIES:])
        if is_done(api, accepted):
            print("The upload was done before the queries were, so the next figure flatters.")
        wait_until_done(api, accepted)
    report.within("query p99 while an upload is processed", p99(busy), ("idle", p99(idle)), " ms")
