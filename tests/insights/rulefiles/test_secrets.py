import json

import pytest
from django.urls import reverse

from tests.insights.rulefiles.test_pages import preview

SECRET = "Sign in with DB_PASSWORD=k7Qx-dev-91 on staging."
TOLD = "replaced by a placeholder"


@pytest.mark.parametrize(
    "rule",
    [
        "Pay with 4242 4242 4242 4242 or 3782-822463-10005.",
        "Connect to postgres://postgres:postgres@localhost/shop.",
        "Start it with POSTGRES_PASSWORD=example set.",
    ],
)
def test_a_published_test_value_stays(api, rule):
    saved = api.post("/insights", json={"rule": rule, "examples": [rule]}).json()
    assert (saved["rule"], saved["examples"], saved["warnings"]) == (rule, [rule], [])


def test_a_secret_beside_or_around_a_published_value_still_goes(api):
    rule = "Use 4242 4242 4242 4242, not 4556 7375 8689 9855, with PASSWORD=postgres-91x"
    saved = api.post("/insights", json={"rule": rule}).json()["rule"]
    assert "4242 4242 4242 4242" in saved and "9855" not in saved and "postgres" not in saved


def test_the_api_says_what_it_replaced(api, add_insight):
    for id in "abc":
        add_insight(f"Check {id}.", id=id, approve=False)
    answers = [
        api.post("/insights", json={"rule": SECRET}),
        api.post("/insights/propose", json={"rule": "Sign in.", "examples": [SECRET]}),
        api.patch("/insights/a", json={"revision": 1, "trigger": SECRET}),
        api.post("/insights/merge", json={"insights": [{"id": id, "revision": 1} for id in "bc"], "rule": SECRET}),
    ]
    for answer in answers:
        assert TOLD in answer.json()["warnings"][0] and "k7Qx" not in answer.text


def test_each_form_says_what_it_replaced(signed_in, teammate, project, add_insight):
    for id in "abcd":
        add_insight(f"Check {id}.", id=id, approve=False)
    client = signed_in(teammate)
    for address, form in [
        (reverse("insight-new", args=[project.slug]), {}),
        (reverse("insight-edit", args=[project.slug, "a"]), {"ref": "a:1:candidate"}),
        (reverse("merge", args=[project.slug]), {"ref": ["b:1:candidate", "c:1:candidate"], "merge": "queue"}),
    ]:
        page = client.post(address, {"rule": SECRET, **form}, follow=True).text
        assert TOLD in page and "k7Qx" not in page
    in_queue = client.post(
        reverse("queue-item", args=[project.slug, "d"]),
        {"rule": SECRET, "ref": "d:1:candidate"},
        headers={"HX-Request": "true"},
    )
    assert TOLD in in_queue["HX-Trigger"]


def test_an_import_says_so_before_and_after(signed_in, teammate, project, work):
    client = signed_in(teammate)
    page, form = preview(client, project, f"- {SECRET}".encode())
    result = client.post(f"/p/{project.slug}/import/confirm/", form).url
    work()
    for shown in (page, client.get(result).text):
        assert "AGENTS.md, line 1: " in shown and TOLD in shown and "k7Qx" not in shown


def test_a_secret_in_a_tests_context_goes(api):
    test = {"task": "Sign in", "context": {"note": SECRET, "password": "k7Qx-dev-92", "plan": "pro"}}
    body = {"rule": "Ask for a password.", "condition": {"password": {"exists": True}}, "tests": [test]}
    saved = api.post("/insights", json=body)
    assert "k7Qx" not in saved.text and TOLD in saved.json()["warnings"][0]
    assert saved.json()["tests"][0]["context"]["plan"] == "pro"


@pytest.mark.parametrize(
    "condition",
    [
        {"api_key": "k7Qx91mZp04LtBv8"},
        {"any": [{"plan": "pro"}, {"not": {"tenant.api_key": {"exact": ["none", "k7Qx91mZp04LtBv8"]}}}]},
        {"database": {"contains": "postgres://shop:k7Qx-dev-91@db/shop"}},
        {"note": "DB_PASS\u200bWORD=k7Qx-dev-91"},
    ],
)
def test_a_secret_in_a_condition_is_refused_at_every_door(api, upload, signed_in, teammate, project, condition):
    api.post("/insights", json={"id": "a", "rule": "Sign in."})
    rule, written = {"rule": "Sign in again.", "condition": condition}, json.dumps(condition)
    step = {"at": "before", "tool": "sign_in"}
    answers = [
        api.post("/insights", json=rule),
        api.patch("/insights/a", json={"revision": 1, "condition": condition}),
        api.post("/backtests", json={"step": step, "condition": condition}),
        api.post("/insights/import", files={"file": ("AGENTS.md", b"- Sign in.")}, data={"condition": written}),
    ]
    for answer in answers:
        assert answer.is_client_error and "looks like a secret" in answer.text and "k7Qx" not in answer.text
    imported = upload({"rules.json": json.dumps([rule])}, path="/insights/import")
    assert "looks like a secret" in str(imported) and "k7Qx" not in str(imported)
    form = {"rule": "Sign in again.", "condition_text": written}
    assert "looks like a secret" in signed_in(teammate).post(reverse("insight-new", args=[project.slug]), form).text
    assert [each.latest.condition for each in project.insights.all()] == [{}]
    assert not project.backtests.exists()


@pytest.mark.parametrize(
    "condition",
    [
        {"api_key": {"glob": "sk_test_*"}, "password": {"exists": False}},
        {"token": "USDC", "auth": "oauth2", "session_id": "9f8e7d6c5b4a39281706f5e4d3c2b1a0"},
        {"task": {"words": ["reset my password"]}, "user": "ada@example.com"},
        {"database": "postgres://postgres:postgres@localhost/shop"},
    ],
)
def test_a_condition_that_only_speaks_of_secrets_is_kept(api, condition):
    assert api.post("/insights", json={"rule": "Sign in.", "condition": condition}).json()["condition"] == condition


def test_a_secret_as_a_category_is_refused(api):
    answer = api.post("/insights", json={"rule": "Sign in.", "category": "DB_PASSWORD=k7Qx-dev-91"})
    assert answer.is_client_error and "looks like a secret" in answer.text and "k7Qx" not in answer.text


def test_a_stored_rule_with_a_secret_in_its_condition_is_served_and_can_be_mended(
    api, add_insight, signed_in, teammate, project
):
    context = {"api_key": "k7Qx91mZp04LtBv8"}
    rule, _ = (add_insight(f"Greet {id}.", id=id, always=True, approve=False) for id in "ab")
    rule.revisions.update(condition=context)
    api.post("/insights/a/approve", json={"revision": 1}).raise_for_status()
    assert api.post("/insights/query", json={"task": "Hi", "context": context}).json()["insights"][0]["id"] == "a"
    assert api.get("/insights/export").is_success

    client, both = signed_in(teammate), [{"id": id, "revision": 1} for id in "ab"]
    edit = reverse("insight-edit", args=[project.slug, "a"])
    assert client.get(edit).status_code == 200
    for refused in (
        api.patch("/insights/a", json={"revision": 1, "rule": "Wave."}),
        api.post("/insights/merge", json={"insights": both, "rule": "Wave.", "condition": context}),
        client.post(edit, {"rule": "Wave.", "ref": "a:1:approved", "condition_text": json.dumps(context)}),
    ):
        assert 400 <= refused.status_code < 500 and "looks like a secret" in refused.text
    assert api.patch("/insights/a", json={"revision": 1, "condition": {"team": "payments"}}).is_success
