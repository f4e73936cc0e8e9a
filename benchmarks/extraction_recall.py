"""The cold-start curve: is the rule for an error served before a run of a task never seen makes it?"""

import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx
import msgspec

from m2client.trajectory import Trajectory
from tests.support.installation import Installation, finished, wait_until

TRAINING_RUNS = (10, 25, 50, 100)
UNRELATED_RULES = 1000
AIR_TRAVEL = re.compile("flight|airport|travel|booking", re.I)

Runs = Sequence[Trajectory]


def error_kind(message: str) -> str:
    """Deliberately not the miners' own notion: the words of the message that have no digit."""
    return " ".join(re.sub(r"\S*\d\S*", "", message).lower().split())


def error_kinds(run: Trajectory) -> set[str]:
    return {error_kind(step.observation) for step in run.steps if step.error}


def upload_logs(api: httpx.Client, files: dict[str, bytes]) -> list[dict[str, Any]]:
    """The candidates that they give."""
    upload = finished(api, api.post("/uploads", files=[("file", each) for each in files.items()]))
    assert upload["state"] == "done", upload
    return api.get("/insights", params={"status": "candidate", "limit": 200}).json()["items"]


def quotes_of(api: httpx.Client, insight: dict[str, Any]) -> list[str]:
    return [each["quote"] for each in api.get(f"/insights/{insight['id']}/evidence?limit=200").json()["items"]]


def unrelated_rules(corpus: Path) -> bytes:
    lines = (line for file in sorted(corpus.glob("insight_banks/reme__*")) for line in file.read_text().splitlines())
    rules = {each["content"]: each["when_to_use"] for each in map(json.loads, lines)}
    playbook = (corpus / "insight_banks" / "ace__appworld_online_trained.txt").read_text()
    rules |= dict.fromkeys(re.findall(r"^\[\S+\] (.{20,1000})$", playbook, re.M), "")
    rules = {rule: trigger for rule, trigger in rules.items() if not AIR_TRAVEL.search(f"{trigger} {rule}")}
    assert len(rules) >= UNRELATED_RULES
    return json.dumps(
        [{"trigger": trigger, "rule": rule} for rule, trigger in rules.items()][:UNRELATED_RULES]
    ).encode()


def served_errors(learning: httpx.Client, bank: httpx.Client, training: Runs, asked: Runs) -> Counter[str]:
    """For each kind of error, how many of the asking runs that made it had its rule in their top five.

    Candidates are copied into the bank that holds the unrelated rules, so that those are embedded only once.
    """
    about = {}
    for candidate in upload_logs(learning, {"runs.jsonl": msgspec.json.Encoder().encode_lines(training)}):
        copy = bank.post("/insights", json={name: candidate[name] for name in ("trigger", "rule", "examples")}).json()
        bank.post(f"/insights/{copy['id']}/approve", json={"revision": 1}).raise_for_status()
        quotes = quotes_of(learning, candidate) if candidate["kind"] == "recovery" else []
        about[copy["id"]] = set(map(error_kind, quotes))
    release = bank.get("/releases").json()["items"][0]["number"]
    wait_until(lambda: bank.post("/insights/query", json={"task": "ready?"}).json()["release"] == release)
    served: Counter[str] = Counter()
    for run in asked:
        if made := error_kinds(run):
            top = bank.post("/insights/query", json={"task": run.task, "k": 5}).json()["insights"]
            served.update(made & {kind for each in top for kind in about.get(each["id"], ())})
    for id in about:
        bank.post(f"/insights/{id}/retire", json={"revision": 1}).raise_for_status()
    return served


def print_recall(corpus: Path, server: Installation, runs: Runs, splits: int) -> None:
    bank = server.api(server.create_key("bank"))
    rules = {"file": ("rules.json", unrelated_rules(corpus))}
    finished(bank, bank.post("/insights/import", files=rules, data={"approve": "true"}))
    tasks = sorted({run.context["task_id"] for run in runs})
    print("\nTraining runs | rule in the top five: errors that recur in training | errors that recur anywhere")
    for size in TRAINING_RUNS:
        served = learnable = made = 0
        for split in range(splits):
            # Each halving is used both ways round.
            half = set(random.Random(split // 2).sample(tasks, len(tasks) // 2))
            asked = [run for run in runs if (run.context["task_id"] in half) == split % 2]
            others = [run for run in runs if (run.context["task_id"] in half) != split % 2]
            training = random.Random(split).sample(others, min(size, len(others)))
            with server.api(server.create_key(f"curve-{size}-{split}")) as learning:
                hits = served_errors(learning, bank, training, asked)
            kinds = Counter(kind for run in asked for kind in error_kinds(run))
            served += sum(hits[kind] for kind in recurring_kinds(training))
            learnable += sum(kinds[kind] for kind in recurring_kinds(training))
            made += sum(kinds[kind] for kind in recurring_kinds(runs))
        print(f"{size:13} | {share(served, learnable)} | {share(served, made)}")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def recurring_kinds(runs: Runs) -> set[str]:
    return {kind for kind, count in Counter(kind for run in runs for kind in error_kinds(run)).items() if count >= 2}
