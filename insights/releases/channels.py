"""An admin's actions on channels. Moving one forward takes passing rule tests; moving it back takes nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from insights.actions.publishing import announce_change, locked_bank
from insights.effects.experiments.actions import stop_experiments
from insights.effects.models import Kind
from insights.models import DEFAULT_CHANNEL, Channel
from insights.releases.access import channels_of, find_channel, find_release
from insights.releases.rule_tests import require_passing_tests
from teams.actor import Actor
from teams.audit import audit
from teams.errors import Conflict, Refusal
from teams.models import Project

MAX_CHANNELS = 20
MAX_NAME_CHARS = 50
MAX_REMEMBERED_RELEASES = 50
MOVES = ("channel.promoted", "channel.rolled_back", "channel.ungated")
# It begins with a letter so that it is never taken for a release's number.
_NAME = re.compile(rf"[a-z][a-z0-9_-]{{0,{MAX_NAME_CHARS - 1}}}")


def create_channel(project: Project, name: str, *, gated: bool, actor: Actor) -> Channel:
    if not _NAME.fullmatch(name):
        raise Refusal(
            f"A channel's name begins with a letter and has up to {MAX_NAME_CHARS} lower-case letters, digits, - and _."
        )
    with locked_bank(project) as bank:
        names = [channel.name for channel in channels_of(project)]
        if name in names:
            raise Conflict(f"There is already a channel {name}.")
        if len(names) >= MAX_CHANNELS:
            raise Refusal(f"A project has at most {MAX_CHANNELS} channels.")
        channel = project.channels.create(name=name, release=bank.release if gated else None)
        audit(project, "channel.created", name, actor=actor, release=channel.release)
        announce_change(bank)
    return channel


def delete_channel(project: Project, name: str, *, actor: Actor) -> None:
    if name == DEFAULT_CHANNEL:
        raise Conflict(f"{name} answers every query that names no channel, so it cannot be deleted.")
    with locked_bank(project) as bank:
        find_channel(project, name).delete()
        stop_experiments(project, actor=actor, channel=name)
        audit(project, "channel.deleted", name, actor=actor)
        announce_change(bank)


def gate_channel(project: Project, name: str, *, actor: Actor) -> Channel:
    """Hold the channel at the release that it serves now."""
    with _changing(project, name, "channel.gated", actor=actor) as (channel, newest):
        channel.release = channel.serving(newest)
    return channel


def follow_approvals(project: Project, name: str, *, actor: Actor) -> Channel:
    """Let the channel serve each new release. That promotes the newest, so its rule tests must pass."""
    tested = find_release(project, None)
    if find_channel(project, name).serving(tested) != tested:
        require_passing_tests(project, tested)
    with _changing(project, name, "channel.ungated", actor=actor) as (channel, _):
        channel.release, channel.earlier_releases = None, []
        _end_rollout(channel)
    return channel


def promote(project: Project, name: str, release: int | None, *, percent: int = 100, actor: Actor) -> Channel:
    """Send this share of a gated channel's callers to a newer release; to the newest if none is given."""
    if not 1 <= percent <= 100:
        raise Refusal("The percentage is between 1 and 100. To end a rollout, roll back.")
    release = find_release(project, release)
    before = find_channel(project, name)
    # Tests take time, so they run outside the lock; a release does not change meanwhile.
    narrowing = before.rollout_release == release and percent <= before.rollout_percent
    if _promotable_from(before, release) != release and not narrowing:
        require_passing_tests(project, release)
    with _changing(project, name, "channel.promoted", actor=actor) as (channel, _):
        if (current := _promotable_from(channel, release)) == release:
            return channel
        if _state(channel) != _state(before):
            raise Conflict(f"Someone moved {name} just now. Look at it again.")
        if percent < 100:
            channel.rollout_release, channel.rollout_percent = release, percent
        else:
            channel.earlier_releases = [*channel.earlier_releases, current][-MAX_REMEMBERED_RELEASES:]
            channel.release = release
            _end_rollout(channel)
    return channel


def roll_back(project: Project, name: str, release: int | None = None, *, actor: Actor) -> Channel:
    """Send all callers to an earlier release, by default the one that they had before. The channel ends up gated."""
    with _changing(project, name, "channel.rolled_back", actor=actor) as (channel, newest):
        target = channel.rollback_release(newest) if release is None else find_release(project, release)
        if target is None:
            raise Conflict(f"{name} serves release 0, the empty bank. There is nothing before it.")
        if target > channel.serving(newest):
            raise Conflict(f"{name} serves release {channel.serving(newest)}. Release {target} is newer: promote it.")
        channel.release = target
        channel.earlier_releases = [number for number in channel.earlier_releases if number < target]
        _end_rollout(channel)
    return channel


def _promotable_from(channel: Channel, release: int) -> int:
    if channel.release is None:
        raise Conflict(f"{channel.name} follows approvals, so it serves the newest release already. Gate it first.")
    if release < channel.release:
        raise Conflict(f"{channel.name} serves release {channel.release}. Release {release} is older: roll back to it.")
    return channel.release


def _end_rollout(channel: Channel) -> None:
    channel.rollout_release, channel.rollout_percent = None, 0


def _state(channel: Channel) -> dict[str, int | None]:
    return {name: getattr(channel, name) for name in ("release", "rollout_release", "rollout_percent")}


@contextmanager
def _changing(project: Project, name: str, action: str, *, actor: Actor) -> Iterator[tuple[Channel, int]]:
    """Gives the channel and the newest release. A repeat that changes nothing leaves no audit row."""
    with locked_bank(project) as bank:
        channel = find_channel(project, name)
        before, previous_release = _state(channel), channel.serving(bank.release)
        yield channel, bank.release
        if action in MOVES:
            # A comparison of releases would go on overruling the channel.
            stop_experiments(project, actor=actor, channel=name, kind=Kind.RELEASES)
        if _state(channel) != before:
            channel.save()
            audit(project, action, name, actor=actor, previous_release=previous_release, **_state(channel))
            announce_change(bank)
