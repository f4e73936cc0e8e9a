"""Step rules through the query, the HTTP check and the poll."""

import logging
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from insights.actions.deciding import Ref
from insights.actions.publishing import announce_change, locked_bank
from insights.actions.reviewing import retire_insights
from serving.records.buffer import flush_retrievals
from teams.actor import COMMAND_LINE

REFUND = "I want a refund for my order"
BLOCK = {"at": "before", "tool": "refund", "if": "args.amount > 100", "then": "block"}
PAUSE = {"at": "before", "tool": "refund", "then": "pause"}
LARGE = {"at": "before", "tool": "refund", "arguments": {"amount": 900}}


@pytest.fixture
def cap(add_insight):
    return add_insight("Do not refund more than 100.", id="cap", trigger="A customer wants a refund", step=BLOCK)


@pytest.fixture
def check(api):
    def check(**body):
        response = api.post("/steps/check", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    return check


def ids(rules):
    return [rule["id"] for rule in rules]


def test_step_rules_leave_the_places_to_others_only_when_asked_for(project, cap, add_insight, ask, served):
    add_insight("Look up the order first.", id="look-up", trigger="A customer asks about an order")
    assert (served(REFUND, k=1), ask(REFUND)["step_rules"]) == (["cap"], [])
    answer = ask(REFUND, k=1, steps=True, explain=True)
    assert (ids(answer["insights"]), [rule["step"] for rule in answer["step_rules"]]) == (["look-up"], [BLOCK])
    [why] = (each for each in answer["explanations"] if each["id"] == "cap")
    assert (why["served"], why["reason"], why["step"]) == (
        True,
        "step",
        "Blocks a call to refund, if args.amount > 100",
    )
    flush_retrievals()
    recorded = project.retrievals.get(pk=answer["retrieval_id"]).served
    assert [(each["id"], each.get("step", False)) for each in recorded] == [("look-up", False), ("cap", True)]


def test_no_budget_or_task_drops_a_step_rule_and_an_always_one_is_in_the_prompt_too(cap, add_insight, ask):
    add_insight("Say what you refund.", id="say", always=True, step=PAUSE)
    assert ids(ask("Water the plants", steps=True, k=0, max_tokens=0)["step_rules"]) == ["cap", "say"]
    assert ids(ask(REFUND, steps=True)["insights"]) == ["say"]


def test_only_approved_current_rules_for_this_caller_act(cap, add_insight, ask, check):
    add_insight("Unapproved.", step=BLOCK, approve=False)
    add_insight("Expired.", step=BLOCK, expires=datetime.now(UTC).date() - timedelta(days=1))
    add_insight("Refund anything.", id="old", trigger="A customer wants a refund")
    add_insight("Ask.", id="de", step=BLOCK | {"then": "ask"}, condition={"user.land": "de"}, supersedes=["cap", "old"])
    assert ids(check(**LARGE)["insights"]) == ids(ask(REFUND, steps=True)["step_rules"]) == ["cap"]
    german = {"user": {"land": "de"}}
    answer = ask(REFUND, steps=True, context=german)
    assert [(rule["id"], rule["context_keys"]) for rule in answer["step_rules"]] == [("de", ["user", "user.land"])]
    assert (answer["insights"], check(**LARGE, context=german)["action"]) == ([], "ask")


def test_a_gated_channel_holds_a_block_back_and_retiring_lifts_it(project, api, add_insight, check):
    add_insight("Be brief.")
    with locked_bank(project) as bank:
        project.channels.update_or_create(name="stable", defaults={"release": 1})
        announce_change(bank)
    cap = add_insight("Do not refund more than 100.", id="cap", step=BLOCK)
    assert (check(**LARGE)["action"], check(**LARGE, channel="stable")["action"]) == ("block", "allow")
    first = api.post("/steps/rules", json={}).json()
    assert ids(first["step_rules"]) == ["cap"]
    assert api.post("/steps/rules", json={"version": first["version"]}).json()["step_rules"] is None
    retire_insights(project, [Ref.to(cap)], actor=COMMAND_LINE)
    assert api.post("/steps/rules", json={"version": first["version"]}).json()["step_rules"] == []
    assert check(**LARGE, release=2) == {"action": "allow", "insights": [], "prompt": ""}


def test_exclude_gives_only_what_the_run_lacks_and_nothing_at_odds_with_what_it_has(add_insight, ask, served):
    trigger = "A customer wants a refund"
    add_insight("Be brief.", id="brief", always=True)
    add_insight("Refund to the card.", id="card", trigger=trigger)
    add_insight("Refund as a voucher.", id="voucher", trigger=trigger, conflicts=["card"], priority=5)
    add_insight("Ask why the order is returned.", id="why", trigger=trigger, priority=-5)
    assert served(REFUND, k=1, exclude=["brief", "card", "unknown"]) == ["why"]
    assert ask(REFUND, exclude=["card"], explain=["card"])["explanations"][0]["reason"] == "excluded"


def test_a_check_reads_the_earlier_steps_and_pauses_a_call_once(add_insight, check):
    add_insight("Never refund a gift.", step=BLOCK | {"if": "record(args.order_id).gift"})
    add_insight("Confirm first.", step=PAUSE)
    steps = [{"role": "agent", "tool": "get_orders", "observation": [{"id": "A", "gift": True}, {"id": "B"}]}]
    assert check(at="before", tool="refund", arguments={"order_id": "A"}, steps=steps)["action"] == "block"
    call = {"tool": "refund", "arguments": {"order_id": "B"}}
    paused = check(at="before", **call, steps=steps)
    steps.append({"role": "agent", **call, "observation": paused["prompt"]})
    assert (paused["action"], check(at="before", **call, steps=steps)["action"]) == ("pause", "allow")


def test_a_check_knows_errors_pages_and_the_finish(add_insight, check):
    add_insight("Wait.", step={"at": "error", "if": 'result.contains("429") && url.contains("shop")'})
    add_insight("Promise nothing.", step={"at": "finish", "if": 'reply.contains("promise")', "then": "pause"})
    result = {"at": "after", "tool": "click", "observation": "429", "url": "https://shop.example"}
    assert (check(**result)["action"], check(**result, error=True)["action"]) == ("allow", "remind")
    assert check(at="finish", reply="I promise")["action"] == "pause"


def test_a_check_needs_no_database_and_logs_no_argument(cap, api, check, caplog):
    check(**LARGE)
    with caplog.at_level(logging.DEBUG), CaptureQueriesContext(connection) as queries:
        assert check(**LARGE | {"arguments": {"amount": 900, "note": "hush-hush"}})["action"] == "block"
        assert api.post("/steps/rules", json={}).status_code == 200
    assert not queries.captured_queries
    assert "hush-hush" not in caplog.text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"at": "before"}, "tool: name the tool"),
        ({"at": "during", "tool": "x"}, "at: "),
        ({"at": "before", "tool": "x", "args": {}}, "args: "),
        ({"at": "finish", "steps": [{"role": "robot"}]}, "steps.0.role: "),
        ({"at": "finish", "steps": [{}] * 10_001}, "at most 10000"),
    ],
)
def test_a_bad_check_is_refused_with_its_place(api, body, cause):
    response = api.post("/steps/check", json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text


def test_a_check_whose_earlier_steps_take_too_long_is_refused(add_insight, api, monkeypatch):
    add_insight("Confirm first.", step=PAUSE)
    monkeypatch.setattr("serving.step_checks.MAX_CATCH_UP_SECONDS", -1)
    response = api.post("/steps/check", json=LARGE | {"steps": [{"tool": "get_order"}]})
    assert (response.status_code, "Send fewer steps" in response.json()["detail"]) == (413, True)


def test_an_experiment_withholds_a_pause_but_never_a_block(cap, add_insight, api, ask, check):
    add_insight("Confirm first.", id="confirm", step=PAUSE)
    started = api.post("/experiments", json={"kind": "all", "percent": 50})
    assert started.status_code == 201, started.text
    arms = set()
    for caller in map(str, range(30)):
        given = ids(ask(REFUND, steps=True, caller=caller)["step_rules"])
        assert ids(check(**LARGE, caller=caller)["insights"]) == given
        assert "cap" in ids(ask(REFUND, caller=caller)["insights"])
        arms.add(tuple(given))
    assert arms == {("cap",), ("cap", "confirm")}


def test_a_block_approved_during_a_comparison_reaches_both_sides(add_insight, api, ask, check):
    add_insight("Be brief.")
    add_insight("Confirm first.", id="confirm", step=PAUSE)
    started = api.post("/experiments", json={"kind": "releases", "baseline": 1, "release": 2})
    assert started.status_code == 201, started.text
    add_insight("Do not refund more than 100.", id="cap", step=BLOCK)
    answers = [ask(REFUND, steps=True, caller=str(caller)) for caller in range(30)]
    sides = {each["release"]: ids(each["step_rules"]) for each in answers}
    assert sides == {1: ["cap"], 2: ["cap", "confirm"]}
    assert {release: ids(check(**LARGE, started_on=release)["insights"]) for release in sides} == sides


def test_a_block_is_given_to_a_run_that_had_the_rule_as_text(api, add_insight):
    add_insight("Never wipe a disk.", id="wipe", step={"at": "before", "tool": "wipe", "then": "block"})
    query = {"task": "Tidy up", "steps": True, "exclude": ["wipe"]}
    first = api.post("/insights/query", json=query).json()
    later = api.post("/insights/query", json=query | {"continues": first["retrieval_id"], "renew_steps": True}).json()
    assert [rule["id"] for answer in (first, later) for rule in answer["step_rules"]] == ["wipe", "wipe"]


def test_an_early_step_rule_also_comes_when_its_subject_does_and_is_counted_once(project, add_insight, ask, check):
    add_insight("Do not refund over 100.", id="cap", trigger="A customer wants a refund", step=BLOCK | {"early": True})

    first = ask("Water the plants", steps=True)
    later = ask(REFUND, steps=True, continues=first["retrieval_id"])

    assert (ids(first["insights"]), ids(first["step_rules"]), ids(later["insights"])) == ([], ["cap"], ["cap"])
    assert check(**LARGE)["action"] == "block"
    flush_retrievals()
    retrieval = project.retrievals.get()
    assert (ids(retrieval.served), retrieval.unanswered) == (["cap"], False)


def test_a_later_turn_on_the_same_subject_brings_no_weaker_rules(add_insight, ask):
    add_insight("Look up the order before a refund.", id="best", trigger="A customer wants a refund for an order")
    add_insight("Read out the order's number.", id="next", trigger="A customer asks about an order")
    first = ask(REFUND, k=1)

    assert ids(first["insights"]) == ["best"]
    assert ids(ask(REFUND, k=1, exclude=["best"])["insights"]) == ["next"]
    assert ask(REFUND, k=1, exclude=["best"], continues=first["retrieval_id"])["insights"] == []
