"""Measure the miners on the third of the corpus that they were not developed on.

python -m benchmarks.extraction_held_out CORPUS [--development] [--candidates FILE]
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import httpx
import msgspec

from benchmarks.extraction import SETS, digest, labels, read
from benchmarks.extraction_recall import share, upload_logs
from benchmarks.held_out import is_held_out
from extraction.analysis.pages import stops_of
from extraction.analysis.run import Run
from m2client.trajectory import Trajectory
from tests.support.installation import Installation, wait_until

ALL_SETS = SETS | {
    "tau2_airline": "tau2_bench/airline*",
    "user_corrections": "user_corrections",
    "magentic_one": "magentic_one",
    "mini_swe_agent": "mini_swe_agent",
    "openhands": "openhands",
    "codex": "codex_rollout",
}
FOLDS = 5
EXCERPT_CHARS = 300


def candidates_from(api: httpx.Client, runs: Sequence[Trajectory]) -> list[dict[str, Any]]:
    return upload_logs(api, {"runs.jsonl": msgspec.json.Encoder().encode_lines(runs)}) if runs else []


def print_routes(server: Installation, runs: Sequence[Trajectory], others: Sequence[Trajectory]) -> None:
    """Each task of `runs` is asked of a bank that was learned from both sets, without any run of that task."""
    tasks = sorted({run.task for run in runs})
    asked = possible = helped = 0
    for fold in range(FOLDS):
        unseen = set(tasks[fold::FOLDS])
        api = server.api(server.create_key(f"routes-{fold}"))
        routes = [
            each
            for each in candidates_from(api, [run for run in (*runs, *others) if run.task not in unseen])
            if each["kind"] == "route"
        ]
        for route in routes:
            api.post(f"/insights/{route['id']}/approve", json={"revision": route["revision"]}).raise_for_status()
        _wait_for_release(api, len(routes))
        for run in {run.task: run for run in runs if run.task in unseen and run.outcome == "success"}.values():
            untold = {stop.label for stop in stops_of(Run(run)) if stop.label and not stop.is_named}
            query = {"task": run.task or "?", "context": {"site": run.context.get("site")}}
            served = [each["rule"] for each in api.post("/insights/query", json=query).json()["insights"]]
            asked += 1
            possible += bool(untold)
            helped += any(f"“{label}”" in rule for label in untold for rule in served)
    print(f"Browser tasks for which a served route names a used control that the task does not: {share(helped, asked)}")
    print(f"Of the tasks whose run used any such labelled control: {share(helped, possible)}")


def _wait_for_release(api: httpx.Client, number: int) -> None:
    wait_until(lambda: api.post("/insights/query", json={"task": "ready?"}).json()["release"] >= number)


def described(api: httpx.Client, candidate: dict[str, Any]) -> Iterator[str]:
    for name in ("trigger", "rule", "step", "condition", "general", "why"):
        yield f"- {name}: {candidate[name] or 'none'}"
    for evidence in api.get(f"/insights/{candidate['id']}/evidence?limit=2").json()["items"]:
        run = api.get(f"/trajectories/{evidence['trajectory']}").json()
        yield f"- evidence ({run['outcome']}), task: {run['task'][:EXCERPT_CHARS]!r}"
        for step in (run["steps"][index] for index in sorted(evidence["steps"])[:6]):
            parts = (
                str(step.get(name) or "")[:EXCERPT_CHARS]
                for name in ("role", "tool", "arguments", "observation", "text", "state")
            )
            yield f"  - {' | '.join(filter(None, parts))!r}"


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--development", is_flag=True, help="Use the other two thirds.")
@click.option("--candidates", type=click.Path(path_type=Path), help="Write the candidates here, for a judge to label.")
def main(corpus: Path, development: bool, candidates: Path | None) -> None:
    verdicts = {row["hash"]: row["label"] for row in labels("candidates.tsv")}
    given, lines = [], []
    server = Installation().start()
    try:
        for name, pattern in ALL_SETS.items():
            found = [each.trajectory for each in read(*sorted(corpus.glob(pattern)))]
            runs = [run for run in found if is_held_out(run) != development]
            api = server.api(server.create_key(name.replace("_", "-")))
            for each in candidates_from(api, runs):
                hashed = digest(f"{each['trigger']}\n{each['rule']}")
                given.append(verdicts.get(hashed, "unlabelled"))
                lines += [f"\n## {len(given)}. {name} {hashed} {each['kind']}\n", *described(api, each)]
            if name == "browser_use":
                print_routes(server, runs, [] if development else [run for run in found if not is_held_out(run)])
    finally:
        server.remove()
    usable, harmful, unlabelled = map(given.count, ("usable", "harmful", "unlabelled"))
    print(f"Usable unedited: {share(usable, len(given))}, {harmful} harmful, {unlabelled} unlabelled")
    if candidates:
        candidates.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
