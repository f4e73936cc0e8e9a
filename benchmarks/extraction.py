"""Measure what the miners find in real logs, with no language model, through a real server where one is involved.

    python -m benchmarks.extraction CORPUS [--splits 4]

CORPUS holds tau_bench, tau2_bench, browser_use, claude_code, user_corrections and insight_banks.
"""

import csv
import hashlib
import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import click
import httpx
import msgspec

from benchmarks.extraction_recall import error_kind, print_recall, quotes_of, recurring_kinds, share, upload_logs
from extraction.marks import mark_steps
from extraction.miners import mine
from m2client.trajectory import Trajectory
from tests.support.installation import Installation
from trajectories.reading import Found, read_logs, source_files

LABELS = Path(__file__).parent / "labels"
SETS = {
    "airline": "tau_bench/*",
    "telecom": "tau2_bench/telecom*",
    "browser_use": "browser_use/**/*.json",
    "claude_code": "claude_code/**/*.jsonl",
}
SHUFFLES = 20


def read(*paths: Path) -> list[Found]:
    return [each for each in read_logs(source_files(list(paths))) if isinstance(each, Found)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def labels(name: str) -> list[dict[str, str]]:
    lines = (LABELS / name).read_text().splitlines()
    return list(csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"))


def print_coverage(runs: Sequence[Trajectory], quotes: list[list[str]]) -> None:
    recurring = recurring_kinds(runs)
    covered = recurring & {error_kind(quote) for each in quotes for quote in each}
    print(
        f"Recurring kinds of airline error covered: {share(len(covered), len(recurring))}, by {len(quotes)} candidates"
    )


def print_shuffled(name: str, runs: Sequence[Trajectory]) -> None:
    counts = []
    for seed in range(SHUFFLES):
        outcomes = random.Random(seed).sample([run.outcome for run in runs], len(runs))
        shuffled = [msgspec.structs.replace(run, outcome=outcome) for run, outcome in zip(runs, outcomes, strict=True)]
        counts.append(sum(proposal.kind == "contrast" for proposal in mine(shuffled)))
    print(f"Contrast candidates with {name} outcomes shuffled, mean of {SHUFFLES}: {mean(counts):.2f}")


def print_corrections(corpus: Path) -> None:
    """Messages are matched by file and hash, so that a reader may number steps differently."""
    labelled = {(row["file"], row["hash"]): row["label"] for row in labels("corrections.tsv")}
    marked, proposed = set(), set()
    for found in read(corpus / "claude_code", corpus / "user_corrections"):
        steps = found.trajectory.steps
        names = [(str(Path(found.file).relative_to(corpus)), digest(step.text)) for step in steps]
        kept = {names[each.citations[0].steps[0]] for each in mine([found.trajectory]) if each.kind == "correction"}
        corrections = [at for at, marks in mark_steps(steps).items() if "correction" in marks and steps[at].text]
        proposed |= kept
        marked |= kept | {names[at] for at in corrections}
    for title, found_set, wanted in (
        ("Corrections recognised", marked, {"lasting", "one-off"}),
        ("Lasting corrections proposed", proposed, {"lasting"}),
    ):
        true = {name for name, label in labelled.items() if label in wanted}
        hits = len(true & found_set)
        print(f"{title}: precision {share(hits, len(found_set))}, recall {share(hits, len(true))}")


def count_verbatim(quotes: list[str], files: list[Path]) -> int:
    """Looked for in the files as they were uploaded, which hold their text as JSON strings."""
    source = "\n".join(file.read_text() for file in files)
    return sum(
        all(
            any(json.dumps(piece, ensure_ascii=escaped)[1:-1] in source for escaped in (False, True))
            # Redaction's placeholders stand in for what the file has.
            for piece in re.split(r"\[[a-z-]+-[0-9a-f]{8}\]", quote)
        )
        * count
        for quote, count in Counter(quotes).items()
    )


def print_sets(corpus: Path, server: Installation) -> None:
    verbatim = total = 0
    for name, pattern in SETS.items():
        files = sorted(corpus.glob(pattern))
        api: httpx.Client = server.api(server.create_key(name.replace("_", "-")))
        candidates = upload_logs(api, {str(file.relative_to(corpus)): file.read_bytes() for file in files})
        quotes = [quotes_of(api, candidate) for candidate in candidates]
        if name == "airline":
            print_coverage([each.trajectory for each in read(*files)], quotes)
        verbatim += count_verbatim([quote for each in quotes for quote in each], files)
        total += sum(map(len, quotes))
    print(f"Quotes found verbatim in their source: {share(verbatim, total)}")


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--splits", default=4, help="Random halvings of the tasks, for the cold-start curve.")
def main(corpus: Path, splits: int) -> None:
    airline = [each.trajectory for each in read(corpus / "tau_bench")]
    server = Installation().start()
    try:
        print_sets(corpus, server)
        print_corrections(corpus)
        print_shuffled("airline", airline)
        print_shuffled("telecom", [each.trajectory for each in read(*sorted(corpus.glob(SETS["telecom"])))])
        if splits:
            print_recall(corpus, server, airline, splits)
    finally:
        server.remove()


if __name__ == "__main__":
    main()
