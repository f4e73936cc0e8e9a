"""The promises of docs/operating.md, kept by real processes that are really killed."""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support.freezing import children, frozen
from tests.support.installation import Installation, finished, wait_until
from tests.support.programs import missing
from tests.support.runs import SAMPLE, lines, run
from tests.support.services import Postgres, Redis

pytestmark = [pytest.mark.slow, pytest.mark.one_profile, pytest.mark.timeout(600)]

RULE = {"id": "refunds", "rule": "Check the delivery date before promising a refund."}
QUERY = {"task": "A customer wants a refund for a delivery"}


@pytest.fixture
def install():
    """Gives an installation on either profile, with a PostgreSQL and a Redis that the test may stop."""
    with ExitStack() as stack:

        def make(profile, folder=None, **variables):
            postgres = stack.enter_context(Postgres(folder)) if profile == "full" else None
            redis = stack.enter_context(Redis()) if postgres else None
            if folder and not postgres:
                variables["M2_DATA_DIR"] = str(folder / "data")
            urls = {"postgres_url": postgres and postgres.url, "redis_url": redis and redis.url}
            installation = Installation(**urls, M2_LEASE_SECONDS="3", **variables)
            stack.callback(installation.remove)
            return installation, postgres, redis

        yield make


def send(api, runs):
    return api.post("/uploads", files={"file": ("runs.jsonl", lines(*runs))})


def sample_runs(batch, copies):
    runs = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    return [each | {"id": f"{batch}-{copy}-{each['id']}"} for copy in range(copies) for each in runs]


def approve_rule(api):
    api.post("/insights", json=RULE)
    assert api.post("/insights/refunds/approve", json={"revision": 1}).is_success


def working_processes(up):
    """The worker's pool: the grandchildren that run Celery."""
    with suppress(OSError):
        workers = [pid for pid in children(up.pid) if "celery" in Path(f"/proc/{pid}/cmdline").read_text()]
        return [pid for worker in workers for pid in children(worker)]


def kill_working_process(installation):
    with suppress(ProcessLookupError):
        os.kill(wait_until(lambda: working_processes(installation.processes[0]))[0], signal.SIGKILL)


@pytest.mark.parametrize("profile", ["embedded", "full"])
def test_an_accepted_upload_is_never_lost_or_counted_twice(install, profile):
    installation, postgres, redis = install(profile)
    api = installation.api(installation.create_key())
    installation.start()
    dice, accepted = random.Random(0), []
    for moment in range(20):
        runs = sample_runs(moment, copies=8)
        accepted.append((wait_until(lambda runs=runs: (answer := send(api, runs)).is_success and answer), len(runs)))
        time.sleep(dice.random())
        if moment % 4 == 0:
            installation.stop(signal.SIGKILL)
            installation.start()
        else:
            kill_working_process(installation)
        if redis and moment % 5 == 1:
            redis.client.flushall()
        if postgres and moment % 7 == 2:
            postgres.stop()
            postgres.start()
    ends = [finished(api, answer) for answer, _ in accepted]
    assert [(end["state"], end["trajectories"], end["duplicates"]) for end in ends] == [
        ("done", count, 0) for _, count in accepted
    ]
    assert api.get("/trajectories").json()["count"] == sum(count for _, count in accepted)

    undisturbed = installation.api(installation.create_key("undisturbed"))
    finished(undisturbed, send(undisturbed, [each for moment in range(20) for each in sample_runs(moment, copies=8)]))
    evidence = [
        sorted(each["evidence_count"] for each in one.get("/insights").json()["items"]) for one in (api, undisturbed)
    ]
    assert evidence[0] == evidence[1] != []


@pytest.fixture
def small_disk():
    folder = Path(tempfile.mkdtemp(prefix="m2-disk-"))
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", folder], capture_output=True).returncode:
        missing("mounting a small disk takes root on Linux")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
    folder.rmdir()


@pytest.mark.parametrize("profile", ["embedded", "full"])
def test_a_full_disk_refuses_new_uploads_and_loses_no_accepted_one(small_disk, install, profile):
    installation, postgres, _ = install(profile, small_disk)
    api = installation.api(installation.create_key())
    installation.start("--workers", 0)
    approve_rule(api)
    assert api.post("/insights/query", json=QUERY).json()["insights"]
    accepted = send(api, [run(number, steps=30) for number in range(2000)])
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**16))
    refused = api.post("/uploads", files={"file": ("large.jsonl", os.urandom(40 * 2**20))})
    assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
    assert api.post("/insights/query", json=QUERY).json()["insights"]
    if not postgres:
        installation.spawn("up", "--web", 0)
        wait_until(lambda: installation.log.count("full") > 1, what="the worker to meet the full disk")
    (small_disk / "filler").unlink()
    if postgres:
        postgres.stop()
        postgres.start()
        installation.spawn("up", "--web", 0)
    end = finished(api, accepted)
    assert (end["state"], end["trajectories"], end["duplicates"]) == ("done", 2000, 0)


