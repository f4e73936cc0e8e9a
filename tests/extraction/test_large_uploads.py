"""Uploads of several batches: mining that begins early, many candidates, and long runs."""

import tracemalloc

from django.utils import timezone

from common import batches
from extraction import mining
from extraction.tasks.mining import notice_failed_uploads
from insights.actions.relations import uncompared
from jobs.kinds import JobKind
from jobs.runner import run_jobs
from tests.extraction.runs import call, heavy_parcel, log, mended, run
from trajectories import storage
from trajectories.ingest import read_upload


def mine_now(project):
    run_jobs(project.jobs.filter(kind=JobKind.MINE))


def begin_reading(api, project, runs):
    """Plays the first worker, which stores a batch for each item that is taken from the result."""
    api.post("/uploads", files={"file": next(iter(log(*runs).items()))}).raise_for_status()
    return read_upload(project.uploads.get())


def results(project):
    candidates = project.insights.values_list("latest__rule", "latest__examples", "latest__number", "why", "failures")
    return sorted(candidates), sorted(project.profiles.values_list("trajectory__run_id", "group"))


def test_a_second_worker_mines_during_an_upload_and_changes_no_result(
    api, project, work, make_project, make_api, make_key, monkeypatch
):
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    runs = [heavy_parcel(number, outcome="success" if number % 3 else "failure") for number in range(1, 9)]
    runs.append(runs[0])
    alone = make_project()
    begin_reading(make_api(make_key(alone)), alone, runs)
    work(alone)

    for _ in begin_reading(api, project, runs):
        mine_now(project)
        assert not project.insights.exists()
        mined = project.trajectories.filter(mined=True, grouped=True).count()
    mine_now(project)

    assert mined == 8
    assert project.insights.get().evidence_count == 8
    assert results(project) == results(alone)


def test_what_was_mined_early_is_concluded_from_if_the_upload_fails(api, project, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    reading = begin_reading(api, project, map(heavy_parcel, range(1, 9)))
    next(reading), next(reading)
    mine_now(project)
    reader = project.jobs.filter(kind=JobKind.READ_LOGS)
    reader.update(state="failed", finished_at=project.jobs.get(kind=JobKind.MINE).finished_at)

    notice_failed_uploads()
    mine_now(project)
    notice_failed_uploads()

    assert project.insights.get().evidence_count == 4
    assert not project.jobs.filter(kind=JobKind.MINE, state="queued").exists()


def test_a_job_embeds_and_compares_the_candidates_past_the_first_few(api, project, work, monkeypatch):
    monkeypatch.setattr(mining, "KEYS_PER_BATCH", 1)
    monkeypatch.setattr(mining, "COMPARED_AT_ONCE", 1)
    tools = ["weigh", "label", "stamp"] * 2
    list(begin_reading(api, project, [run(*mended(tool, f"Error: no {tool} is ready")) for tool in tools]))
    mine_now(project)
    assert (project.insights.count(), project.embeddings.count()) == (3, 1)

    elsewhere = project.jobs.create(kind=JobKind.MINE, state="running", subject="on another worker")
    run_jobs(project.jobs.filter(kind=JobKind.EMBED))
    assert project.embeddings.count() == 1
    elsewhere.delete()
    project.jobs.update(run_after=timezone.now())
    work()

    assert project.embeddings.count() == 3
    assert not uncompared(project).exists()


def test_long_runs_are_never_all_in_memory_to_be_mined_or_compared_with_short_copies(upload, project, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(storage, "RELATIVES_BYTES", 100_000)
    runs = [run(call("look"), call("read", "the same few words " * 10_000)) for _ in range(40)]
    upload(log(*runs))
    for each in runs:
        del each.steps[-1]
    project.trajectories.update(mined=False, grouped=False)

    tracemalloc.start()
    answer = upload(log(*runs))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert answer["duplicates"] == 40
    assert not project.trajectories.filter(mined=False).exists()
    assert peak < 40 * 190_000 / 2
