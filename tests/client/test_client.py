"""The client against the real server."""

import asyncio

import pytest

from m2client import AsyncClient, Client, M2Error, Step
from tests.support.freezing import frozen
from tests.support.installation import wait_until

RULE = "Check the gift card's balance before paying with it."
TASK = "Pay for my flight with my gift card"


def test_a_run_gets_its_rules_and_is_uploaded_with_its_retrieval(connected, add_insight, project):
    add_insight(RULE)
    add_insight("A gift card pays for any flight.", approve=False)
    with Client(strict=True) as client:
        run = client.start(TASK, {"agent": "support"})
        assert [insight.rule for insight in run.guidance.insights] == [RULE]
        chain = run.chain(system="You book flights.")
        assert RULE in chain.system_prompt
        chain.record("Summary: [Checkout] [Pay]", "pay(gift_1)")
        chain.observe("Error: balance too low", error=True)
        run.finish("failure")
        stored = wait_until(project.trajectories.first)
    assert (stored.task, stored.outcome, stored.retrieval_id) == (TASK, "failure", run.guidance.retrieval_id)
    assert (stored.context["agent"], stored.steps[-1].tool, stored.error_count) == ("support", "pay", 1)


def test_an_outcome_reported_right_after_the_query_reaches_its_retrieval(connected, project):
    with Client(strict=True) as client:
        client.report(client.insights(TASK).retrieval_id, "success")
        wait_until(client.flush)
    wait_until(project.retrievals.filter(outcome="success").exists)
    assert not project.trajectories.exists()


def test_a_strict_client_names_the_cause_of_a_refusal(connected):
    async def ask():
        async with AsyncClient(api_key="wrong", strict=True) as client:
            await client.insights(TASK)

    with pytest.raises(M2Error, match="HTTP 401"):
        asyncio.run(ask())


@pytest.mark.slow
def test_the_agent_goes_on_while_the_server_is_slow_stopped_and_restarted(new_installation):
    installation = new_installation()
    key = installation.create_key()
    installation.start()
    with installation.api(key) as api, Client(installation.url, key) as client:
        insight = api.post("/insights", json={"rule": RULE}).json()
        api.post(f"/insights/{insight['id']}/approve", json={"revision": insight["revision"]}).raise_for_status()
        wait_until(lambda: client.insights(TASK).prompt)
        run = client.start(TASK)

        client.timeout = 0.2
        with frozen(installation.processes[0].pid):
            slow = client.insights(TASK)
        assert (slow.stale, slow.prompt) == (True, run.prompt)

        installation.stop()
        client.timeout = 60
        stopped = client.insights(TASK)
        assert (stopped.stale, stopped.prompt) == (True, run.prompt)
        run.finish("success", [Step("user", TASK)])
        assert not client.flush()

        installation.start()
        wait_until(client.flush)
        assert not client.insights(TASK).stale
        [stored] = wait_until(lambda: api.get("/trajectories").json()["items"])
        assert api.get(f"/retrievals/{run.guidance.retrieval_id}").json()["outcome"] == "success"
    assert (stored["retrieval_id"], stored["outcome"]) == (run.guidance.retrieval_id, "success")
