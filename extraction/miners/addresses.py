"""An address that holds the task's own values, so that the next run can open the page directly."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, quote, unquote

from common.words import counted, listed
from extraction.analysis.pages import host_of
from extraction.analysis.run import Run
from extraction.miners.shape import MIN_RUNS, Lesson, Observation, cite_success, commonest, one_per_task, task_mark
from extraction.miners.trials import Trial
from trajectories.formats.parts.pages import ADDRESS, site_of

KIND = "address"
VERSION = 3
MAX_ADDRESSES = 20
MIN_VALUE_CHARS = 3
MAX_VALUES = 5

# Anything else may be an id or a token.
_PLAIN = re.compile(r"[A-Za-z_.#-]{0,24}|\d{1,2}")
_NAME = re.compile(r"[A-Za-z_][\w.\[\]-]{0,30}")


def observe(run: Run) -> Iterator[Observation]:
    if run.trajectory.outcome == "unknown":
        return
    site, asked = site_of(run.steps), set(_words(run.trajectory.task))
    # Only pages that the agent stood on and went on from.
    pages = {step.state: index for index, step in reversed(list(enumerate(run.steps))) if step.tool and step.state}
    for address, index in list(pages.items())[:MAX_ADDRESSES]:
        if not ((found := ADDRESS.match(address)) and found["site"] == site):
            continue
        path, _, query = address[found.end("site") :].partition("?")
        *folders, page = path.split("/")
        pairs = {name: value for name, value in parse_qsl(query.partition("#")[0]) if _NAME.fullmatch(name)}
        values = {name: value for name, value in pairs.items() if _is_asked(value, asked)}
        if not values and len(folders) > 1 and _is_asked(unquote(page), asked):
            values, page = {"name": page}, "{name}"
        if values and all(map(_PLAIN.fullmatch, folders)) and (page == "{name}" or _PLAIN.fullmatch(page)):
            path = "/".join("{id}" if part.isdigit() else part for part in [*folders, page])
            facts = {
                "host": host_of(site),
                "task": task_mark(run),
                "path": path,
                "values": values,
                "others": {name: value for name, value in pairs.items() if name not in values},
            }
            yield Observation(f"{host_of(site)} {path} {sorted(values)}", (index,), facts=facts, shows=())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _is_asked(value: str, asked: set[str]) -> bool:
    return len(value) >= MIN_VALUE_CHARS and bool(words := _words(value)) and asked.issuperset(words)


def conclude(observations: Sequence[Observation]) -> Iterator[Lesson]:
    tasks = one_per_task(observations)
    # A value that never varies may be part of the address, which the tasks only happen to mention.
    if len({str(each.facts["values"]).lower() for each in tasks}) < MIN_RUNS:
        return
    facts = tasks[0].facts
    names = sorted(facts["values"])
    query = [] if "{name}" in facts["path"] else [f"{name}={{{name}}}" for name in names]
    query += [
        f"{name}={quote(value)}"
        for name, value in facts["others"].items()
        if _PLAIN.fullmatch(value) and all(each.facts["others"].get(name) == value for each in tasks)
    ]
    address = "?".join(filter(None, [facts["path"] or "/", "&".join(query)]))
    # A value that several tasks share is one of the site's own, such as the name of a tab.
    used = [each.facts["values"].values() for each in tasks] if len(names) == 1 else []
    known = [
        f"`{value}`" for value in commonest(used, share=MIN_RUNS / len(tasks), limit=MAX_VALUES) if value.isalpha()
    ]
    # With no folder before it and no example, a reader cannot tell what the name stands for.
    if not known and not re.search(r"[A-Za-z]", address.replace("{name}", "")):
        return
    such_as = f" (such as {listed(known, 'or')})" if known else ""
    id_from = " Take `{id}` from the address of the item that the task is about." * ("{id}" in address)
    page = next((f"a “{word}” page" for word in reversed(facts["path"].split("/")) if word.isalpha()), "a page")
    yield Lesson(
        f"Looking for {page} on {facts['host']}",
        f"To reach {page} on {facts['host']}, you can open `{address}` directly instead of clicking your way there. "
        f"Fill in {listed([f'`{{{name}}}`' for name in names])} from the task{such_as}.{id_from} "
        "Check that the page is the one you need.",
        "navigation",
        f"Successful runs of {counted(len(tasks), 'different task')} had their own words in this address.",
        cite=cite_success,
        trial=Trial.of_way(each.outcome for each in observations),
    )
