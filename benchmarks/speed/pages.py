"""Every page, action, call and command, in a small project and a large one, on both profiles."""

import itertools
import json
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import httpx
import psycopg

from benchmarks.speed import workload
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import (
    installed,
    p50,
    seconds,
    wait_until_done,
    wait_until_ready,
)
from benchmarks.speed.report import Report, figure
from benchmarks.speed.visits import ACTIONS, CALLS, COMMANDS, PAGES, PLAN, RARE_WORD
from insights.rules.files.reading import read_rule_file
from tests.support.installation import Installation, wait_until
from tests.support.services import Postgres, Redis

REPEATS = 9
CANDIDATES = 200
QUERIES = 1000
# The short one fills a page too.
SHORT_RUN, LONG_RUN = 100, 20_000
PASSWORD = "an invented password"


def measure(report: Report, bench: Bench) -> None:
    embedded, keys = bench.server, {size: bench.key(size) for size in bench.sizes}
    for size in bench.sizes:
        _fill(bench, size)
    long_key = bench.key("long")
    _add_runs_of_two_lengths(embedded, long_key)
    _index_text(embedded)
    backup = embedded.folder / "backup.zip"
    report.note("`m2-server backup` of it all", figure(seconds(lambda: embedded.run("backup", backup)), " s"))
    visit(report, "embedded", embedded, keys, long_key)
    with (
        Postgres(for_benchmarks=True) as postgres,
        Redis() as redis,
        installed(postgres_url=postgres.url, redis_url=redis.url) as full,
    ):
        report.note("`m2-server restore` into PostgreSQL", figure(seconds(lambda: full.run("restore", backup)), " s"))
        report.note("… filling its text index, which a worker does", figure(_index_text(full), " s"))
        with psycopg.connect(full.variables["DATABASE_URL"], autocommit=True) as database:
            # Autovacuum would do this within minutes.
            database.execute("VACUUM ANALYZE")
        wait_until_ready(full.start())
        visit(report, "full", full, keys, long_key)


def _fill(bench: Bench, size: int) -> None:
    bench.with_rules(size)
    bench.with_runs(size, size)
    with bench.server.api(bench.key(size)) as api:
        for task in workload.tasks()[:CANDIDATES]:
            api.post("/insights", json={"trigger": task, "rule": f"Check the page before you act: {task}"})
        for task in workload.tasks()[-QUERIES:]:
            answer = api.post("/insights/query", json={"task": task, "context": workload.CONTEXT}).json()
            api.post("/feedback", json={"retrieval_id": answer["retrieval_id"], "outcome": "failure"})


