"""SWE-agent `.traj` files. `history` repeats `trajectory` and may hold demonstrations, so it gives only the task."""

from m2client.trajectory import Step, Trajectory
from trajectories.formats.parts.format import Format, Record
from trajectories.formats.parts.messages import transcript_of
from trajectories.formats.parts.outcomes import reports_failure
from trajectories.formats.parts.values import as_name, as_records, as_text, dig, first, first_item

# Any other action is a shell command.
OWN_COMMANDS = frozenset(
    {"open", "goto", "create", "edit", "insert", "submit", "str_replace_editor", "scroll_up", "scroll_down"}
    | {"search_dir", "search_file", "find_file"}
)
REFUSED_EDITS = ("Your proposed edit has introduced new syntax error", "No replacement was performed")


def read(records: list[Record]) -> Trajectory:
    run = records[0]
    prompts = []
    for message in as_records(run.get("history")):
        if not message.get("is_demo"):
            if message.get("role") == "assistant":
                break
            prompts.append(message)
    transcript = transcript_of(prompts)
    for step in as_records(run["trajectory"]):
        transcript.say("agent", step.get("thought"))
        if command := as_text(step.get("action")).strip():
            transcript.steps.append(_call(command, as_text(step.get("observation"))))
    submitted = as_name(dig(run, "info", "exit_status")) == "submitted"
    return transcript.finish(
        claimed="success" if submitted else "unknown", agent="swe-agent", task_id=first(run, "instance_id")
    )


def _call(command: str, result: str) -> Step:
    program = command.split(maxsplit=1)[0]
    failed = reports_failure(result) or result.lstrip().startswith(REFUSED_EDITS)
    tool = program if program in OWN_COMMANDS else "bash"
    return Step("agent", tool=tool, arguments={"command": command}, observation=result, error=failed)


def recognises(record: Record) -> bool:
    return first_item(record.get("trajectory")).keys() >= {"action", "observation"}


FORMAT = Format("swe-agent", "SWE-agent", recognises, read)
