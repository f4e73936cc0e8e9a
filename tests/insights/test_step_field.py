"""`step` and `general` as parts of a revision, through each door."""

import io
import json
import zipfile

import pytest
import yaml
from django.urls import reverse

from console.erasure.end_users import erase_end_user
from insights.rules.files.reading import read_rule_file
from insights.rules.secrets import without_secrets
from insights.rules.wording import Wording
from insights.views.refs import write_ref
from m2client.redaction import Redactor
from m2client.steps.validation import validated
from teams.actor import COMMAND_LINE

RULE = "Do not refund more than 100."
BLOCK = {"at": "before", "tool": "refund", "if": "args.amount > 100", "then": "block"}
PAUSE = BLOCK | {"then": "pause"}
LARGE = {"tool": "refund", "arguments": {"amount": 900}}


def action(api):
    return api.post("/steps/check", json={"at": "before", **LARGE}).json()["action"]


def plan(api, name, text):
    return api.post("/rules/plan", files={"file": (name, text)}).json()


def test_a_proposal_or_a_draft_acts_only_once_it_is_approved(api):
    ids = [
        api.post("/insights/propose", json={"rule": RULE, "step": each}).json()["id"] for each in (PAUSE, PAUSE, BLOCK)
    ]
    assert (ids[0] == ids[1] != ids[2], action(api)) == (True, "allow")
    api.post(f"/insights/{ids[0]}/approve", json={"revision": 1})
    assert api.patch(f"/insights/{ids[0]}", json={"revision": 1, "step": None}).json()["step"] == {}
    assert action(api) == "pause"
    api.post(f"/insights/{ids[0]}/approve", json={"revision": 2})
    assert action(api) == "allow"


def test_a_mistake_in_a_step_has_its_place_at_every_door(api, add_insight):
    wrong = {"rule": RULE, "step": BLOCK | {"if": "true && arg.amount > 100"}}
    add_insight(RULE, id="cap")
    answers = [api.post(path, json=wrong) for path in ("/insights", "/insights/propose")]
    answers.append(api.patch("/insights/cap", json={"revision": 1} | wrong))
    said = [each.json()["detail"] for each in answers]
    sheet = f"rule,step at,step if\n{RULE},before,{wrong['step']['if']}\n"
    for name, text in {"a.yaml": yaml.dump([wrong]), "a.json": json.dumps([wrong]), "a.csv": sheet}.items():
        said += [problem["cause"] for problem in plan(api, name, text)["problems"]]
    assert ["if: at column 9, 'arg' is not a known name" in each for each in said] == [True] * 6, said


@pytest.mark.parametrize("lines", ["if: ! seen(args.id)", "if: !seen(args.id)", "if: 'true'\n    if: 'false'"])
def test_yaml_that_would_lose_part_of_an_expression_is_refused(lines):
    file = read_rule_file(
        "a.yaml", f"- rule: Look first.\n  step:\n    at: before\n    {lines}\n- rule: Fine.\n".encode()
    )
    assert ([each.wording.rule for each in file.entries], len(file.problems)) == (["Fine."], 1)


@pytest.mark.parametrize(
    ("name", "text", "step"),
    [
        ("a.csv", f'Rule,Step\n{RULE},"{{at: before, tool: refund, if: args.amount > 100, then: block}}"', BLOCK),
        ("a.csv", f"Rule,step.at,Step tool,Step if,Step then\n{RULE},Before,refund,args.amount > 100,block", BLOCK),
        ("a.csv", f"Rule;Step at;Step early\n{RULE};finish;Yes", {"at": "finish", "then": "remind", "early": True}),
        ("a.csv", f"Rule;Step at;Step early\n{RULE};finish;no", {"at": "finish", "then": "remind"}),
        ("a.csv", f"```csv\nRule,Step at\n{RULE},finish\n```", {"at": "finish", "then": "remind"}),
        ("a.csv", f"Step,Rule\n1,{RULE}", {}),
        ("a.json", json.dumps([{"lesson": RULE, "steps": ["Open the order"]}]), {}),
    ],
)
def test_a_sheet_gives_a_step_unless_its_column_only_counts(name, text, step):
    assert [each.wording.step for each in read_rule_file(name, text.encode()).entries] == [step]


