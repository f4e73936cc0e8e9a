"""Turning answered queries into redacted rows, with the context keys and the use of each rule that they show."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from django.db import connection

from insights.embedding.vector_column import to_bytes
from insights.rules.selection import Reason
from m2client.redaction import Redactor
from m2client.values import map_strings
from serving.answering import Choice, channel_of
from serving.experiments.enrolment import Enrolment
from serving.experiments.tallies import Change, count_in_experiments
from serving.models import Retrieval, Usage
from serving.records.context_keys import note_context_keys
from serving.records.outcomes import counting, settle_early_reports
from serving.schemas import Answer, Query, ServedInsight, ServedStepRule
from teams.models import Project
from trajectories.reading.cleaning import storable

# A longer task keeps its two ends.
MAX_STORED_TASK_CHARS = 20_000
# Roughly what an entry takes in memory, apart from its texts and vector.
ENTRY_BYTES = 1000
SERVED_BYTES = 150


class Asked(NamedTuple):
    """A retrieval that has not been redacted or written yet."""

    id: str
    project_id: int
    at: float
    query: Query
    release: int
    served: list[ServedInsight]
    encoder: str
    vector: bytes
    size: int
    enrolment: Enrolment | None
    # A rule on its topic fitted the task, even if `max_tokens` or an experiment then kept it out.
    fitted: bool
    step_rules: list[ServedStepRule]
    # How often a later turn has looked for its retrieval in vain.
    misses: int = 0

    @property
    def asked_at(self) -> datetime:
        return datetime.fromtimestamp(self.at, UTC)

    @classmethod
    def of(cls, id: str, project_id: int, query: Query, choice: Choice, answer: Answer) -> "Asked":
        vector = to_bytes(choice.task[0])
        texts = len(query.task) + len(msgspec.json.encode(query.context))
        size = ENTRY_BYTES + texts + len(vector) + SERVED_BYTES * (len(answer.insights) + len(answer.step_rules))
        encoder, served = choice.bank.encoder_name, answer.insights
        fitted = _has_topical_rule(query, choice) or (query.max_tokens is not None and _was_cut(choice))
        release, enrolment, steps = answer.release, choice.enrolment, answer.step_rules
        return cls(id, project_id, time.time(), query, release, served, encoder, vector, size, enrolment, fitted, steps)


def _has_topical_rule(query: Query, choice: Choice) -> bool:
    withheld = choice.enrolment.withheld if choice.enrolment else []
    rules = [rule for rule, _ in choice.selection.served]
    rules += [rule for rule in withheld if not (query.steps and rule.step)]
    return not all(rule.always or rule.general for rule in rules)


def _was_cut(choice: Choice) -> bool:
    too_long = {id for id, verdict in choice.selection.passed_over.items() if verdict.reason is Reason.MAX_TOKENS}
    always = choice.bank.index.audience(choice.release, choice.today, choice.facts).always
    return bool(too_long.difference(rule.id for rule in always))


def write_retrievals(project_id: int, batch: Sequence[Asked]) -> None:
    """Safe to repeat: a batch comes again when the database went away in the middle of it."""
    project = Project.objects.filter(pk=project_id).first()
    written = set(map(str, Retrieval.objects.filter(pk__in=[asked.id for asked in batch]).values_list("pk", flat=True)))
    if project is None or len(written) == len(batch):
        return
    redactor = project.redactor()
    retrievals = [_redacted(asked, redactor) for asked in batch if asked.id not in written]
    with counting(project_id):
        Retrieval.objects.bulk_create(retrievals)
        count_uses(project_id, (each["id"] for row in retrievals for each in row.served), retrievals[-1].created_at)
        count_in_experiments(Change(retrieval, runs=1) for retrieval in retrievals)
    settle_early_reports(project_id)
    note_context_keys(project, retrievals)


def _redacted(asked: Asked, redactor: Redactor) -> Retrieval:
    query = asked.query
    task = redactor.text(storable(query.task))
    if len(task) > MAX_STORED_TASK_CHARS:
        half = MAX_STORED_TASK_CHARS // 2
        task = f"{task[:half]}\n{task[1 - half :]}"
    # A vector of the task as it came would keep a trace of what was redacted.
    unchanged = task == query.task
    served = served_entries(asked)
    return Retrieval(
        id=asked.id,
        project_id=asked.project_id,
        task=task,
        context=redactor.value(map_strings(query.context, storable)) if query.context else {},
        k=query.k,
        max_tokens=query.max_tokens,
        channel=channel_of(query),
        release=asked.release,
        served=served,
        served_count=len(served),
        unanswered=bool(query.k and task.strip()) and not asked.fitted,
        withheld=withheld_entries(asked),
        assignments=asked.enrolment.assignments if asked.enrolment else [],
        created_at=asked.asked_at,
        vector=asked.vector if unchanged else b"",
        encoder=asked.encoder if unchanged else "",
    )


def served_entries(asked: Asked) -> list[dict[str, Any]]:
    """A step rule that is in the prompt too is listed once."""
    entries = {each.id: {"id": each.id, "revision": each.revision, "score": each.score} for each in asked.served}
    for rule in asked.step_rules:
        entries[rule.id] = {"id": rule.id, "revision": rule.revision, "score": None, "step": True}
    return list(entries.values())


def withheld_entries(asked: Asked) -> list[dict[str, Any]]:
    withheld = asked.enrolment.withheld if asked.enrolment else []
    return [{"id": rule.id, "revision": rule.revision} for rule in withheld]


def count_uses(project_id: int, ids: Iterable[str], at: datetime) -> None:
    times, moment = Counter(ids), connection.ops.adapt_datetimefield_value(at)
    table = Usage._meta.db_table
    # The ORM's upsert can replace a count but cannot add to it.
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} (project_id, slug, times, last_served_at) VALUES (%s, %s, %s, %s) "
            "ON CONFLICT (project_id, slug) DO UPDATE "
            f"SET times = {table}.times + excluded.times, last_served_at = excluded.last_served_at",
            [(project_id, slug, count, moment) for slug, count in times.items()],
        )
