import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.forms.checks import TESTS, Check, as_checks, joined
from console.forms.step import StepDraft
from insights.needs import need_of
from m2client.steps.guard import Guard
from m2client.steps.validation import validated
from serving.backtests.replay import rulebook_of
from serving.preview import preview
from tests.support.backtests import scroll_to_backtest
from tests.support.runs import SAMPLE, lines

FINAL_SALE = ("record(args.order_id).final_sale", "is", "true")
BLOCK = {"at": "before", "tool": "refund", "if": "record(args.order_id).final_sale == true", "then": "block"}


def step_form(*checks, **fields):
    rows = {f"check_{name}": [check[i] for check in checks] for i, name in enumerate(Check._fields)}
    return (
        {"rule": "No.", "reach": "step", "step_at": "before", "step_tool": "refund", "step_then": "block"}
        | rows
        | fields
    )


@pytest.fixture
def sample(upload):
    upload({"sample.jsonl": SAMPLE.read_bytes()})


@pytest.mark.parametrize(
    ("check", "stopped", "allowed"),
    [
        (("kind", "is", "gift card"), {"kind": "gift card"}, {"kind": "gift"}),
        (("args.zip", "not", '"100"'), {"zip": "101"}, {"zip": "100"}),
        (("args.sum", "above", "5"), {"sum": 5.5}, {"sum": 5}),
        (("args.note", "lacks", 'a "b"'), {"note": "a b"}, {"note": 'so a "b"'}),
        (("args.id", "unread", ""), {"id": "C-1"}, {"id": "A-1"}),
        (("args.id", "unseen", ""), {"id": "A-2"}, {"id": "C-1"}),
        (("", "command", "git push -f"), {"command": "cd a && git push origin -f"}, {"command": "echo git push -f"}),
        (("", "path", "*.env"), {"path": "app/prod.env"}, {"path": "app/prod_env"}),
        (("", "path", "**/migrations/*.py"), {"path": "migrations/1.py"}, {"path": "a/migrations/b/1.py"}),
    ],
)
def test_a_common_check_stops_what_it_says_and_opens_again_as_a_check(check, stopped, allowed):
    draft = StepDraft(then="block", checks=(Check(*check),))
    guard = Guard(rulebook_of({"rule": draft.step()}))
    guard.after("get_order", {}, {"order_id": "A-1", "customer": "C-1"})

    assert [guard.before("tool", args).action for args in (stopped, allowed)] == ["block", "allow"]
    [again] = StepDraft.of(draft.step()).checks
    assert again[1:] == check[1:] and again.field.endswith(check[0])


@st.composite
def checks(draw):
    name = draw(st.sampled_from(list(TESTS)))
    field = draw(st.sampled_from(["args.a", 'args["a b"][0]', "record(args.id).state", "context.FIELD"]))
    words = st.text('aé5 "\\&|*?./()VALUE', min_size=1).map(str.strip).filter(bool)
    value = draw(st.integers(-9, 9).map(str) if name in ("above", "below") else words)
    return Check(field, name, value)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(checks(), min_size=1, max_size=3), st.sampled_from(["all", "any"]))
def test_any_checks_make_valid_cel_that_opens_as_the_same_checks(rows, match):
    expression = validated({"at": "before", "if": joined(tuple(rows), match)})["if"]
    assert joined(*as_checks(expression)) == expression


@pytest.mark.parametrize(
    "expression", ["args.a == args.b", "args.a == 1 // why", "args.a == 1 && args.b == 2 || args.c == 3"]
)
def test_what_checks_cannot_say_stays_cel(expression):
    assert StepDraft.of({"at": "before", "if": expression}).text == expression


@pytest.mark.parametrize(
    ("mistake", "shown"),
    [
        (step_form(step_text="true &&\n  agrs.id == 1"), "true &&\n  <mark>agrs</mark>.id == 1"),
        (step_form(("args.sum", "above", "lots")), "“lots” is not a number"),
        (step_form(("args.a || true", "is", "1")), "Name one field"),
        (step_form(("result", "contains", "x")), "Check 1, “result contains”: 'result' is not known at 'before'"),
        (step_form(step_at="after"), "can only remind"),
    ],
)
def test_a_mistake_is_shown_at_its_place_and_nothing_is_saved(reviewer, base, project, mistake, shown):
    saved, typed = (reviewer.post(f"{base}/write/{path}", mistake) for path in ("", "step/"))
    assert (saved.status_code, project.insights.count()) == (422, 0)
    assert shown in html.unescape(saved.text) and shown in html.unescape(typed.text)


def test_a_block_is_approved_only_after_the_form_has_shown_its_backtest(reviewer, base, project):
    form = step_form(FINAL_SALE, approve="on")
    reviewer.post(f"{base}/write/", form)
    assert project.insights.get().status == "candidate"

    scroll_to_backtest(reviewer, reviewer.post(f"{base}/write/preview/", form | {"rule": ""}).text)
    reviewer.post(f"{base}/write/", form)

    assert project.insights.get(status="approved").live.step == BLOCK


def test_a_step_that_is_also_given_early_stays_so_in_the_form(reviewer, base, project):
    reviewer.post(f"{base}/write/", step_form(FINAL_SALE, step_early="on"))
    insight = project.insights.get()

    assert insight.latest.step == BLOCK | {"early": True}
    assert 'name="step_early" checked' in reviewer.get(f"{base}/bank/{insight.slug}/edit/").text


