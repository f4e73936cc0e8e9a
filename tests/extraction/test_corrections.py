import pytest

from extraction.miners import mine
from m2client.prompt import CLOSING, OPENING
from m2client.trajectory import Step
from tests.extraction.runs import agent, call, rules, run, shell, user


def coding(*said):
    return run(call("edit", path="app/views.py"), *said, task="Add a page")


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("No, use pnpm instead of npm.", "Use pnpm instead of npm."),
        ("no, don't mock the database in tests", "Do not mock the database in tests."),
        ("Thanks! From now on, run the linter before committing.", "Run the linter before committing."),
        ("Please always write dates as ISO 8601.", "Always write dates as ISO 8601."),
        ("Never push to main. Open a pull request instead.", "Never push to main. Open a pull request instead."),
        ("Wrong. We use tabs in this repo.", "Follow the team's convention: We use tabs in this repo."),
        ("That's not right, I don't want you to add comments", "Do not add comments."),
        ("I prefer small commits with plain messages.", "Prefer small commits with plain messages."),
        (
            "You forgot the changelog. Always update it with the code.",
            "Always update it with the code (the user had said: “You forgot the changelog”).",
        ),
        (
            "No, plain SQL is fine for reports. (We use the ORM for writes)",
            "Follow the team's convention: We use the ORM for writes "
            "(the user had said: “No, plain SQL is fine for reports”).",
        ),
        ("Looks good. Don't add docstrings to private helpers.", "Do not add docstrings to private helpers."),
        ("No, raise exceptions, not error codes", "Raise exceptions, not error codes."),
        ("wtf, use named exports, no default exports", "Use named exports, no default exports."),
        ("No, dates should be UTC, not local time.", "Keep to this: dates should be UTC, not local time."),
        ("No, read files before changing them", "Read files before changing them."),
        ("Never merge until the tests pass.", "Never merge until the tests pass."),
        ("Commits must always be signed.", "Keep to this: Commits must always be signed."),
        ("Stop adding docstrings to private helpers", "Stop adding docstrings to private helpers."),
    ],
)
def test_an_instruction_that_lasts_is_kept_in_the_user_s_words(said, rule):
    [proposal] = mine([coding(user(said))])

    assert proposal.wording.rule == rule
    assert proposal.citations[0].quote in said


@pytest.mark.parametrize(
    "said",
    [
        "Now add a footer.",
        "Now sketch the importer. Don't write code, just plan.",
        "Thanks. Don't touch the footer.",
        "No, put the button on the left, not on the right.",
        "No, the ball should be red, not blue.",
        "No, it should be red, not blue.",
        "No, fix the header first.",
        "No, only edit styles.css",
        "Wrong, parsers should not crash on empty files.",
        "No, use that.",
        "Never again",
        "Write tests before code.",
        "Never noticed that button before",
        "Always crashes on the third try",
        "Don't remember, it was last month",
        "No, don't bother about that message",
        "We never received the invoice",
        "we use them all the time without trouble",
        "No, the server must have been restarted",
        "Remember: the office is closed on Monday",
        "Don't use the cache until I rebuild it. Use the database instead.",
        "Never call the billing service while it is down.",
        "The importer must never crash on empty files",
        "No, make it blue.",
        "No, use 14 instead of 12.",
        "Don't commit for now.",
        "Never mind, carry on please.",
        "The build never finishes.",
        "Should we always use tabs?",
        "I can't remember the name of that file.",
        "See you next time, thanks a lot!",
        "Here is the output:\n```\nAlways run as root\n```",
    ],
)
def test_a_one_off_request_is_left_out(said):
    assert rules([coding(user(said))]) == []


def test_the_situation_is_what_the_agent_was_doing():
    refused = run(shell("git push --force"), user("Don't rewrite shared history", stop="rejected"))
    interrupted = coding(user("", stop="interrupted"), user("use class-based views, not functions"))

    assert rules([refused, interrupted]) == [
        "About to run `git push`: Do not rewrite shared history.",
        "Writing or changing a `.py` file: Use class-based views, not functions.",
    ]


def test_a_correction_that_may_be_of_the_moment_is_proposed_once_it_recurs():
    runs = [coding(user("No, update the changelog before you finish.")) for _ in range(2)]

    assert rules(runs[:1]) == []
    assert [each.wording.rule for each in mine(runs)] == ["Update the changelog before you finish."]


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ([shell("git rebase main"), user("Never rebase")], "Never rebase."),
        ([shell("pip install six"), user("No, use uv"), shell("uv add six")], "Use uv."),
        ([shell("npm install"), user("Thanks. Use pnpm here, not npm.")], "Use pnpm here, not npm."),
        ([shell("git commit"), user("run the tests first", stop="rejected")], "Run the tests first."),
    ],
)
def test_an_order_about_a_call_that_was_just_made_needs_no_other_sign_that_it_lasts(steps, rule):
    assert [each.wording.rule for each in mine([run(*steps)])] == [rule]
    assert rules([run(shell("ls"), user(steps[1].text))]) == []


def test_a_customer_s_own_wish_is_no_rule_for_everyone():
    wishes = ["No, use my other card instead of that one.", "I prefer window seats.", "No, don't add the insurance."]

    assert rules([run(call("get_booking"), agent("Shall I?"), user(wish)) for wish in wishes]) == []


def test_a_standing_order_about_the_user_is_worded_for_the_agent():
    said = run(call("book_flight"), user("From now on, send me tickets as PDF."))

    assert rules([said]) == ["In any task: Send the user tickets as PDF."]


def test_a_call_that_users_keep_refusing_is_not_to_be_made_unasked():
    def refused(*then):
        return run(shell("git push origin main"), user("", stop="rejected"), *then)

    assert rules([refused(), refused()]) == [
        "About to run `git push`: Do not run `git push` unless the user has asked for it."
    ]
    assert rules([refused(shell("git push origin draft")), refused()]) == []


def test_the_same_correction_in_other_words_of_politeness_is_one_pattern():
    [proposal] = mine(
        [coding(user("Never use print for logging.")), coding(user("No, please don't use print for logging"))]
    )

    assert len(proposal.citations) == 2


def test_system_prompts_tool_results_and_served_rules_are_never_sources():
    order = "Always sign with your name."
    steps = [Step("system", order), call("read", order), agent(order), user(f"{OPENING}\n- {order}\n{CLOSING}\nHello")]

    assert rules([coding(*steps), coding(*steps)]) == []
