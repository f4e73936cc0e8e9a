"""Failure groups, checks with their backtests, tips across sites, twins and policies."""

import json
from itertools import chain

import pytest

from console.erasure.runs import delete_trajectories
from extraction.failures.stored_groups import group_profiles, profile_runs
from tests.extraction.llm.scripted import HANDBOOK, Says, long_runs, refund_run, rule, rules, voucher_run

SHIPPED = 'record(args.order_id).status == "shipped"'


def check(expression=SHIPPED, then="pause", **fields):
    words = {"trigger": "When asked for a refund", "rule": "Do not refund an order that has been shipped."}
    step = {"at": "before", "tool": "refund", "if": expression, "then": then}
    return rule(**words | {"steps": ["A3"], "step": step} | fields)


def on_failures(*answers):
    return lambda request: rules(*answers) if "These runs failed" in request.instructions else rules()


def runs_read(model):
    return [(run["task"], run["outcome"]) for request in model.requests for run in request.lines("run")]


@pytest.fixture
def shop(store, project):
    failures = (refund_run(number, "shipped", "failure", feedback="Not allowed") for number in range(20))
    ids = store(*failures, *(refund_run(number, "open", "success") for number in range(20, 23)))
    list(profile_runs(project))
    list(group_profiles(project))
    return ids


def test_a_group_is_sampled_with_what_the_agent_was_told_and_no_run_is_read_twice(model, shop, extract, api):
    extract()

    first = model.requests[0]
    assert sorted(run["outcome"] for run in first.lines("run")) == ["failure"] * 5 + ["success"]
    assert first.lines("instructions") == [{"instructions": HANDBOOK}]
    assert first.lines("run")[0].items() >= {"feedback": "Not allowed", "expected": [], "shows_at": "A3"}.items()
    assert api.get("/extractions/estimate").json()["calls"] == 0
    assert extract(group=api.get("/failures").json()["items"][0]["id"])["calls"] == 1
    assert [outcome for _, outcome in runs_read(model)].count("failure") == 10
    assert len(set(runs_read(model))) == len(runs_read(model))


def test_a_check_gets_its_evidence_from_the_backtest_and_cannot_block(model, shop, extract, project):
    model.otherwise = on_failures(check(then="block", quote="The money is on", examples=["Give me my money back"]))

    extract()

    insight = project.insights.get()
    assert insight.latest.step == {"at": "before", "tool": "refund", "if": SHIPPED, "then": "pause"}
    assert (insight.evidence_count, insight.failures) == (20, 20)
    assert insight.evidence.filter(quote="The money is on").count() == 1
    assert "Give me my money back" in insight.latest.examples
    assert not any(request.lines("draft") for request in model.requests)


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("has(args.order_id)", '"disturbs"'),
        ("arg.order_id == 1", "not a known name"),
        ("args.order_id == 'nothing'", "fires in none"),
        ("args.order_id == 'order_5019'", "value of one run"),
    ],
)
def test_a_doubtful_check_goes_back_to_the_model_once(model, shop, extract, project, expression, shown):
    model.will(rules(check(expression)), rules(check(draft="D1")))

    extract()

    assert shown in model.requests[1].question
    assert project.insights.get().latest.step["if"] == SHIPPED


def test_a_check_that_fires_in_many_runs_with_no_outcome_goes_back_too(model, store, extract, project):
    store(*(refund_run(number, "open", "unknown") for number in range(6)))
    model.will(rules(check("has(args.order_id)")), rules(check(draft="D1", step=None)))

    extract()

    assert len(model.requests[1].lines("draft")[0]["disturbs"]) == 3
    assert (project.insights.get().latest.step, project.insights.get().evidence_count) == ({}, 1)


def test_a_check_that_is_still_wrong_is_left_out_and_the_words_stay(model, shop, extract, project):
    model.will(rules(check("1 +")), rules(check("2 +", draft="D1")))

    extract()

    assert project.insights.get().latest.step == {}
    assert sum(bool(request.lines("draft")) for request in model.requests) == 1


