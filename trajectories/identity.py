"""When two logs are the same run: equal, or one grown from the other."""

import hashlib

import msgspec

from m2client.trajectory import Step, Trajectory

# A run without an id is filed under a hash of its first 1, 2, 4, 8 or 16 steps: the longest that it has.
# Its grown log then finds it with five look-ups, however many other runs open with the same greeting.
OPENING_LENGTHS = (1, 2, 4, 8, 16)


def _hash(*parts: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()


def digest(run: Trajectory, steps_json: bytes) -> str:
    label = run.id or [run.task, run.retrieval_id, run.context]
    return _hash(label, msgspec.Raw(steps_json))


def lineages(run: Trajectory) -> list[str]:
    """Where an earlier state of this run may be filed. The last is where to file this one."""
    # Results are left out, since a call may have been logged before its result.
    actions = [(step.role, step.text, step.tool, step.arguments) for step in run.steps if step.role != "system"]
    if run.id:
        return [_hash(run.id, actions[:1])]
    found = [_hash(run.task, run.retrieval_id)]
    for length in OPENING_LENGTHS:
        if length <= len(actions):
            found.append(_hash(found[-1], actions[length // 2 : length]))
    return found[1:] or found


def continues(earlier: list[Step], later: list[Step]) -> bool:
    """Whether `later` holds all that `earlier` does."""
    if len(earlier) > len(later):
        return False
    last = len(earlier) - 1
    return all(
        step == later[number] or _completes(step, later[number], is_last=number == last)
        for number, step in enumerate(earlier)
    )


def _completes(earlier: Step, later: Step, *, is_last: bool) -> bool:
    if earlier.role != later.role or earlier.observation:
        return False
    if earlier.tool:
        return (earlier.text, earlier.tool, earlier.arguments) == (later.text, later.tool, later.arguments)
    # The log may have been copied between an agent's words and the call that goes with them.
    return is_last and earlier.role == "agent" and later.text.startswith(earlier.text)
