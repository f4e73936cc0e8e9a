"""What a model finds through `m2 extract`, and what that costs.

    M2_CORPUS=FOLDER python -m benchmarks.model_extraction {cost,held-out,web} --command CMD --folder DIR
    python -m benchmarks.model_extraction verdicts

Each part keeps its installation in DIR, and carries on from there. `held-out` and `web` write a file for a judge, who
must not be the model that answered the prompts. `verdicts` counts the judge's labels in benchmarks/labels.
"""

import hashlib
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import click
import httpx
import msgspec
from more_itertools import chunked

from benchmarks import model_judging as judging
from benchmarks.banks import corpus
from benchmarks.extraction import labels, read
from benchmarks.extraction_recall import share
from benchmarks.speed.measuring import installed, wait_until_done, wait_until_ready
from m2client import Client
from m2client.trajectory import Trajectory
from tests.support.installation import Installation, wait_until

JUDGED_RUNS = 40
RUNS_PER_FIGURE = 20
WEB_RUNS = 100
COPIES = 10
# Whoever plays the model may be slow.
ANSWER_SECONDS = 3600


@dataclass
class Project:
    server: Installation
    key: str
    api: httpx.Client

    def extract(self, command: str, jobs: int) -> dict[str, Any]:
        """Unless an extraction is already done. It gives the latest, with the cost of them all."""
        if not any(each["state"] == "done" for each in self.api.get("/extractions").json()["items"]):
            options = [f"--command={command}", f"--jobs={jobs}", f"--timeout={ANSWER_SECONDS}"]
            environment = self.server.environment() | {"M2_URL": self.server.url, "M2_API_KEY": self.key}
            subprocess.run([sys.executable, "-m", "m2client", "extract", *options], env=environment, check=True)
        extractions = self.api.get("/extractions").json()["items"]
        return extractions[0] | {name: sum(each[name] for each in extractions) for name in ("calls", "tokens")}

    def estimate(self) -> dict[str, Any]:
        return self.api.get("/extractions/estimate?command=true&again=true").raise_for_status().json()

    def insights(self, status: str) -> list[dict[str, Any]]:
        return self.api.get("/insights", params={"status": status, "limit": 200}).json()["items"]

    def approve_all(self) -> list[dict[str, Any]]:
        for each in self.insights("candidate"):
            self.api.post(f"/insights/{each['id']}/approve", json={"revision": each["revision"]}).raise_for_status()
        release = self.api.get("/releases").json()["items"][0]["number"]
        wait_until(lambda: self.api.post("/insights/query", json={"task": "ready?"}).json()["release"] == release)
        return self.insights("approved")


@contextmanager
def project_with(runs: Sequence[Trajectory], folder: Path) -> Iterator[Project]:
    folder.mkdir(parents=True, exist_ok=True)
    with installed(M2_DATA_DIR=str(folder.resolve() / "data")) as server:
        key = server.create_key()
        wait_until_ready(server.start())
        with server.api(key) as api:
            if not (uploaded := folder / "uploaded").exists():
                file = ("runs.jsonl", msgspec.json.Encoder().encode_lines(runs))
                wait_until_done(api, api.post("/uploads", files={"file": file}))
                uploaded.touch()
            yield Project(server, key, api)
        server.stop()


def runs_in(name: str) -> list[Trajectory]:
    """In an order that nobody chose."""
    return sorted((each.trajectory for each in read(corpus() / name)), key=lambda run: hashed(run.id))


def hashed(name: object) -> bytes:
    return hashlib.sha256(str(name).encode()).digest()


def copy_of(run: Trajectory, number: int) -> Trajectory:
    """As a run of another task, so that it is neither a duplicate nor passed over for being a retry."""
    context = run.context | {"task_id": f"{run.context['task_id']}-{number}"}
    return msgspec.structs.replace(run, id=f"{run.id}-{number}", task=f"{run.task} ({number})", context=context)


def print_extraction(extraction: dict[str, Any], insights: list[dict[str, Any]]) -> None:
    own = [each for each in insights if each["kind"].startswith("model-")]
    print(f"{extraction['calls']} calls, of which {extraction['failed_calls']} failed; {extraction['tokens']:,} tokens")
    print(f"{len(insights)} candidates, {len(own)} of them found by the model and the others by the miners")
    print(f"Of the model's, with a step: {share(sum(bool(each['step']) for each in own), len(own))}")
    print(f"Of the model's, resting on one run: {share(sum(each['evidence_count'] == 1 for each in own), len(own))}")
    print(
        f"Dropped: {extraction['dropped']}; doubts: {dict(Counter(each['verdict'] for each in extraction['doubts']))}"
    )


@click.group()
def main() -> None:
    pass