def test_a_tasks_own_answer_stays_out_of_the_rule(model, store, extract, project):
    expected = [{"tool": "refund", "arguments": {"amount": 347, "fee": 25, "city": "Lyon", "kind": "store_credit"}}]
    store(refund_run(1, "open", "failure", expected=expected, feedback="It never said 912, after a 404 error."))
    model.will(rules(check(step=None, rule="Refund 347 or 912 less 25 as store_credit in Lyon after a 404.")))

    extract()

    assert (
        project.insights.get().latest.rule
        == "Refund <amount> or <number> less 25 as store_credit in <city> after a 404."
    )


def test_a_run_whose_label_is_doubted_is_reported_and_teaches_nothing(model, store, extract):
    [pk] = store(refund_run(1, "open", "failure"))
    doubt = {"verdict": "label_wrong", "note": "The order was open."}
    model.will(Says(json.dumps({"rules": [check(step=None)], "doubts": [{"run": "A", **doubt}]})))

    told = {"created": 0, "dropped": {"doubted": 1}, "doubts": [{"trajectory": pk, **doubt}]}
    assert extract().items() >= told.items()


def test_a_real_mistake_teaches_its_rule_though_the_expected_calls_are_doubted(model, store, extract, project):
    [pk] = store(refund_run(1, "shipped", "failure"))
    doubt = {"verdict": "label_partly_wrong", "note": "The refund was wrong, but so is the expected coupon."}
    model.will(Says(json.dumps({"rules": [check(step=None)], "doubts": [{"run": "A", **doubt}]})))

    assert extract().items() >= {"created": 1, "doubts": [{"trajectory": pk, **doubt}]}.items()
    assert project.insights.get().evidence.get().trajectory_id == pk


def test_a_tip_across_sites_is_general_and_a_sites_own_stays_there(model, store, extract, project):
    steps = [{"role": "agent", "tool": "click", "text": "I apply the filter, then sort."}]
    store(
        *(
            {"task": f"Shop at {s}", "steps": steps, "claimed": "success", "context": {"site": s}}
            for s in ("a.org", "b.org")
        )
    )
    both = {"steps": ["A1", "B1"], "reach": "general", "scope": "anywhere"}
    model.will(
        rules(
            rule(rule="Apply the filters before you sort.", **both),
            rule(rule="On a.org, the basket is under the menu.", **both),
            rule(rule="Close the newsletter box with Escape.", **both | {"scope": "here"}),
            rule(rule="Click a field before you type into it.", **both | {"steps": ["A1"]}),
        )
    )

    extract()

    tip, named, local, once = project.insights.order_by("pk")
    assert (tip.latest.general, tip.latest.condition, tip.evidence_count) == (True, {}, 2)
    assert "only the agent says" in tip.why
    assert "a.org" in str(named.latest.condition)
    assert (bool(local.latest.condition), local.evidence_count) == (True, 1)
    assert once.latest.condition
    assert ["Remove the condition" in each.why for each in (tip, named, local, once)] == [False, False, False, True]


def test_a_twin_is_found_by_its_words_and_better_ones_replace_untouched_ones(
    model, store, extract, project, monkeypatch
):
    store(voucher_run(1))
    model.will(rules(rule()))
    extract()
    # As in a large bank, where the rules nearest to the task are others.
    monkeypatch.setattr("extraction.llm.reading.calls.MAX_KNOWN_RULES_TOKENS", 0)
    better = rule(rule="Check the voucher's balance before charging it, and offer a card for the rest.")
    store(voucher_run(2))

    def first(request):
        monkeypatch.setattr("extraction.llm.reading.calls.MAX_KNOWN_RULES_TOKENS", 1000)
        return rules(better)

    model.will(first, rules(better | {"draft": "D1", "same_as": "K1", "better": True}))

    assert extract().items() >= {"created": 0, "rewritten": 1, "repeated": 1}.items()
    insight = project.insights.get()
    assert (insight.latest.rule, insight.evidence_count) == (better["rule"], 2)


