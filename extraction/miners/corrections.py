"""The user corrects the agent, stops it, or states a lasting preference."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from common.words import counted
from extraction.analysis.actions import action_of, file_of, is_plan
from extraction.analysis.corrected_calls import corrected_call
from extraction.analysis.instructions import lasting_instructions
from extraction.analysis.objections import Message, user_messages
from extraction.analysis.run import Run
from extraction.miners.shape import MIN_RUNS, Lesson, Observation, commonest
from extraction.miners.steps import pause
from insights.rules.sameness import gist
from insights.rules.topics import topic_of

KIND = "correction"
VERSION = 5
# How far back the step that the user objects to is looked for.
RECENT_STEPS = 12
ANY_TASK = "In any task"


def observe(run: Run) -> Iterator[Observation]:
    # A customer talks to an agent that has a business's tools. Anyone else directs the agent's work.
    directs = not run.calls or any(call.action.in_shell or file_of(call.step) for call in run.calls)
    for message in user_messages(run.steps):
        call_of = partial(corrected_call, run.steps, message)
        from_operator = directs or bool(message.stop)
        for instruction in lasting_instructions(message, from_operator=from_operator, is_about_a_call=call_of):
            call = call_of(instruction.rule)
            cause, situation = (
                (call.at, f"About to {call.action.phrase}") if call else _situation(run, message, instruction.rule)
            )
            facts = {
                "rule": instruction.rule,
                "sure": instruction.is_sure,
                "situation": situation,
                "step": pause(call) if call else {},
                "how": message.stop or ("corrected" if message.is_correction else ""),
            }
            steps = (message.at,) if cause is None else (message.at, cause)
            yield Observation(gist(instruction.rule), steps, instruction.quote, 2 * message.is_correction, facts)


def _situation(run: Run, message: Message, rule: str) -> tuple[int | None, str]:
    """The step that the user objects to, and what the agent was doing, as a trigger."""
    for index in reversed(range(max(0, message.at - RECENT_STEPS), message.at)):
        step = run.steps[index]
        if step.role == "user" and step.text:
            break
        if not (step.tool and message.is_correction):
            continue
        action, suffix = action_of(step), PurePosixPath(file_of(step)).suffix
        if suffix[1:].isalnum() and not action.only_looks:
            return index, f"Writing or changing a `{suffix}` file"
        if is_plan(step):
            return index, "Planning or making a change"
        was_refused = run.was_refused(index) and not action.only_looks
        if was_refused or topic_of(action.name) & topic_of(rule):
            return index, f"About to {action.phrase}"
    return None, ANY_TASK


def conclude(observations: Sequence[Observation]) -> Iterator[Lesson]:
    if len(observations) < MIN_RUNS and not observations[0].facts["sure"]:
        return
    facts = observations[0].facts
    situations = commonest([[each.facts["situation"]] for each in observations], share=0.6)
    steps = [each.facts["step"] for each in observations if each.facts.get("step")]
    how = {
        "rejected": "refused a call and said this",
        "interrupted": "interrupted the agent to say this",
        "corrected": "corrected the agent with this",
        "": "stated this preference",
    }[facts["how"]]
    caution = "" if facts["sure"] else " It may be these users' own wish, and not hold for others."
    yield Lesson(
        situations[0] if situations else ANY_TASK,
        facts["rule"],
        "anti-pattern" if re.match("Never|Do not|Avoid|Stop", facts["rule"]) else "workflow-convention",
        f"The user {how}, in {counted(len(observations), 'run')}.{caution}",
        step=max(steps, key=steps.count, default={}),
    )
