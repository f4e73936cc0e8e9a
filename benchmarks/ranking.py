"""How well rules are ranked, and how well the floor tells tasks that a bank covers from those that it does not.

python -m benchmarks.ranking
"""

import json
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from benchmarks.banks import corpus_text, index_of, json_lines, reme, reme_wording, web_tasks
from insights.embedding.encoders import load_encoder
from insights.embedding.meaning import meanings, task_vectors
from insights.rules.selection import select
from insights.rules.wording import Wording

K = 5
GAINS = 1 / np.log2(np.arange(2, K + 2))

# From a task to the places of the rules that it gets.
Ranker = Callable[[str], list[int]]


def served(rules: Sequence[Wording]) -> Ranker:
    """As the query endpoint does it: index, floor and selection."""
    encoder = load_encoder()
    everyone = index_of(rules, [meaning.facets() for meaning in meanings(encoder, rules)]).everyone(1)

    def rank(task: str) -> list[int]:
        ranked = everyone.ranked(task_vectors(encoder, task), everyone.floor, K)
        return [int(rule.id) for rule, _ in select([], ranked, k=K, superseders=everyone.superseders).served]

    return rank


def plain_cosine(texts: Sequence[str]) -> Ranker:
    encoder = load_encoder()
    vectors = encoder.encode(texts)
    return lambda task: np.argsort(-(vectors @ encoder.encode([task])[0]), kind="stable")[:K].tolist()


def ndcg(rank: Ranker, queries: Sequence[str], groups: Sequence[Hashable]) -> float:
    """Each rule has one query, to which the rules of its group are relevant."""
    return float(
        np.mean(
            [
                sum(gain for gain, place in zip(GAINS, rank(query), strict=False) if groups[place] == group)
                / GAINS[: groups.count(group)].sum()
                for query, group in zip(queries, groups, strict=True)
            ]
        )
    )


def print_ranking(name: str, rules: list[Wording], queries: list[str], groups: Sequence[Hashable]) -> None:
    rankers = {"served": served(rules), "trigger + rule": plain_cosine([f"{r.trigger} {r.rule}" for r in rules])}
    if all(rule.examples for rule in rules):
        rankers["source task"] = plain_cosine([rule.examples[0] for rule in rules])
    figures = ", ".join(f"{label} {ndcg(rank, queries, groups):.3f}" for label, rank in rankers.items())
    print(f"nDCG@5, {name} ({len(rules)} rules): {figures}")


def print_floor(name: str, rules: list[Wording], on_topic: list[str], off_topic: dict[str, list[str]]) -> None:
    rank = served(rules)
    silent = {source: [not rank(task) for task in tasks] for source, tasks in off_topic.items()}
    parts = ", ".join(f"{source} {np.mean(each):.0%}" for source, each in silent.items())
    print(
        f"floor, {name} ({len(rules)} rules): {np.mean([bool(rank(task)) for task in on_topic]):.1%} of "
        f"{len(on_topic)} on-topic answered; {np.concatenate(list(silent.values())).mean():.1%} of "
        f"{sum(map(len, silent.values()))} off-topic get nothing ({parts})"
    )


def main() -> None:
    web = web_tasks()
    appworld = reme("appworld_qwen3_8b", "appworld_qwen3_32b")
    rules = [reme_wording(memory) for memory in appworld]
    queries = [memory["metadata"]["generalized_query"] for memory in appworld]
    sources = [memory["metadata"]["task_query"] for memory in appworld]
    tasks = sorted(set(sources))
    print_ranking("ReMe AppWorld", rules, queries, sources)

    bfcl = [(memory, memory["metadata"].get("extra_info") or {}) for memory in reme("bfcl_v3")]
    bfcl = [(memory, extra) for memory, extra in bfcl if extra.get("tags") and extra.get("tools_used")]
    print_ranking(
        "ReMe BFCL",
        [reme_wording(memory) for memory, _ in bfcl],
        [", ".join(extra["tags"]).replace("_", " ") for _, extra in bfcl],
        [frozenset(extra["tools_used"]) for _, extra in bfcl],
    )

    print_floor("ReMe AppWorld", rules, queries, web)
    playbook = corpus_text("insight_banks/ace__appworld_online_trained.txt").splitlines()
    print_floor("ACE", [Wording(rule=line.partition("] ")[2]) for line in playbook if line.startswith("[")], tasks, web)
    print_floor("ReMe AppWorld, first edition", [reme_wording(memory) for memory in reme("appworld")], tasks, web)

    skills = json.loads(corpus_text("insight_banks/skillrl__webshop.json"))
    skills = [*skills["general_skills"], *(s for group in skills["task_specific_skills"].values() for s in group)]
    shopping = [task["ques"] for task in json_lines("task_lists/WebVoyager_data.jsonl") if task["web_name"] == "Amazon"]
    rules = [Wording(trigger=skill["when_to_apply"], rule=skill["principle"]) for skill in skills]
    print_floor("SkillRL WebShop", rules, shopping, {"AppWorld": tasks})


if __name__ == "__main__":
    main()