def _add_runs_of_two_lengths(server: Installation, key: str) -> None:
    real = workload.write_runs(server.folder / "runs.jsonl", LONG_RUN // 5).read_text().splitlines()
    steps = [step for line in real for step in json.loads(line)["steps"]]
    runs = [{"id": f"{count} steps", "steps": steps[count:][:count]} for count in (SHORT_RUN, LONG_RUN)]
    with server.api(key) as api:
        wait_until_done(api, api.post("/uploads", files={"file": ("runs.jsonl", "\n".join(map(json.dumps, runs)))}))


def _index_text(server: Installation) -> float:
    return seconds(lambda: server.run("shell", "-c", "from common.text_index import catch_up; catch_up()"))


def _time_long_run(report: Report, profile: str, server: Installation, browser: httpx.Client, key: str) -> None:
    with server.api(key) as api:
        short, long = sorted(each["id"] for each in api.get("/trajectories").json()["items"])
    runs = f"{server.url}/p/plong/trajectories"
    report.within(
        f"{profile}: the page of a run of {LONG_RUN:,} steps, at a late step",
        _median_ms(lambda: browser.get(f"{runs}/{long}/?step={LONG_RUN - 1}")),
        (f"{SHORT_RUN} steps", _median_ms(lambda: browser.get(f"{runs}/{short}/"))),
        " ms",
    )


def _signed_in(server: Installation) -> httpx.Client:
    *_, link = wait_until(lambda: re.findall(r"http://\S+/setup/\S+", server.log))
    browser = httpx.Client(timeout=600)
    form = {"email": "a@example.com", "password": PASSWORD, "csrfmiddlewaretoken": browser.get(link).cookies["m2_csrf"]}
    browser.post(link, data=form)
    browser.headers["X-CSRFToken"] = browser.cookies["m2_csrf"]
    return browser


def _median_ms(request: Callable[[], httpx.Response]) -> float:
    def checked() -> None:
        if (answer := request()).is_error:
            raise RuntimeError(f"{answer.url} answered {answer.status_code}: {answer.text[:500]}")

    return 1000 * p50([seconds(checked) for _ in range(REPEATS)])


def visit(report: Report, profile: str, server: Installation, keys: dict[int, str], long_key: str) -> None:
    browser = _signed_in(server)
    times = {size: _time_project(server, browser, key, size) for size, key in sorted(keys.items())}
    small, large = min(keys), max(keys)
    for group, names in [("page or action", [*PAGES, *ACTIONS]), ("call", CALLS), ("command", COMMANDS)]:
        ranked = sorted(names, key=times[large].__getitem__, reverse=True)
        for name in ranked:
            print(f"  {times[small][name]:8.1f} ms {times[large][name]:8.1f} ms  {name}")
        if group == "page or action":
            report.note(
                f"{profile}: the slowest of {len(ranked)} pages and actions, `{ranked[0]}`",
                figure(times[large][ranked[0]], " ms"),
            )
            report.note(
                "… their median",
                *(figure(p50([times[size][name] for name in ranked]), " ms") for size in (large, small)),
            )
        else:
            report.note(
                f"{profile}: the slowest {group}, `{ranked[0]}`",
                *(figure(times[size][ranked[0]], " ms") for size in (large, small)),
            )
    for what, name in RARE_WORD.items():
        report.note(f"{profile}: a rare word in {what}", *(figure(times[size][name], " ms") for size in (large, small)))
    _time_long_run(report, profile, server, browser, long_key)
    # The largest project was visited last, so the file is its own.
    exported = (server.folder / "exported.yaml").read_bytes()
    parsing = 1000 * seconds(lambda: read_rule_file("exported.yaml", exported))
    report.within(f"{profile}: `m2 rules plan`", times[large][PLAN], ("parsing the file", parsing), " ms")
    name = "approve"
    report.within(
        f"{profile}: publishing one change", times[large][name], (f"{small:,} rules", times[small][name]), " ms"
    )


def _time_project(server: Installation, browser: httpx.Client, key: str, size: int) -> dict[str, float]:
    browser.base_url = httpx.URL(f"{server.url}/p/p{size}/")
    api = server.api(key)
    mined, *candidates = (each["id"] for each in api.get("/insights?status=candidate&limit=1000").json()["items"])
    unused = iter(candidates[::-1])
    approved = (f"rule-{number}" for number in itertools.count(10))
    values: dict[str, Any] = {
        "mined": mined,
        "run": api.get("/trajectories?limit=1").json()["items"][0]["id"],
        "retrieval": api.post("/insights/query", json={"task": workload.tasks()[0]}).json()["retrieval_id"],
        "last_page": size // 50,
        "last_offset": size - 100,
    }
    times = {name: _median_ms(lambda name=name: browser.get(name.format(**values))) for name in PAGES}
    times |= {name: _median_ms(lambda name=name: api.get(name.format(**values))) for name in CALLS}
    for name, action in ACTIONS.items():

        def act(action: Any = action) -> httpx.Response:
            path, form = action(unused, approved)
            return browser.post(path.format(**values), data=form, headers={"HX-Request": "true"})

        times[name] = _median_ms(act)
    variables = server.environment() | {"M2_URL": server.url, "M2_API_KEY": key, "M2_CLIENT_DIR": str(server.folder)}
    for name in COMMANDS:
        command = [sys.executable, "-c", "from m2client.cli import main; main()", *name.split()[1:]]
        times[name] = 1000 * seconds(
            lambda command=command: subprocess.run(
                command, cwd=server.folder, env=variables, check=True, capture_output=True
            )
        )
    return times
