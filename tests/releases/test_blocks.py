"""A block under any order of decisions, undoing and moves of a channel."""

import random
from contextlib import suppress

import pytest

from common.errors import Conflict
from insights.actions.reviewing import undo_decision
from insights.channel_state import serving_of
from teams.actor import COMMAND_LINE

CALLERS = [f"caller-{number}" for number in range(12)]
MOVES = [("gate", {}), ("follow", {}), ("promote", {}), ("promote", {"percent": 50}), ("rollback", {})]


def block(tool):
    return {"at": "before", "tool": tool, "then": "block"}


@pytest.mark.parametrize("seed", range(3))
def test_each_door_blocks_what_the_page_says_is_served_and_nothing_unapproved(api, project, add_insight, seed):
    dice = random.Random(seed)
    rule = add_insight("Do not.", id="ban", step=block("tool-start"))
    api.post("/channels/production/gate")

    def decide(verb):
        api.post(f"/insights/ban/{verb}", json={"revision": rule.latest.number})

    def blocked_tools(caller):
        asked = {"task": "Help", "caller": caller}
        started = api.post("/insights/query", json=asked | {"steps": True}).json()["step_rules"]
        assert api.post("/steps/rules", json=asked).json()["step_rules"] == started
        tools = {each["step"]["tool"] for each in started}
        for tool in tools | {rule.latest.step["tool"]}:
            action = api.post("/steps/check", json=asked | {"at": "before", "tool": tool}).json()["action"]
            assert action == ("block" if tool in tools else "allow")
        return tools

    for turn in range(40):
        match dice.choice(["edit", "edit", "approve", "approve", "other", "undo", "move", "move"]):
            case "edit":
                api.patch("/insights/ban", json={"revision": rule.latest.number, "step": block(f"tool-{turn}")})
            case "approve":
                decide("approve" if rule.status == "approved" else "restore")
            case "other":
                decide(dice.choice(["reject", "retire"]))
            case "undo":
                with suppress(Conflict):
                    last = project.decisions.filter(undone=False).latest("pk")
                    if last != project.decisions.earliest("pk"):
                        undo_decision(project, last.pk, actor=COMMAND_LINE)
            case "move":
                move, body = dice.choice(MOVES)
                api.post(f"/channels/production/{move}", json=body)
        rule.refresh_from_db()
        deliveries = serving_of(project, rule).deliveries
        said = {each.revision.step["tool"] for each in deliveries}
        given = [blocked_tools(caller) for caller in CALLERS]
        assert set().union(*given) == said
        assert all(len(tools) <= 1 for tools in given)
        assert all(given) == (sum(each.percent for each in deliveries) == 100)
        standing = project.decisions.filter(verb="approved", undone=False)
        approved = rule.revisions.filter(pk__in=[each.before[str(rule.pk)]["latest_id"] for each in standing])
        assert said <= {each.step["tool"] for each in approved if rule.status == "approved"}