def test_a_call_offers_what_held_for_it(sample, reviewer, base, project):
    run = project.trajectories.filter(feedback__contains="made up").first()
    number = next(number for number, step in enumerate(run.steps) if step.tool)
    link = f"?trajectory={run.pk}&call={number}"

    offers = reviewer.post(f"{base}/write/offers/{link}", {"step_tool": "refund"}).context["offers"]

    assert [check.test for check in offers] == ["unseen", "unread", "is"]
    assert all(reviewer.post(f"{base}/write/preview/{link}", step_form(each)).context["fires"] for each in offers)
    assert not reviewer.post(f"{base}/write/preview/{link}", step_form(FINAL_SALE)).context["fires"]
    assert reviewer.get(f"{base}/write/?trajectory={run.pk}&call=0").status_code == 422
    assert reviewer.get(f"{base}/write/?tool=refund&at=error").context["form"].step_draft == StepDraft(
        "error", "refund"
    )


def test_a_redacted_value_is_not_offered(reviewer, base, upload):
    call = {"role": "agent", "tool": "send", "arguments": {"to": "ann@example.com", "kind": "a receipt"}}
    upload({"log.jsonl": lines({"task": "Send it", "steps": [call]})})
    offers = reviewer.post(f"{base}/write/offers/", {"step_tool": "send"}).context["offers"]
    assert offers == [("args.kind", "is", "a receipt")]


@pytest.mark.parametrize("path", ["queue/rule/", "bank/rule/edit/"])
def test_an_edit_keeps_the_step_and_the_reach_until_they_are_changed(reviewer, base, add_candidate, ref, path):
    step = BLOCK | {"if": "record(args.order_id).final_sale == true\n&& !seen(args.order_id)"}
    insight = add_candidate("Old words.", id="rule", step=step, general=True)
    untouched = step_form(FINAL_SALE, ("args.order_id", "unseen", ""), start="general")

    def save(form):
        reviewer.post(f"{base}/{path}", form | {"ref": ref("rule")})
        insight.refresh_from_db()
        return insight.latest.rule, insight.latest.step, insight.latest.general, insight.latest.always

    assert save(untouched) == ("No.", step, True, False)
    assert save({"rule": "Never."}) == ("Never.", step, True, False)
    assert save(untouched | {"reach": "always"}) == ("No.", {}, False, True)


@pytest.mark.parametrize(
    ("typed", "general"), [({}, True), ({"trigger": "A refund"}, False), ({"examples": "A refund"}, False)]
)
def test_a_new_rule_with_neither_trigger_nor_examples_is_general(reviewer, base, project, typed, general):
    reviewer.post(f"{base}/write/", {"rule": "Check twice."} | typed)
    assert project.insights.get().latest.general == general


@pytest.mark.parametrize("kind", ["tasks", "general"])
def test_the_reach_shown_is_the_reach_once_approved(sample, reviewer, base, project, add_insight, kind):
    for item in ("lamp", "rug", "vase", "kettle", "mirror"):
        add_insight(f"Ask why the {item} comes back.", trigger=f"A customer wants a refund for a {item}")
        add_insight(f"Keep the {item} in mind before you answer.", general=True)
    tasks = [(need_of(run), run.context) for run in project.trajectories.all()]
    form = {"trigger": "A customer wants money back for an item", "rule": "Read the order.", "reach": kind}

    def shown(**changed):
        return reviewer.post(f"{base}/write/preview/", form | changed)

    reach = shown().context["reach"]
    assert 0 < reach.served < shown(reach="always").context["reach"].served == len(tasks)
    assert reach.examples and not any(re.match("Hi, I need", example) for example in reach.examples)
    assert not set(reach.examples) & set(shown(examples=reach.examples).context["reach"].examples)
    assert (
        "No recent task would get this rule"
        in shown(trigger="Compiling a kernel", rule="Use clang.", reach="tasks").text
    )

    add_insight(form["rule"], trigger=form["trigger"], id="draft", general=kind == "general")
    answers = [preview(project, task, context).insights for task, context in tasks]
    assert sum(any(each.id == "draft" for each in answer) for answer in answers) == reach.served


def test_the_playground_tries_a_call_after_a_stored_run_or_typed_steps(
    sample, signed_in, viewer, base, project, add_insight
):
    add_insight("No final sales.", id="final", step=BLOCK)
    run = project.trajectories.filter(feedback__contains="final-sale").first()
    page, address = signed_in(viewer), f"{base}/playground/call/"
    call = {"at": "before", "tool": "refund", "arguments": '{"order_id": "A-1"}'}
    looked_up = '[{"tool": "get_order", "observation": {"order_id": "A-1", "final_sale": false}}]'

    stored = page.get(f"{address}?trajectory={run.pk}&call={run.step_count - 2}")

    assert stored.context["trial"].verdict.action == "block" and "Fires: block" in stored.text
    assert "Cannot be evaluated" in page.post(address, call).text
    [checked] = page.post(address, call | {"steps": looked_up}).context["trial"].rules
    assert (checked.holds, checked.deciding[FINAL_SALE[0]]) == (False, False)
    assert "Write JSON" in page.post(address, call | {"arguments": "{oops"}).text
    assert "name the tool" in page.post(address, call | {"tool": ""}).text
    assert "steps[0]" in page.post(address, call | {"steps": "[1]"}).text
    assert "no channel" in page.post(address, call | {"source": "x"}).text


def test_a_link_can_fill_in_a_check(reviewer, base):
    link = {"at": "finish", "if": '!calls.exists(c, c.tool == "refund" && !c.error)'}
    assert reviewer.get(f"{base}/write/", link).context["form"].step_draft.checks == (("", "uncalled", "refund"),)
