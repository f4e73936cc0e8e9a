"""Texts for the benchmarks: real tasks as queries, and rules and runs made from real ones."""

import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.banks import corpus, web_tasks
from trajectories.reading import Found, read_logs, source_files

REGIONS = ["de", "fr", "no", "us", "uk", "jp", "br", "in"]
CONTEXT = {"region": "de", "plan": "pro", "user": "user-17", "path": "billing/invoices/send.py"}


@cache
def tasks() -> list[str]:
    """Every distinct task of the public task lists, shuffled."""
    texts = sorted({task for listed in web_tasks().values() for task in listed})
    random.Random(0).shuffle(texts)
    return texts


@cache
def _sentences() -> list[str]:
    files = [*sorted((corpus() / "insight_banks").iterdir()), *sorted((corpus() / "rule_files").iterdir())]
    found = {match for path in files for match in re.findall(r"\b[A-Z][a-z]+ [\w ,'-]{40,140}\.", path.read_text())}
    return sorted(found)


def _condition(dice: random.Random) -> dict[str, Any]:
    return dice.choice(
        [
            {"region": dice.sample(REGIONS, 3)},
            {"region": dice.choice(REGIONS), "not": {"plan": "enterprise"}},
            {"user": f"user-{dice.randrange(5000)}"},
            {"path": {"glob": f"{dice.choice(['billing', 'web', 'api', 'docs'])}/**"}},
        ]
    )


def rules(count: int) -> list[dict[str, Any]]:
    """Each joins a few words of a real task to one sentence of a real rule. A third have a condition."""
    dice = random.Random(1)
    made = []
    for number in range(count):
        words = dice.choice(tasks()).split()
        start = dice.randrange(max(len(words) - 6, 1))
        rule = {
            "id": f"rule-{number}",
            "trigger": " ".join(words[start : start + 7]),
            "rule": dice.choice(_sentences()),
        }
        made.append(rule | ({"condition": _condition(dice)} if number % 3 == 0 else {}))
    return made


def text_of(rule: dict[str, Any]) -> str:
    return f"{rule['trigger']}: {rule['rule']}"


def write_runs(path: Path, count: int, *, first: int = 0) -> Path:
    """The real tau-bench runs, over and over under new ids, as native JSON Lines."""
    found = read_logs(source_files([corpus() / "tau_bench"]))
    real = [each.trajectory for each in found if isinstance(each, Found)]
    for run in real:
        run.steps = [step for step in run.steps if step.role != "system"]

    def copies() -> Iterator[bytes]:
        for number in range(first, first + count):
            run = real[number % len(real)]
            # Numbers and codes differ from copy to copy, so that no cache of texts can help.
            turn = str(number // len(real)).zfill(3)[-3:].encode()
            line = msgspec.json.encode(msgspec.structs.replace(run, id=f"run-{number}", task=f"{run.task} ({number})"))
            yield re.sub(rb"(?<=[a-z]_)\d{3}", turn, line) + b"\n"

    with path.open("wb") as file:
        file.writelines(copies())
    return path
