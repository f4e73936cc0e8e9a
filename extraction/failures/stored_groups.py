"""Keeps the stored groups current as runs arrive, change and go."""

from collections.abc import Collection, Sequence
from functools import partial

import msgspec
from django.db import connection, transaction
from django.db.models import F, Max

from extraction.batches import work_through
from extraction.failures.grouping import group_runs
from extraction.failures.profiles import Profile, profile_of
from extraction.miners import passed_over_if_it_breaks
from extraction.models import StoredProfile, StoredSummary
from jobs.handlers import Progress, Work
from m2client import trajectory as native
from teams.models import Project
from trajectories.families import replayed_steps
from trajectories.locks import lock_runs
from trajectories.models import Outcome, Trajectory

PROFILES_PER_BATCH = 2000
# New runs are compared with this many of the latest of their families, which are grouped again with them.
# Older runs keep their group, so an upload costs no more as the project grows.
WINDOW = 2000
AS_READ = ("pk", "digest", "outcome", "feedback", "expected")

_REGROUP = (
    f"UPDATE {StoredProfile._meta.db_table} "
    'SET "group" = %s, moment = %s, subject = %s, finding_json = %s WHERE id = %s'
)
_decoder = msgspec.json.Decoder(Profile)


def profile_runs(project: Project) -> Work:
    """Like `group_profiles`, it is safe to stop anywhere: what is left to do is marked in the database."""
    waiting = project.trajectories.filter(grouped=False)
    yield from work_through(waiting, partial(_store_profiles, project), "Grouping failures")


def group_profiles(project: Project) -> Work:
    while fresh := list(project.profiles.filter(fresh=True).order_by("pk")[:PROFILES_PER_BATCH]):
        _regroup(project, fresh)
        yield Progress(note="Grouping failures")


def is_grouping(project: Project) -> bool:
    return project.trajectories.filter(grouped=False).exists() or project.profiles.filter(fresh=True).exists()


def drop_profiles(project: Project, runs: Collection[int]) -> bool:
    """Take runs out of the groups. Says whether others were compared with them, and now wait to be grouped again."""
    gone = StoredProfile.objects.filter(trajectory__in=runs)
    families = set(gone.values_list("family", flat=True))
    gone.only("pk").delete()
    _note_change(project)
    others = project.profiles.filter(family__in=families).values("family").annotate(last=Max("pk"))
    return bool(StoredProfile.objects.filter(pk__in=[each["last"] for each in others]).update(fresh=True))


def _note_change(project: Project) -> None:
    StoredSummary.objects.get_or_create(project=project)
    StoredSummary.objects.filter(project=project).update(version=F("version") + 1)


def _store_profiles(project: Project, runs: Sequence[Trajectory]) -> None:
    ended = [run for run in runs if run.outcome != Outcome.UNKNOWN]
    rows = [_row_of(run) for run in ended]
    as_read = {run.pk: tuple(getattr(run, name) for name in AS_READ) for run in runs}
    with transaction.atomic():
        lock_runs(project)
        current = Trajectory.objects.filter(pk__in=as_read).order_by("pk").select_for_update(no_key=True)
        # A run that changed in the meantime comes again in the next batch.
        unchanged = {row[0] for row in current.values_list(*AS_READ) if row == as_read[row[0]]}
        drop_profiles(project, unchanged)
        StoredProfile.objects.bulk_create(row for row in rows if row.trajectory_id in unchanged)
        Trajectory.objects.filter(pk__in=unchanged).update(grouped=True)


def _row_of(run: Trajectory) -> StoredProfile:
    trajectory = run.to_native()
    # A run that cannot be read still counts, in no group.
    profile = profile_of(native.Trajectory([], outcome=trajectory.outcome))
    with passed_over_if_it_breaks(f"trajectory {run.pk}"):
        profile = profile_of(trajectory, replayed_steps(run))
    return StoredProfile(
        project_id=run.project_id,
        trajectory_id=run.pk,
        failed=profile.failed,
        family=profile.family,
        task=profile.task,
        day=run.started_at.toordinal(),
        profile_json=msgspec.json.encode(profile).decode(),
    )


def _regroup(project: Project, fresh: Sequence[StoredProfile]) -> None:
    kin = project.profiles.filter(family__in={row.family for row in fresh}).order_by("-pk")[:WINDOW]
    rows = {row.pk: row for row in sorted([*fresh, *kin], key=lambda row: row.trajectory_id)}
    profiles = {pk: _decoder.decode(row.profile_json) for pk, row in rows.items()}
    findings = group_runs(profiles)
    changed = []
    for pk, row in rows.items():
        finding = findings.get(pk)
        if (encoded := msgspec.json.encode(finding).decode() if finding else "") != row.finding_json:
            place = (finding.clue.group, finding.clue.moment, finding.clue.subject) if finding else ("", 0, "")
            changed.append((*place, encoded, pk))
    with transaction.atomic(), connection.cursor() as cursor:
        lock_runs(project)
        # The ORM takes longer to build each row's update than the database takes to run it.
        cursor.executemany(_REGROUP, changed)
        StoredProfile.objects.filter(pk__in=rows, fresh=True).update(fresh=False)
        _note_change(project)
