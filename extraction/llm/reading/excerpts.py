"""A trajectory as lines of JSON, trimmed to its share of a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from extraction.analysis.objections import user_messages
from extraction.llm.reading.data import as_data, opening, parsed, trimmed
from extraction.llm.reading.tokens import count_tokens
from extraction.scope import KEYS
from m2client.trajectory import Step, Trajectory

# Characters for a result and for a message. Each pair is tried in turn, and after the last, steps are left out.
TRIMS = ((2400, 1600), (1300, 700), (1000, 350), (500, 250), (160, 200))
# A result that is neither data nor an error is mostly a file or a page.
DUMP_CHARS = 500
MAX_STEPS = 150
MAX_ANCHORS = 30
# What a line takes besides its fields: the label that is cited, and the line break.
LABEL_TOKENS = 10


@dataclass(frozen=True)
class Excerpt:
    trajectory_id: int
    run: Trajectory
    heading: dict[str, Any]
    # By the step's index, in order.
    lines: dict[int, dict[str, Any]]
    # The step at which its failure group's clue shows.
    suspect: int | None = None

    @property
    def tokens(self) -> int:
        return count_tokens(self.render("A")) + 1

    @property
    def site(self) -> str:
        return str(self.run.context.get("site") or "")

    def render(self, letter: str) -> str:
        suspect = {} if self.suspect is None else {"shows_at": f"{letter}{self.suspect + 1}"}
        steps = [{"step": f"{letter}{index + 1}", **fields} for index, fields in self.lines.items()]
        return "\n".join(map(as_data, [{"run": letter, **self.heading, **suspect}, *steps]))


def corrections_in(steps: Sequence[Step]) -> list[int]:
    said = {message.at for message in user_messages(steps) if message.is_correction}
    return sorted(said | {index for index, step in enumerate(steps) if step.stop})


def excerpt_of(
    trajectory_id: int,
    run: Trajectory,
    room: int,
    *,
    among: Sequence[int] | None = None,
    pattern: str = "",
    suspect: int | None = None,
) -> Excerpt:
    """Of the steps `among`, or of all. Those near a correction, the suspect, an error or either end go last."""
    heading = _heading(run, room, pattern)
    room -= count_tokens(as_data(heading)) + 3 * LABEL_TOKENS
    # System prompts and hook output say what the agent was told, which is no evidence of what works.
    indexes = [each for each in (range(len(run.steps)) if among is None else among) if run.steps[each].role != "system"]
    indexes = _most_telling(run.steps, indexes, suspect)[:MAX_STEPS]
    for trim in TRIMS:
        lines = {index: fields for index in indexes if (fields := _fields(run.steps, index, *trim))}
        sizes = {index: count_tokens(as_data(fields)) + LABEL_TOKENS for index, fields in lines.items()}
        if sum(sizes.values()) <= room:
            break
    for index, size in sizes.items():
        if size > room:
            del lines[index]
        else:
            room -= size
    return Excerpt(trajectory_id, run, heading, dict(sorted(lines.items())), suspect)


def _most_telling(steps: Sequence[Step], indexes: list[int], suspect: int | None) -> list[int]:
    shown = set(indexes)
    first = [index for index in (*corrections_in(steps), suspect) if index is not None and index in shown]
    errors = [index for index in indexes if steps[index].error]
    anchors = [(index, 0) for index in first[-MAX_ANCHORS:]]
    anchors += [(index, 2) for index in (*indexes[:1], *indexes[-1:], *errors[-MAX_ANCHORS:])]
    return sorted(indexes, key=lambda index: min(abs(index - at) + rank for at, rank in anchors))


def _heading(run: Trajectory, room: int, pattern: str) -> dict[str, Any]:
    share = room // 10
    is_claim = run.outcome == "unknown" and run.claimed != "unknown"
    heading: dict[str, Any] = {
        "task": opening(run.task, share),
        "outcome": f"unknown, but the agent claims {run.claimed}" if is_claim else run.outcome,
    }
    texts = {key: str(run.context.get(key) or "") for key in KEYS} | {"pattern": pattern, "feedback": run.feedback}
    heading |= {
        name: opening(text, share if name == "feedback" else share // 3) for name, text in texts.items() if text
    }
    if run.expected is not None and run.outcome != "success":
        # Those that it made need no second showing.
        made = [(step.tool, step.arguments) for step in run.steps if step.tool and not step.error]
        expected = [
            f"{call['tool']}, as called" if (call["tool"], call.get("arguments")) in made else call
            for call in run.expected
        ]
        fits = count_tokens(text := as_data(expected)) <= 3 * share
        heading["expected"] = expected if fits else opening(text.replace('"', ""), 3 * share)
    return heading


def _fields(steps: Sequence[Step], index: int, result_chars: int, text_chars: int) -> dict[str, Any]:
    step = steps[index]
    result = parsed(step.observation)
    if isinstance(result, str) and not step.error and result[:1] not in ("{", "["):
        result_chars = min(result_chars, DUMP_CHARS)
    # Some logs repeat one thought with each action that followed it.
    text = "" if index and step.tool and step.text == steps[index - 1].text else step.text
    fields = {
        "at": trimmed(step.state, text_chars // 2),
        step.role: trimmed(text, 2 * text_chars if step.role == "user" else text_chars),
        "tool": trimmed(step.tool, text_chars),
        "arguments": trimmed(step.arguments, max(result_chars, 2 * text_chars)),
        "result": trimmed(result, result_chars) if result else step.observation[:result_chars],
        "error": step.error,
        "stop": step.stop,
    }
    return {name: value for name, value in fields.items() if value}