@pytest.mark.parametrize("format", ["yaml", "json", "jsonl"])
def test_an_export_keeps_each_rules_reach(api, add_insight, make_api, make_key, make_project, format):
    tests = [{"call": LARGE, "action": "block"}]
    add_insight(RULE, id="a", step=BLOCK | {"if": "!seen(args.id) // why: no\n && true"}, tests=tests)
    add_insight("Be brief.", id="b", general=True)
    add_insight("Be kind.", id="c")
    text = api.get("/insights/export", params={"format": format}).text
    assert plan(api, f"a.{format}", text)["changes"] == 0
    added = plan(make_api(make_key(make_project())), f"a.{format}", text)["steps"]
    held = sorted(api.get("/insights").json()["items"], key=lambda each: each["id"])
    fields = ("general", "step", "tests")
    assert [[each[name] for name in fields] for each in added] == [[each[name] for name in fields] for each in held]


def test_markdown_says_that_it_cannot_carry_a_step(api, add_insight):
    add_insight(RULE, step=BLOCK)
    cursor = zipfile.ZipFile(io.BytesIO(api.get("/insights/export?format=cursor").content))
    for text in (api.get("/insights/export?format=agents").text, cursor.read(cursor.namelist()[0]).decode()):
        assert RULE in text
        assert "cannot check or stop a call" in text


def test_a_new_bare_rule_is_general_unless_its_author_says_otherwise(api):
    fields = [{}, {"general": False}, {"trigger": "A refund"}, {"examples": ["Refund me"]}, {"step": BLOCK}]
    made = [api.post("/insights", json={"rule": RULE} | each).json() for each in fields]
    assert [each["general"] for each in made] == [True, False, False, False, False]
    assert api.patch(f"/insights/{made[1]['id']}", json={"revision": 1, "priority": 1}).json()["general"] is False


@pytest.mark.parametrize(("name", "general"), [("CLAUDE.md", True), ("web/AGENTS.md", True), ("refunds.md", False)])
def test_the_rules_of_a_file_that_agents_always_load_are_general(api, name, general):
    [step] = plan(api, name, "## Testing\n\n- Run the tests before you commit.\n")["steps"]
    assert step["general"] is general


@pytest.mark.parametrize("general", [True, False])
def test_a_file_that_does_not_mention_general_changes_no_rule(api, add_insight, general):
    add_insight(RULE, id="cap", general=general)
    add_insight("Be brief.", general=general)
    assert plan(api, "a.yaml", f"- id: cap\n  rule: {RULE}\n- Be brief.\n")["counts"]["unchanged"] == 2


def test_a_merge_keeps_a_shared_step_and_asks_which_of_two(api, add_insight, project, teammate, signed_in):
    for id, step in {"a": PAUSE, "b": PAUSE, "c": {}}.items():
        add_insight(f"{RULE} {id}", id=id, step=step, general=True)

    def merge(*ids):
        return api.post("/insights/merge", json={"insights": [{"id": id, "revision": 1} for id in ids], "rule": RULE})

    assert "different steps" in merge("a", "c").json()["detail"]
    merged = merge("a", "b").json()
    assert (merged["step"], merged["general"]) == (PAUSE, True)
    browser = signed_in(teammate)
    form = {
        "ref": [write_ref(project.insights.get(slug=id)) for id in (merged["id"], "c")],
        "rule": RULE,
        "merge": "approve",
    }
    address = reverse("merge", args=[project.slug])
    assert "Choose the merged rule’s step" in browser.post(address, form).text
    assert browser.post(address, form | {"step": json.dumps(PAUSE, sort_keys=True)}).status_code == 302
    assert (project.insights.filter(status="approved").count(), action(api)) == (1, "pause")