def part(function: Callable[..., None]) -> click.Command:
    function = click.option("--command", required=True, help="Answers each prompt.")(function)
    function = click.option("--folder", required=True, type=click.Path(path_type=Path))(function)
    return main.command()(click.option("--jobs", default=4, show_default=True)(function))


@part
def cost(command: str, folder: Path, jobs: int) -> None:
    """Tokens and candidates for the tau-bench runs, and the estimate for ten times as many."""
    runs = runs_in("tau_bench")
    with project_with(runs, folder / "cost") as project:
        print_extraction(project.extract(command, jobs), project.insights("candidate"))
        once = project.api.get("/extractions").json()["items"][-1]["estimated_tokens"]
    with project_with([copy_of(run, n) for n in range(COPIES) for run in runs], folder / "tenfold") as project:
        stored, tenfold = project.api.get("/trajectories").json()["count"], project.estimate()["tokens"]
    print(f"Estimated tokens: {once:,} for {len(runs)} runs, {tenfold:,} for {stored:,} ({tenfold / once:.2f} times)")


@part
@click.option("--development", is_flag=True, help="Swap the halves, to replay the runs that the prompts were tried on.")
def held_out(command: str, folder: Path, jobs: int, development: bool) -> None:
    """Learn from half of the airline tasks, and replay failed runs of the other half with the real client."""
    runs = runs_in("tau_bench")
    tasks = sorted({run.context["task_id"] for run in runs}, key=hashed)
    learned = set(tasks[: len(tasks) // 2] if development else tasks[len(tasks) // 2 :])
    failed = [run for run in runs if run.context["task_id"] not in learned and run.outcome == "failure"]
    # One run of each task before a second of any.
    turns = {run.id: sum(each.context == run.context for each in failed[:place]) for place, run in enumerate(failed)}
    judged = sorted(failed, key=lambda run: turns[run.id])[:JUDGED_RUNS]
    with project_with([run for run in runs if run.context["task_id"] in learned], folder / "held-out") as project:
        print_extraction(project.extract(command, jobs), rules := project.approve_all())
        client = Client(project.server.url, project.key, timeout=60, strict=True, folder=project.server.folder)
        (folder / "held-out.md").write_text(judging.held_out_file(client, rules, judged))
        given = [judging.rules_given(client, run) for run in judged]
    print(f"Of {len(rules)} rules, a run got {median(given):g} at the median and {max(given)} at most")
    print(f"{len(judged)} runs to judge are in {folder / 'held-out.md'}")


@part
@click.option("--development", is_flag=True, help="Use the runs that the prompts were tried on.")
def web(command: str, folder: Path, jobs: int, development: bool) -> None:
    """Tips from Online-Mind2Web runs, and whether one site's rule reaches another site."""
    everything = runs_in("online_mind2web")
    with project_with(everything[:WEB_RUNS] if development else everything[-WEB_RUNS:], folder / "web") as project:
        print_extraction(project.extract(command, jobs), rules := project.approve_all())
        evidence = {each["id"]: judging.evidence_of(project.api, each["id"]) for each in rules}
        sites = {id: {site for site, _ in quotes} for id, quotes in evidence.items()}
        own = {each["id"] for each in rules if each["condition"] or len(sites[each["id"]]) == 1}
        strays = [
            (each["id"], run.context["site"])
            for run in everything
            for each in project.api.post("/insights/query", json={"task": run.task, "context": run.context}).json()[
                "insights"
            ]
            if each["id"] in own and run.context.get("site") and run.context["site"] not in sites[each["id"]]
        ]
    (path := folder / "web.md").write_text(judging.web_file(rules, evidence))
    print(f"General tips: {sum(each['general'] and not each['condition'] for each in rules)}")
    print(f"One site's rule served on another site, in {len(everything)} queries: {len(strays)} {strays or ''}")
    print(f"{len(rules)} candidates to judge are in {path}")


@main.command()
def verdicts() -> None:
    """The figures from the judge's labels."""
    runs = labels(judging.RUN_LABELS)
    for part in chunked(runs, RUNS_PER_FIGURE):
        counts = Counter(row["label"] for row in part)
        print(f"A rule for the cause came in time (model-labelled): {share(counts['addressed'], len(part))}")
        print(f"Without the wrongly labelled runs: {share(counts['addressed'], len(part) - counts['label-error'])}")
    for row in runs:
        if row["label"] != "addressed":
            print(f"- {row['run']}, {row['label']}: {row['reason']}")
    candidates = labels(judging.CANDIDATE_LABELS)
    usable = [row for row in candidates if row["label"] == "usable"]
    print(f"Web candidates that are usable unedited (model-labelled): {share(len(usable), len(candidates))}")
    print(f"Usable general tips: {sum(row['reach'] == 'general' for row in usable)}")
    print(f"With the wrong scope: {sum(row['label'] == 'wrong-scope' for row in candidates)}")


if __name__ == "__main__":
    main()
