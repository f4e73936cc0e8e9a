"""A check that keeps reporting a problem, and the actions after which it stopped."""

from collections import Counter
from collections.abc import Iterator, Sequence

from common.words import counted, listed
from extraction.analysis.actions import Action
from extraction.analysis.failures import is_passing_fault, kind_of, shared_message
from extraction.analysis.findings import could_answer, findings_of
from extraction.analysis.recoveries import NEARBY_CALLS
from extraction.analysis.run import Call, Run
from extraction.miners.shape import MIN_RUNS, Lesson, Observation, commonest, instruction_for
from extraction.miners.steps import reminder, result_says, was_reported
from extraction.miners.trials import Trial
from extraction.proposal import Citation

KIND = "check"
VERSION = 4
MAX_FIXES = 6
MAX_FINDINGS = 30
# A finding is a cause only if runs fixed it this many times as often as they passed with it in place.
MIN_FIXED_PER_IGNORED = 4


def observe(run: Run) -> Iterator[Observation]:
    by_user = run.user_actions()
    failing: dict[Action, list[Call]] = {}
    for place, call in enumerate(run.calls):
        if call.is_failed_check and not is_passing_fault(call.failure):
            failing.setdefault(call.action, []).append(call)
        elif not call.failed and (failures := failing.pop(call.action, None)):
            yield _observation(by_user, failures, run.calls[max(0, place - 2 * NEARBY_CALLS) : place])
    for failures in failing.values():
        yield _observation(by_user, failures, [])


def _observation(by_user: list[str], failures: list[Call], until_cleared: list[Call]) -> Observation:
    first = failures[0]
    changes = [call for call in until_cleared if not (call.action.only_looks or call.failed)]
    fixes = [change for change in changes[-2:] if change.index > failures[-1].index]
    # Each finding on the way, with the change that answered it, if any did.
    answers = {
        line: next(
            (each.action for each in changes if each.index > call.index and could_answer(each.action, line)), None
        )
        for call in until_cleared
        if not call.failed
        for line in findings_of(call)
    }
    facts = {
        "action": first.action,
        "user_actions": by_user,
        "fixes": [fix.action for fix in fixes],
        "answers": list(answers.items())[:MAX_FINDINGS],
    }
    steps = (first.index, *(fix.index for fix in fixes))
    key, shows = kind_of(first.failure, first.action), ("", *dict.fromkeys(str(fix) for fix in answers.values() if fix))
    return Observation(key, steps, first.failure, len(failures) - 1, facts, shows=shows, tools=(first.action.name,))


def conclude(observations: Sequence[Observation]) -> Iterator[Lesson]:
    cleared = [[Action(*fix) for fix in each.facts["fixes"]] for each in observations if each.facts["fixes"]]
    fixes = commonest(cleared, share=MIN_RUNS / len(cleared), limit=MAX_FIXES) if cleared else []
    if not fixes:
        return
    check = Action(*observations[0].facts["action"])
    trigger = f"{check} reports “{shared_message([each.quote for each in observations])}”"
    names = listed([str(fix) for fix in fixes], "or")
    fixed = [any(Action(*fix) in fixes for fix in each.facts["fixes"]) for each in observations]
    causes = [lesson for fix in fixes for lesson in _cause(observations, trigger, check, fix)]
    general = Lesson(
        trigger,
        f"If {trigger}, find out whether {names} is needed before you give up. Repeat {check} after each fix.",
        "domain-approach",
        f"{counted(len(observations), 'run')} got this result. In {len(cleared)} it cleared after a fix.",
        step=reminder("after", [check], result_says([each.quote for each in observations])),
        trial=Trial.of(
            (each.outcome for each, used in zip(observations, fixed, strict=True) if used),
            (each.outcome for each in observations if not each.facts["fixes"]),
        ),
    )
    # With one fix and the finding that points to it, a list of fixes has nothing to add.
    yield from causes if len(fixes) == len(causes) == 1 else [general, *causes]


def _cause(observations: Sequence[Observation], trigger: str, check: Action, fix: Action) -> Iterator[Lesson]:
    """The finding that tells when this fix is the one needed."""

    def answers(observation: Observation) -> dict[str, Action | None]:
        return {line: answer and Action(*answer) for line, answer in observation.facts["answers"]}

    counts = Counter(pair for each in observations for pair in answers(each).items())
    causes = [
        line
        for (line, answer), runs in counts.most_common()
        if answer == fix and runs >= max(MIN_RUNS, MIN_FIXED_PER_IGNORED * counts[line, None])
    ]
    if not causes:
        return

    def cite(observation: Observation) -> Citation | None:
        return observation.citation() if answers(observation).get(causes[0]) == fix else None

    finding = causes[0].rstrip(".")
    yield Lesson(
        f"{trigger}, and another check shows “{finding}”",
        f"If {trigger} and another check shows “{finding}”, make sure that this is a fault in the case at hand. "
        f"If it is, {instruction_for(fix, observations)}, then repeat {check}.",
        "domain-approach",
        f"{counted(counts[causes[0], fix], 'run')} saw both and did this before the check passed.",
        name=str(fix),
        cite=cite,
        step=reminder("after", [check], result_says([each.quote for each in observations]), was_reported(causes[0])),
        trial=Trial.of(
            (each.outcome for each in observations if cite(each)),
            (each.outcome for each in observations if not each.facts["fixes"]),
        ),
    )