def test_candidates_with_one_lesson_are_merged_at_the_end(model, store, extract, project, small_context):
    store(*long_runs(2))
    other = rule(steps=["A1"], trigger="When paying with a voucher", rule="Look up what is left on the voucher first.")
    unlike = rule(steps=["A1"], trigger="When editing Python code", rule="Run the linter before each commit.")
    merges = {"merges": [{"keep": "K1", "same": ["K2", "K3"]}]}
    model.will(rules(rule(steps=["A1"])), rules(other, unlike), Says(json.dumps(merges)))

    assert extract().items() >= {"state": "done", "created": 3, "merged": 1}.items()

    merged = project.insights.filter(status="candidate").latest("pk")
    assert project.insights.filter(status="candidate").count() == 2
    assert (merged.origin, merged.kind, merged.evidence_count) == ("model", "model-friction", 2)


def test_a_merge_loses_no_check_at_another_moment(model, shop, extract, project):
    after = {"at": "after", "tool": "refund", "then": "remind"}
    written = [
        check(step=None),
        check(rule="Never refund shipped orders."),
        check(rule="Refund no shipped order.", step=after),
    ]
    merges = Says(json.dumps({"merges": [{"keep": "K3", "same": ["K2", "K1"]}]}))
    model.otherwise = lambda request: (
        merges if "written apart" in request.instructions else on_failures(*written)(request)
    )

    assert extract()["merged"] == 1
    assert sorted(each.latest.step["at"] for each in project.insights.filter(status="candidate")) == ["after", "before"]


def tips_and_their_editing(model, store, merges):
    steps = [{"role": "agent", "tool": "click", "text": "I apply the filter, then sort."}]
    store(*({"task": s, "steps": steps, "claimed": "success", "context": {"site": s}} for s in ("a.org", "b.org")))
    tip = {"trigger": "When you filter a list", "steps": ["A1", "B1"], "reach": "general", "scope": "anywhere"}
    written = rules(
        rule(rule="Click Apply after you choose a filter.", **tip),
        rule(rule="Click Apply after you choose a filter, and then check the count of results.", **tip),
        rule(rule="On a.org, click Apply after you choose a filter.", **tip),
    )
    model.will(written, Says(json.dumps({"merges": merges})))


def waiting(project):
    candidates = project.insights.filter(status="candidate").order_by("pk")
    return [(each.latest.rule, bool(each.latest.condition)) for each in candidates]


def test_overlapping_tips_become_one_in_new_words_and_take_in_a_sites_repeat(model, store, extract, project):
    words = "After you choose a filter, click Apply and check the count."
    tips_and_their_editing(model, store, [{"keep": "K2", "same": ["K1", "K3"], "rule": words}])

    assert extract()["merged"] == 2
    assert waiting(project) == [(words, False)]


@pytest.mark.parametrize(
    ("merge", "changes"),
    [
        ({"keep": "K2", "rule": "Check the count of results after you apply a filter."}, True),
        ({"keep": "K2", "rule": "Click Apply after you choose a filter, as on a.org."}, False),
        ({"keep": "K2", "trigger": "When you edit code", "rule": "Run the linter before each commit."}, False),
        ({"keep": "K1", "same": ["K2"], "rule": "On a.org, click Apply after each filter."}, False),
    ],
)
def test_editing_may_trim_a_tip_but_not_change_its_subject_or_its_reach(model, store, extract, project, merge, changes):
    tips_and_their_editing(model, store, [merge])

    assert extract().items() >= {"merged": 0, "rewritten": int(changes)}.items()
    assert [scoped for _, scoped in waiting(project)] == [False, False, True]
    assert (merge["rule"] in dict(waiting(project))) == changes


