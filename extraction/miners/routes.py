"""The controls that successful runs on one site went through, for different tasks."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from more_itertools import map_reduce, unique_justseen

from common.words import counted, listed
from extraction.analysis.actions import element_of
from extraction.analysis.pages import Stop, host_of, stops_of
from extraction.analysis.run import Run
from extraction.miners.shape import MIN_RUNS, Lesson, Observation, cite_success, commonest, one_per_task, task_mark
from extraction.miners.trials import Trial
from insights.rules.files.markdown.instructions import VERBS
from insights.rules.topics import FILLER
from trajectories.formats.parts.pages import site_of

KIND = "route"
VERSION = 4
MAX_STOPS = 12
MAX_CONTROLS = 5
MAX_TOPIC_WORDS = 3
MAX_TASK_CHARS = 300
# Two tasks are enough for a route that begins with a link. A button may do something that only those two wanted.
MIN_TASKS_FROM_A_BUTTON = 3
TOPIC_SHARE = 0.6

_SAID_OF_ANY_PAGE = {"page", "section", "navigate", "click", "open", "new", "named", "called", "set", "change", "add"}
_DESTROYS = re.compile(r"(?:delete|remove|reset|erase|revoke|clear)\b", re.I)
# These only keep what was entered. “Submit” or “Pay” may do more than another task wants.
_SAVES = re.compile(r"(?:save|apply|update)(?: changes| settings)?$", re.I)
_QUOTED = re.compile(r"""(?<!\w)['"“‘].*?['"”’](?!\w)""")
_CHECKBOX = re.compile(r"\b(?:type|role)=checkbox\b")

Route = tuple[str, ...]


class Control(NamedTuple):
    label: str
    # The task has its words.
    is_named: bool
    # It is the task's own value or action, and no place on the way.
    is_choice: bool
    # The run used no other control after it, except to save.
    is_last: bool


def observe(run: Run) -> Iterator[Observation]:
    stops = stops_of(run)[:MAX_STOPS] if run.trajectory.outcome != "unknown" else []
    labelled = [stop for stop in stops if stop.label]
    if not labelled:
        return
    host, entry = host_of(site_of(run.steps)), labelled[0]
    if saving := _saving(run):
        kept = {"host": host, "task": task_mark(run), "saves": True}
        yield Observation(host, (saving.call.index,), saving.label, facts=kept, shows=())
    way = list(takewhile(lambda stop: not (_SAVES.match(stop.label) or _DESTROYS.match(stop.label)), labelled))
    if not (way := list(unique_justseen(way, lambda stop: stop.label))):
        return
    quoted = " ".join(_QUOTED.findall(run.trajectory.task[:MAX_TASK_CHARS])).lower()
    last = next((stop for stop in reversed(stops) if not _SAVES.match(stop.label)), None)
    # Names, figures and quoted words are one task's values. Its first word is mostly a verb such as "find".
    words = re.findall(r"(?<= )[a-z]{3,20}(?=[ ,.]|$)", _QUOTED.sub("", run.trajectory.task[:MAX_TASK_CHARS]))
    facts = {
        "host": host,
        "task": task_mark(run),
        "topic": [word for word in words if word not in FILLER and word not in _SAID_OF_ANY_PAGE],
        "way": [Control(stop.label, stop.is_named, _is_choice(stop, quoted, last), stop is last) for stop in way],
        "ticks_first": stops[0] is not entry and bool(_CHECKBOX.search(element_of(stops[0].call.step))),
        "saved_with": saving.label if saving else "",
        "opens_page": any(
            call.step.state != entry.call.step.state for call in run.calls if call.index > entry.call.index
        ),
    }
    steps = tuple(stop.call.index for stop in labelled)
    yield Observation(f"{host} {entry.label}", steps, entry.label, facts=facts, shows=())


def _is_choice(stop: Stop, quoted: str, last: Stop | None) -> bool:
    label = stop.label.lower()
    return label in quoted or (stop.is_named and (stop is last or label.split()[0] in VERBS))


def _saving(run: Run) -> Stop | None:
    """The control that kept the run's changes, whichever way the run came to it."""
    return next((stop for stop in stops_of(run)[1:] if _SAVES.match(stop.label) and not stop.is_named), None)


def conclude(observations: Sequence[Observation]) -> Iterator[Lesson]:
    return (_way_to_save if "saves" in observations[0].facts else _routes)(observations)


