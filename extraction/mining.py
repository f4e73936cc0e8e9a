"""The second half of mining: concludes from the keys that new observations have touched."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import msgspec
from django.db.models import QuerySet

from extraction.bans import flag_outdated_bans, store_bans
from extraction.footprints import mark_of
from extraction.miners import lessons_from, passed_over_if_it_breaks, proposal_of
from extraction.miners.shape import Lesson, Observation, lesson_signature
from extraction.miners.trials import success_rate
from extraction.models import StoredHabit, StoredObservation
from extraction.proposing import Proposed, propose
from extraction.withdrawals import bring_back_candidates, note_named_lessons, withdraw_candidates
from insights.models import Status
from jobs.handlers import Progress, Work
from teams.models import Project
from trajectories.models import Outcome

KEYS_PER_BATCH = 50
# Encoding a candidate costs more than mining its runs. After this many, a job does that for the rest, all together.
COMPARED_AT_ONCE = 50
# A lesson is worded from this many of its key's latest observations. Older ones are only cited.
WINDOW = 400

_decoder = msgspec.json.Decoder(Observation)


def conclude(project: Project) -> Work:
    stored = StoredObservation.objects.filter(project=project)
    fresh = stored.filter(fresh=True).order_by("key")
    usual_success = cache(partial(_usual_success, project))
    created = 0
    while keys := dict(fresh.values_list("key", "kind").distinct()[:KEYS_PER_BATCH]):
        for proposed in _conclude(project, stored, keys, usual_success, compare=created < COMPARED_AT_ONCE):
            created += proposed.created
            yield Progress(note="Writing candidates")
        fresh.filter(key__in=keys).update(fresh=False)
    flag_outdated_bans(project)


def _conclude(
    project: Project,
    stored: QuerySet[StoredObservation],
    keys: dict[str, str],
    usual_success: Callable[[str], float | None],
    *,
    compare: bool,
) -> Iterator[Proposed]:
    """Yields between batches."""
    proposals = []
    concluded = set()
    named: dict[str, str] = {}
    overflowing: dict[str, list[Lesson]] = {}
    for key, window in _windows(stored, list(keys)):
        usual, lessons = usual_success(window[-1].agent), []
        with passed_over_if_it_breaks(f"pattern {key} of the {keys[key]} miner"):
            found = lessons_from(keys[key], window, usual)
            for lesson in found if len(window) == WINDOW else ():
                lesson.why += f" These figures are from the latest {WINDOW} runs concerned."
            proposals += [proposal_of(keys[key], lesson, window) for lesson in found]
            lessons = found
            concluded.add(key)
        _store_habits(project, key, lessons)
        store_bans(project, key, lessons)
        # A habit's test is repeated at each upload, and its candidate would come and go.
        named |= {lesson_signature(key, each.name): key for each in lessons if each.name and not each.habit}
        if len(window) == WINDOW:
            overflowing[key] = lessons
    signatures = {each.signature for each in proposals}
    note_named_lessons(project, named)
    withdraw_candidates(project, concluded, but=signatures)
    bring_back_candidates(project, signatures)
    yield propose(project, proposals, compare=compare)
    for key, lessons in overflowing.items():
        older = stored.filter(key=key).order_by("-id").values_list("pk", "observation_json")
        while rows := dict(older[WINDOW : 2 * WINDOW]):
            observations = [_decoder.decode(row) for row in rows.values() if lessons]
            proposals = [proposal_of(keys[key], lesson, observations) for lesson in lessons]
            proposed = propose(project, proposals, reword=False, compare=compare)
            StoredObservation.objects.filter(pk__in=rows).delete()
            yield proposed


def _store_habits(project: Project, key: str, lessons: Sequence[Lesson]) -> None:
    """More runs may shift a habit's situation. Once a person has decided on its rule, it stays as it was."""
    for lesson in lessons:
        if habit := lesson.habit:
            signature = lesson_signature(key, lesson.name)
            decided = (
                project.insights.exclude(signature="").filter(signature=signature).exclude(status=Status.CANDIDATE)
            )
            store = StoredHabit.objects.get_or_create if decided.exists() else StoredHabit.objects.update_or_create
            fields = {
                "relation": habit.relation,
                "situation": mark_of(habit.situation),
                "action": mark_of(habit.action),
            }
            store(project=project, signature=signature, defaults=fields)


def _usual_success(project: Project, agent: str) -> float | None:
    judged = project.trajectories.filter(footprint__agent=agent).exclude(outcome=Outcome.UNKNOWN)
    return success_rate(judged.order_by("-pk").values_list("outcome", flat=True)[:WINDOW])


def _windows(stored: QuerySet[StoredObservation], keys: Sequence[str]) -> Iterator[tuple[str, list[Observation]]]:
    """Each key's latest observations, oldest first. Most keys have a handful, so one query reads many."""
    while keys:
        windows = defaultdict(list)
        rows = stored.filter(key__in=keys).order_by("key", "-id").values_list("key", "observation_json")[: 2 * WINDOW]
        for key, row in rows:
            windows[key].append(row)
        if len(rows) == 2 * WINDOW and len(windows[key]) < WINDOW:
            del windows[key]  # It was cut off, and comes first next time.
        for key, window in windows.items():
            yield key, [_decoder.decode(row) for row in reversed(window[:WINDOW])]
        keys = [key for key in keys if key not in windows] if rows else []
