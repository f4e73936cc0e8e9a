"""Embedding new revisions and comparing them with the bank, and embedding whole banks when the encoder changes."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q, QuerySet
from more_itertools import chunked

from common.errors import Unavailable
from insights.actions.publishing import announce_change, locked_bank
from insights.actions.relations import COMPARED_STATUSES, relate, uncompared
from insights.embedding.legibility import legible_part
from insights.embedding.neighbours import Shortlister
from insights.embedding.store import (
    ENCODER_RETRY_SECONDS,
    REVISIONS_PER_BATCH,
    configured_encoder,
    embed_revisions,
    embed_with,
    encoder_in_use,
    require_encoder,
    unembedded,
)
from insights.models import Bank, Insight, Publication, Revision
from jobs.actions import enqueue
from jobs.handlers import Progress, RetryLater, Work
from jobs.kinds import JobKind
from jobs.models import UNFINISHED, Job, JobState
from teams.actor import WORKER
from teams.audit import audit
from teams.models import Project

COMPARED_AT_ONCE = 200
EMBEDDED_UNDER_LOCK = 20


def embed(job: Job) -> Work:
    # The encoder takes several cores, and would slow down the worker that writes the candidates that people wait for.
    if job.project.jobs.filter(kind=JobKind.MINE, state=JobState.RUNNING).exists():
        raise RetryLater("It waits until the miners have written their candidates.", seconds=1)
    embed_revisions(job.project, [])
    yield from _embed_missing(job.project, encoder_in_use(job.project))
    yield from _compare(job.project)


def change_encoder(job: Job) -> Work:
    """The old encoder answers until every revision has a vector from the new one."""
    project, encoder = job.project, configured_encoder()
    while not _switch(project, encoder):
        yield from _embed_missing(project, encoder)
    project.embeddings.exclude(encoder=encoder).delete()
    if Bank.objects.filter(project=project, matches_by_words=False).exists():
        yield from _embed_illegible(project, encoder)


def notice_new_encoder() -> None:
    behind = ~Q(encoder=configured_encoder()) | Q(matches_by_words=False)
    for bank in Bank.objects.filter(behind).exclude(encoder="").select_related("project"):
        if not bank.project.jobs.filter(kind=JobKind.CHANGE_ENCODER, state__in=UNFINISHED).exists():
            enqueue(bank.project, JobKind.CHANGE_ENCODER)


def _embed_missing(project: Project, encoder: str) -> Work:
    pks = list(unembedded(project, encoder).order_by("pk").values_list("pk", flat=True))
    done = 0
    for batch in chunked(pks, REVISIONS_PER_BATCH):
        with _awaiting_encoder():
            embed_with(encoder, project, list(_texts(batch)))
        done += len(batch)
        yield Progress(done, len(pks))


def _embed_illegible(project: Project, name: str) -> Work:
    """Vectors from before text was matched by its words cannot be compared with today's tasks in that language."""
    with _awaiting_encoder():
        encoder = require_encoder(name)
    pks = list(Revision.objects.filter(insight__project=project).values_list("pk", flat=True))
    for batch in chunked(pks, REVISIONS_PER_BATCH):
        illegible = [
            each.pk
            for each in _texts(batch)
            if any(legible_part(encoder, text).share < 1 for text in (each.trigger, each.rule, *each.examples))
        ]
        for few in chunked(illegible, EMBEDDED_UNDER_LOCK):
            # Read again under the lock, since an example may have been erased meanwhile.
            with locked_bank(project) as bank:
                embed_revisions(project, list(_texts(few)), again=True)
                announce_change(bank, Publication.objects.filter(revision__in=few))
        yield Progress(note="Reading rules in other languages")
    with locked_bank(project) as bank:
        bank.matches_by_words = True
        bank.save()


def _compare(project: Project) -> Work:
    pks = list(uncompared(project).order_by("pk").values_list("pk", flat=True))
    shortlister = Shortlister(project, COMPARED_STATUSES, len(pks))
    for batch in chunked(pks, COMPARED_AT_ONCE):
        with _awaiting_encoder():
            relate(project, list(Insight.objects.filter(pk__in=batch).select_related("latest")), shortlister)
        yield Progress(note="Comparing rules")


def _texts(pks: list[int]) -> QuerySet[Revision]:
    return Revision.objects.filter(pk__in=pks).only("trigger", "rule", "examples")


@contextmanager
def _awaiting_encoder() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise RetryLater(error.detail, seconds=ENCODER_RETRY_SECONDS) from error


def _switch(project: Project, encoder: str) -> bool:
    # Revisions are written under this lock, so none can slip in between the check and the switch.
    with locked_bank(project) as bank:
        if unembedded(project, encoder).exists():
            return False
        if bank.encoder != encoder:
            audit(project, "encoder.changed", project.slug, actor=WORKER, old=bank.encoder, new=encoder)
            bank.encoder = encoder
            announce_change(bank)
        return True
