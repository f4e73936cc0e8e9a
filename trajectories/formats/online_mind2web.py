"""Online-Mind2Web's `result.json`: actions and thoughts in words. `result_status` is the agent's own view."""

from itertools import zip_longest

from m2client.trajectory import Step, Trajectory
from trajectories.formats.parts.envelope import task_in
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.outcomes import as_outcome
from trajectories.formats.parts.pages import address_in, site_of
from trajectories.formats.parts.transcript import Transcript
from trajectories.formats.parts.values import as_list, as_name, as_text


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    transcript = Transcript()
    transcript.say("user", task_in(run))
    actions = [as_text(action).strip() for action in run["action_history"]]
    for action, thought in zip_longest(actions, as_list(run.get("thoughts"))[: len(actions)]):
        # Either "Click at (6, 4)" or "<button id=go> -> CLICK".
        element, _, verb = action.rpartition(" -> ") if action.startswith("<") else ("", "", action)
        if words := verb.split(maxsplit=1):
            arguments = {"action": verb} | ({"element": element} if element else {})
            tool = words[0].lower().rstrip(":")
            address = address_in(verb) if tool in ("navigate", "goto") else ""
            transcript.steps.append(Step("agent", as_text(thought), tool, arguments, state=address))
    transcript.say("agent", run.get("final_result_response"))
    return transcript.finish(
        id=run.get("task_id"),
        outcome=as_outcome(run.get("human_label")),
        claimed=as_outcome(as_name(run.get("result_status")).partition("_")[0]),
        site=site_of(transcript.steps),
        task_id=run.get("task_id"),
    )


FORMAT = Format(
    "online-mind2web", "Online-Mind2Web", lambda record: isinstance(record.get("action_history"), list), read
)
