"""From an upload to candidates, with no language model."""

import json
import re
import sqlite3
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from benchmarks.speed import workload
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import installed, p50, seconds, upload_times
from benchmarks.speed.report import Report, figure
from insights.embedding.encoders import load_encoder
from tests.support.installation import Installation
from tests.support.services import Postgres, Redis

ADDED_RUNS, ADDITIONS = 100, 5
SESSIONS = 200


def measure(report: Report, bench: Bench) -> None:
    size, server = max(bench.sizes), bench.server
    tenth = size // 10
    bench.with_runs("warm", 200)
    varied = bench.with_runs("tenth", tenth)
    small_memory = f"of {tenth:,}: {figure(server.peak_megabytes(), ' MB')}"
    repeated = "repeated", 1000 * bench.with_runs("repeated", tenth, varied=False).to_candidates / tenth
    took = bench.with_runs(size, size).to_candidates
    memory = server.peak_megabytes()
    runs = workload.write_runs(server.folder / "runs.jsonl", size, varied=True)
    bare = "parse, embed the task, insert", seconds(lambda: _parse_embed_insert(runs, server.folder / "bare.sqlite3"))
    each = 1000 * varied.to_candidates / tenth
    report.within(f"{size:,} varied runs from upload to candidates", took, bare, " s")
    report.within("… for each run", 1000 * took / size, (f"of {tenth:,}", each), " ms")
    report.note("… peak memory of a process", figure(memory, " MB"), small_memory)
    report.within(f"each of {tenth:,} varied runs, to candidates", each, repeated, " ms")
    report.within("… until all are embedded and compared", 1000 * varied.to_compared / tenth, repeated, " ms")
    _adding(report, bench, size, f"{size:,}")
    _long_sessions(report, min(SESSIONS, size // 10))
    _two_workers(report, 4 * tenth)


def _adding(report: Report, bench: Bench, project: int | str, held: str) -> None:
    """To the project and to a new one in turn, since one upload is over too soon to be timed well."""
    firsts = [max(bench.sizes) + turn * ADDED_RUNS for turn in range(ADDITIONS)]
    times = [[bench.with_runs(each, ADDED_RUNS, first).to_candidates for each in (project, "new")] for first in firsts]
    to_full, to_new = map(p50, zip(*times, strict=True))
    report.within(f"adding {ADDED_RUNS} runs to {held}", to_full, ("to a new project", to_new), " s")


def _long_sessions(report: Report, count: int) -> None:
    """On installations of their own, since a process's peak never falls."""
    peaks = []
    for sessions in (count // 10, count):
        with installed() as server, installed() as restored:
            bench = Bench(server, [0])
            bench.restart()
            bench.with_runs("warm", 200)
            upload_times(server, bench.key("long"), workload.write_sessions(server.folder / "runs.gz", sessions))
            worker, backup = server.peak_megabytes(), server.folder / "backup.zip"
            peaks.append([worker, _peak_of(server, "backup", backup), _peak_of(restored, "restore", backup)])
            if sessions == count:
                _adding(report, bench, "long", f"{count} runs of 2 MB")
    for name, few, many in zip(["the server", "`backup`", "`restore`"], *peaks, strict=True):
        report.within(f"peak memory of {name}, {count} runs of 2 MB", many, (f"of {count // 10}", few), " MB")


def _peak_of(server: Installation, *command: object) -> float:
    process, peak = server.spawn(*command), 0.0
    # The kernel's own figure for a child includes the memory of its parent at the fork.
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1]) / 1024
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(server.log)
    return peak


def _parse_embed_insert(runs: Path, path: Path) -> None:
    encoder = load_encoder()
    with runs.open() as lines, closing(sqlite3.connect(path)) as database:
        database.execute("DROP TABLE IF EXISTS runs")
        database.execute("CREATE TABLE runs (run TEXT, vector BLOB)")
        while batch := list(islice(lines, 1000)):
            vectors = encoder.encode([json.loads(line)["task"] for line in batch])
            database.executemany("INSERT INTO runs VALUES (?, ?)", zip(batch, map(bytes, vectors), strict=True))
            database.commit()


def _two_workers(report: Report, count: int) -> None:
    rates: dict[str, list[float]] = {"repeated": [], "varied": []}
    with Postgres(for_benchmarks=True) as postgres, Redis() as redis:
        for workers in (1, 2):
            with installed(postgres_url=postgres.url, redis_url=redis.url) as server:
                bench = Bench(server, [count])
                bench.restart("--workers", workers)
                bench.with_runs("warm", 600)
                for name, rate in rates.items():
                    rate.append(count / bench.with_runs(name, count, varied=name == "varied").to_candidates)
    for name, (one, two) in rates.items():
        report.ahead(f"two workers, one upload of {count:,} {name} runs, full profile", two, ("one", one), " runs/s")