def _way_to_save(observations: Sequence[Observation]) -> Iterator[Lesson]:
    tasks = one_per_task(observations)
    if len(tasks) < MIN_TASKS_FROM_A_BUTTON:
        return
    host = tasks[0].facts["host"]
    labels = commonest([[each.quote] for each in tasks], share=0, limit=MAX_CONTROLS)
    yield Lesson(
        f"Changing a setting or a field on {host}",
        f"On {host}, after you change a setting or a field, click {_choices(labels)} if the page has that button.",
        "navigation",
        f"Successful runs of {counted(len(tasks), 'different task')} did so, though their tasks did not say to.",
        cite=cite_success,
        trial=Trial.of_way(each.outcome for each in observations),
    )


def _routes(observations: Sequence[Observation]) -> Iterator[Lesson]:
    tasks = one_per_task(observations)
    if len(tasks) >= (MIN_RUNS if all(each.facts["opens_page"] for each in tasks) else MIN_TASKS_FROM_A_BUTTON):
        for route, alike in _branches((tasks[0].quote,), tasks):
            yield from _lesson(route, alike, [each for each in observations if _follows(each, route)])


def _branches(route: Route, tasks: list[Observation]) -> Iterator[tuple[Route, list[Observation]]]:
    """The longest beginnings that several tasks share. A shorter one counts for the tasks that leave it there."""
    onward = map_reduce(tasks, lambda each: _way_on(each, route))
    shared = {label: alike for label, alike in onward.items() if label and len(alike) >= MIN_RUNS}
    for label, alike in shared.items() if len(route) < MAX_CONTROLS else ():
        yield from _branches((*route, label), alike)
    left = [each for each in tasks if _way_on(each, route) not in shared or len(route) == MAX_CONTROLS]
    if len(left) >= MIN_RUNS:
        yield route, left


def _way(observation: Observation) -> list[Control]:
    return [Control(*each) for each in observation.facts["way"]]


def _follows(observation: Observation, route: Route) -> bool:
    return tuple(each.label for each in _way(observation)[: len(route)]) == route


def _way_on(observation: Observation, route: Route) -> str:
    """The next control, unless it is the task's own choice. Another task must not be sent there."""
    return next((each.label for each in _way(observation)[len(route) :][:1] if not each.is_choice), "")


def _lesson(route: Route, tasks: list[Observation], runs: list[Observation]) -> Iterator[Lesson]:
    untold = sum(not all(each.is_named for each in _way(task)[: len(route)]) for task in tasks)
    saves = commonest([filter(None, [each.facts["saved_with"]]) for each in tasks], share=MIN_RUNS / len(tasks))
    ways_on = sorted({_way_on(each, route) for each in tasks} - {""})[:MAX_CONTROLS]
    # Tasks that spell out the way need no rule.
    if 2 * untold < len(tasks) and not saves:
        return
    said = [f"“{label}”" for label in route]
    if 2 * sum(each.facts["ticks_first"] for each in tasks) > len(tasks):
        said.insert(0, "the checkbox of the item that the task is about")
    host = tasks[0].facts["host"]
    share = max(TOPIC_SHARE, MIN_RUNS / len(tasks))
    topic = commonest([each.facts["topic"] for each in tasks], share=share, limit=MAX_TOPIC_WORDS)
    about = f"about {listed([f'“{word}”' for word in topic])}" if topic else f"that needs “{route[-1]}”"
    if len(ways_on) >= MIN_RUNS and not topic:
        # An agent knows which part it needs, and not yet that the way there is this one.
        about = f"that needs a part such as {_choices(ways_on)}"
        said.append("that part")
    elif len(ways_on) >= MIN_RUNS:
        said.append(f"the part that the task is about, such as {_choices(ways_on)}")
    elif 2 * sum(not _way(each)[len(route) - 1].is_last for each in tasks) >= len(tasks):
        said.append("the field or action that the task is about")
    # It would only say to use a control when that control is needed.
    if len(said) <= 2 and len(route) == 1 and len(ways_on) < MIN_RUNS and not topic:
        return
    ending = f" If the page has {_choices(saves)}, finish with that." if saves else ""
    yield Lesson(
        f"A task on {host} {about}",
        f"On {host}, for a task {about}, go this way: {', then '.join(said)}.{ending}",
        "navigation",
        f"Successful runs of {counted(len(tasks), 'different task')} went this way.",
        name=" > ".join(route[1:]),
        cite=lambda each: cite_success(each) if _follows(each, route) else None,
        trial=Trial.of_way(each.outcome for each in runs),
    )


def _choices(labels: Sequence[str]) -> str:
    return listed([f"“{label}”" for label in sorted(labels)], "or")