@pytest.mark.parametrize(
    ("source", "secret"),
    [
        ('args.password == "hunter22"', "hunter22"),
        ("'hunter22' != args['password']", "hunter22"),
        ('args.note.contains(r"""ghp_' + "aB3" * 12 + '""")', "aB3aB3"),
        ("args.card in [4539578763621486]", "4539578763621486"),
        ("true // password=hunter22x", "hunter22x"),
    ],
)
def test_a_secret_leaves_an_expression_that_still_compiles(source, secret):
    step = without_secrets(Wording(rule=RULE, step=BLOCK | {"if": source}), Redactor(b"salt", personal=False)).step
    assert (secret in step["if"], validated(step)) == (False, step)


@pytest.mark.parametrize(
    "source",
    [
        'args.password == args.old_password || args.token == ""',
        'args.text.matches("AKIA[0-9A-Z]{16}") || args.api_key.startsWith("sk-")',
        'args.password.matches("^[a-z]{1,8}$") || size(args.password) < 12',
        'args["password"] == "postgres" && args.card == "4242424242424242"',
    ],
)
def test_an_expression_about_secrets_is_left_as_it_is(source):
    wording = Wording(rule=RULE, step=BLOCK | {"if": source})
    assert without_secrets(wording, Redactor(b"salt", personal=False)) == wording


@pytest.mark.parametrize(
    ("id", "source", "left", "kept"),
    [
        ("mia_3668", 'args.to in ["mia_3668", "mia_36680"]', 'args.to in ["[erased]", "mia_36680"]', False),
        ("7", "context.user_id in [5, 7] && args.count > 7", "context.user_id in [5, -1] && args.count > 7", True),
    ],
)
def test_erasure_takes_a_persons_id_out_of_a_step_and_its_tests(project, api, add_insight, id, source, left, kept):
    tests = [{"call": {"tool": "refund", "arguments": {"user_id": each}}, "action": "allow"} for each in (id, "other")]
    add_insight(RULE, id="cap", step=BLOCK | {"if": source}, tests=tests)
    api.post("/steps/rules", json={})
    erased = erase_end_user(project, "user_id", id, actor=COMMAND_LINE)
    assert api.post("/steps/rules", json={}).json()["step_rules"][0]["step"]["if"] == left
    assert (len(api.get("/insights/cap").json()["tests"]), bool(erased.kept)) == (1, kept)


def test_a_failing_test_of_a_call_blocks_a_promotion(api, add_insight):
    api.post("/channels", json={"name": "stable", "gated": True})
    look_up = {"tool": "get_order", "observation": {"id": "A", "gift": True}}
    gift = {"tool": "refund", "arguments": {"id": "A"}}
    tests = [{"call": gift | {"steps": [look_up]}, "action": "block"}, {"call": gift, "action": "allow"}]
    add_insight(RULE, id="gift", step=BLOCK | {"if": "record(args.id).gift"}, tests=tests)
    assert api.post("/channels/stable/promote", json={}).status_code == 200
    add_insight(RULE, id="cap", step=PAUSE, tests=[{"call": LARGE, "action": "block"}])
    refused = api.post("/channels/stable/promote", json={})
    assert refused.status_code == 409
    assert "cap must give “block” at its test’s call. It gave “pause”" in refused.json()["detail"]


def test_the_pages_show_a_step_and_edit_its_tests(project, add_insight, teammate, signed_in):
    cap = add_insight(RULE, id="cap", step=BLOCK, tests=[{"call": LARGE, "action": "allow"}])
    add_insight("Be brief.", general=True)
    browser = signed_in(teammate)
    listed = browser.get(reverse("bank", args=[project.slug]), {"condition": "step"}).text
    assert ("Blocks a call to refund, if args.amount &gt; 100" in listed, "Be brief." in listed) == (True, False)
    assert "must give “allow”" in browser.get(reverse("release-tests", args=[project.slug, 1])).text
    address = reverse("insight-tests", args=[project.slug, "cap"])
    assert "&quot;amount&quot;: 900" in browser.get(address).text
    form = {"ref": write_ref(cap), "form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 1, "form-0-served": True}
    form |= {"form-0-call": "tool: refund\nargs: {}", "form-0-action": "block"}
    assert "unknown field" in browser.post(address, form).text
    browser.post(address, form | {"form-0-call": json.dumps(LARGE)})
    cap.refresh_from_db()
    assert [(test["call"], test["action"]) for test in cap.latest.tests] == [(LARGE, "block")]