def test_an_upload_larger_than_the_disk_leaves_the_disk_as_it_was(small_disk, install):
    installation, _, _ = install("embedded", small_disk)
    api = installation.api(installation.create_key())
    installation.start()
    assert api.post("/uploads", files={"file": ("large.jsonl", bytes(160 * 2**20))}).status_code == 503
    assert shutil.disk_usage(small_disk).used < 10 * 2**20
    assert finished(api, send(api, [run()]))["trajectories"] == 1


def test_queries_are_answered_as_stale_while_the_database_and_redis_are_away(install):
    installation, postgres, redis = install("full")
    api, unseen = (installation.api(installation.create_key()) for _ in range(2))
    installation.start()
    approve_rule(api)

    def ask():
        answer = api.post("/insights/query", json=QUERY).json()
        assert [each["id"] for each in answer["insights"]] == ["refunds"]
        return answer

    assert ask()["stale"] is False
    postgres.stop(), redis.stop()
    wait_until(lambda: ask()["stale"])
    assert unseen.post("/insights/query", json=QUERY).status_code == 503
    assert send(api, [run()]).status_code == 503
    postgres.start()
    wait_until(lambda: not ask()["stale"])
    accepted = send(api, [run()])
    redis.start()
    assert finished(api, accepted)["trajectories"] == 1


def test_a_worker_carries_on_when_redis_was_away_just_as_it_took_a_message(install):
    installation, _, redis = install("full")
    api = installation.api(installation.create_key())
    installation.start()
    finished(api, send(api, [run(1)]))
    [process] = working_processes(installation.processes[0])
    with frozen(process):
        # The worker holds a message for that process, so the next ones stay in Redis.
        wait_until(lambda: any(redis.client.llen(key) > 1 for key in redis.client.scan_iter(_type="list")))
        redis.stop()
    time.sleep(1)
    redis.start()
    assert finished(api, send(api, [run(2)]))["trajectories"] == 1


@pytest.mark.parametrize("profile", ["embedded", "full"])
def test_a_retired_rule_stops_in_every_web_process(install, profile):
    installation, _, _ = install(profile)
    key = installation.create_key()
    installation.start("--web", 2, "--workers", 0)

    def served_counts():
        def ask(_):
            with installation.api(key) as connection:
                return len(connection.post("/insights/query", json=QUERY).json()["insights"])

        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(ask, range(16)))

    assert served_counts() == {0}
    approve_rule(installation.api(key))
    wait_until(lambda: served_counts() == {1}, timeout=30)
    installation.api(key).post("/insights/refunds/retire", json={"revision": 1})
    wait_until(lambda: served_counts() == {0}, timeout=30)


def test_a_job_that_keeps_killing_its_worker_fails_with_its_reason_and_blocks_nobody(install, tmp_path):
    (tmp_path / "poisoned.py").write_text(
        "from m2site.settings import *\nCELERY_IMPORTS = ['poison']\nM2_LEASE_SECONDS = 1\n",
    )
    (tmp_path / "poison.py").write_text(
        "import os, trajectories.ingest as ingest\n"
        "read = ingest.read_logs\n"
        "ingest.read_logs = lambda files: os.kill(os.getpid(), 9) if files[0].name == 'poison' else read(files)\n"
    )
    installation, _, _ = install("full", DJANGO_SETTINGS_MODULE="poisoned")
    installation.import_paths.append(tmp_path)
    api = installation.api(installation.create_key())
    installation.start()
    poison = api.post("/uploads", files={"file": ("poison", b"{}")})
    assert finished(api, send(api, [run()]))["state"] == "done"
    end = finished(api, poison)
    assert (end["state"], "Gave up after 5 attempts. The worker stopped" in end["reason"]) == ("failed", True)


def test_a_huge_upload_does_not_starve_another_project(install):
    installation, _, _ = install("embedded")
    huge, small = (installation.api(installation.create_key(name)) for name in ("huge", "small"))
    installation.start()
    accepted = send(huge, [run(number, steps=5) for number in range(100_000)])
    wait_until(lambda: huge.get("/trajectories?limit=1").json()["count"])
    assert finished(small, send(small, [run()]))["state"] == "done"
    assert huge.get(f"/uploads/{accepted.json()['id']}").json()["state"] == "running"