def test_a_rule_that_gains_a_check_is_still_given_early(model, shop, extract, project, api):
    model.will(rules(check(step=None)))
    extract()
    model.will(rules(check(same_as="K1")))

    extract(group=api.get("/failures").json()["items"][0]["id"])

    assert project.insights.get().latest.step.items() >= {"if": SHIPPED, "early": True}.items()


def test_the_instructions_of_an_agent_that_often_breaks_them_are_read_last_and_once(
    model, store, extract, project, monkeypatch
):
    monkeypatch.setenv("M2_MODEL_CALLS_AT_ONCE", "4")
    store(*(refund_run(number, "shipped", "failure", context={"domain": "shop"}) for number in range(32)))
    list(chain(profile_runs(project), group_profiles(project)))
    fee = {"trigger": "When you charge a fee", "rule": "Charge the fee of 25 euros.", "quote": "The fee is 25 euros."}
    fee["step"] = {"at": "before", "tool": "refund", "then": "remind", "early": True}
    model.otherwise = lambda request: rules(check(**fee)) if request.lines("policy") else on_failures(check())(request)

    assert extract()["created"] == 2
    [asked] = (request for request in model.requests if request.lines("policy"))
    assert [line["rule"] for line in asked.lines("known")] == [check()["rule"]]
    wording = project.insights.get(kind="model-policy").latest
    assert (wording.step, wording.condition["any"][1]) == (fee["step"], {"domain": "shop"})

    store(*(refund_run(number, "shipped", "failure") for number in range(32, 64)))
    list(chain(profile_runs(project), group_profiles(project)))
    extract()
    assert sum(bool(request.lines("policy")) for request in model.requests) == 1
    extract(again=True)
    assert sum(bool(request.lines("policy")) for request in model.requests) == 2


@pytest.mark.parametrize("source", ["rule", "instructions_of", "document"])
def test_words_become_checks_that_cite_their_passage(model, shop, extract, project, add_insight, source):
    passage = "Never refund an order that has been shipped."
    focus = {"rule": add_insight(passage).slug, "instructions_of": shop[0], "document": HANDBOOK}
    model.will(rules(check(quote=passage), check(quote="Never refund on Sundays."), check(quote=passage, step=None)))

    extraction = extract(**{source: focus[source]})

    assert (extraction["created"], extraction["dropped"]) == (1, {"no_citation": 1, "no_check": 1})
    assert {line["tool"] for line in model.requests[0].lines("tool")} == {"get_order", "refund"}
    insight = project.insights.get(kind="model-policy")
    assert (insight.status, insight.latest.step["if"], insight.evidence_count) == ("candidate", SHIPPED, 20)
    assert passage in insight.why


def test_a_check_that_quotes_a_system_prompt_goes_with_its_run(model, store, extract, project, owner):
    [pk] = store(refund_run(1, "open", "success"))
    model.will(rules(check(quote="Never refund an order")))
    assert extract(instructions_of=pk)["created"] == 1

    delete_trajectories(project, [pk], actor=owner.actor)

    assert not project.insights.filter(why__contains="Never refund").exists()


def test_the_pages_lead_from_a_group_a_rule_and_a_prompt_to_an_extraction(
    model, shop, api, project, add_insight, signed_in, teammate, work
):
    browser, home = signed_in(teammate), f"/p/{project.slug}"
    group, slug = api.get("/failures").json()["items"][0]["id"], add_insight("Never refund twice.").slug
    pages = {"group": f"failures/{group}", "rule": f"bank/{slug}", "instructions_of": f"trajectories/{shop[0]}"}
    for name, page in pages.items():
        value = page.partition("/")[2]
        assert f"extraction/?{name}={value}" in browser.get(f"{home}/{page}/").text
        assert f'name="{name}" value="{value}"' in browser.get(f"{home}/extraction/estimate/?{name}={value}").text
        browser.post(f"{home}/extraction/", {name: value})
        work()
        extraction = project.extractions.latest("pk")
        assert (list(extraction.focus), extraction.state) == ([name], "done")
