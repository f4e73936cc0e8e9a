import pytest
from msgspec.structs import replace

from extraction.miners import mine
from tests.extraction.runs import PARCEL_RULE, call, fails, heavy_parcel, rules, run, shell, user


def twice(*steps):
    return [run(*steps), run(*steps)]


def test_a_recurring_error_is_quoted_with_the_change_that_got_past_it():
    [proposal] = mine([heavy_parcel(1), heavy_parcel(2)])

    assert proposal.wording.rule == PARCEL_RULE
    assert proposal.wording.step == {
        "at": "error",
        "tool": "ship",
        "if": 'result.contains("exceeds the weight limit")',
        "then": "remind",
    }
    assert [(each.steps, each.quote) for each in proposal.citations] == [
        ((2, 3), "Error: parcel P177 exceeds the weight limit"),
        ((2, 3), "Error: parcel P277 exceeds the weight limit"),
    ]


def test_an_error_of_one_run_is_no_pattern_however_often_it_comes():
    assert rules([run(*[fails("ship", "Error: the depot is closed", day=day) for day in range(5)])]) == []


@pytest.mark.parametrize(
    ("message", "quoted"),
    [
        ("Amount cannot be negative", "“Amount cannot be negative”"),
        ("ValueError: invalid postcode 'AB{n}'", "“ValueError: invalid postcode …”"),
        ('{{"error": {{"message": "Coupon has expired", "id": {n}}}}}', "“Coupon has expired”"),
        ("Paket {n} ist zu schwer", "“Paket … ist zu schwer”"),
        ("Error: user alice is not a member", "“user … is not a member”"),
        ("Error: user 'alice' is not a member", "“user … is not a member”"),
    ],
)
def test_the_message_is_quoted_without_its_values(message, quoted):
    runs = [run(fails("act", message.format(n=n), user="alice"), call("unlock"), call("act")) for n in (8101, 8102)]

    [proposal] = mine(runs)

    assert proposal.wording.rule.startswith(f"If `act` fails with {quoted}, call `unlock`, then try again")


def test_an_error_with_no_remedy_or_a_mere_other_value_is_no_candidate():
    assert rules(twice(fails("ship", "Error: the depot is closed"))) == []
    assert rules(twice(fails("find", "Error: user not found", email="a"), call("find", email="b"))) == []


@pytest.mark.parametrize(
    ("with_remedy", "without", "is_proposed"),
    [("ssf", "ff", True), ("ss", "ss", False), ("sffff", "ff", False), ("ff", "", False), ("s", "ff", False)],
)
def test_a_remedy_must_have_ended_well_more_often_than_the_alternative(with_remedy, without, is_proposed):
    outcomes = {"s": "success", "f": "failure"}
    runs = [heavy_parcel(number, outcome=outcomes[each]) for number, each in enumerate(with_remedy)]
    runs += [run(heavy_parcel(9).steps[2], outcome=outcomes[each]) for each in without]
    runs += [run(call("track"), outcome="success") for _ in range(5)]

    assert bool(rules(runs)) == is_proposed


def test_an_error_of_a_tool_that_only_sounds_idle_counts():
    assert rules(twice(fails("finish_checkout", "Error: no address"), call("add_address"), call("finish_checkout")))


def test_a_step_that_had_to_come_first_is_named():
    [rule] = rules(
        twice(
            fails("refund", "Error: identity not verified", order=1),
            call("verify_identity", order=1),
            call("refund", order=1),
        )
    )

    assert "`verify_identity`" in rule


def test_another_tool_that_did_the_job_is_named():
    [rule] = rules(
        twice(fails("cancel_order", "Error: order is already shipped", order="A1"), call("return_order", order="A1"))
    )

    assert "`return_order`" in rule


@pytest.mark.parametrize(
    ("failed", "output", "then", "expected"),
    [
        ("cd app && python run.py", "bash: python: command not found", ["python3 run.py"], "run `python3` instead"),
        (
            "pytest -q tests",
            "ModuleNotFoundError: No module named 'app'",
            ["uv run pytest -q tests"],
            "`uv run pytest`",
        ),
        (
            "git push",
            "fatal: The current branch has no upstream branch.",
            ["git push -u origin x"],
            "try again with `-u`",
        ),
        ("npm test", "sh: jest: not found", ["npm install", "npm test"], "run `npm install`, then"),
        ("npm install", "npm ERR! unable to resolve dependency tree", ["pnpm install"], "`pnpm install` instead"),
    ],
)
def test_a_shell_pattern_is_about_the_command(failed, output, then, expected):
    [rule] = rules(twice(shell(failed, f"Exit code 1\n{output}", error=True), *map(shell, then)))

    assert expected in rule
    assert "terminal" not in rule


def test_a_failing_test_that_an_edit_fixes_is_the_work_and_no_lesson():
    steps = [shell("pytest", "E  AssertionError: 1 != 2", error=True), call("edit", path="a.py"), shell("pytest")]

    assert rules(twice(*steps)) == []


def test_a_browser_pattern_is_about_the_page_action():
    where = {"state": "https://shop.test/", "element": 'div.picker "Size"'}
    [rule] = rules(twice(fails("choose_option", "Element is no select", **where), call("click", **where)))

    assert rule.endswith("fails with “Element is no select”, call `click` instead.")


@pytest.mark.parametrize("fault", ["Request timed out", "HTTP 503", "Error: 429 Too Many Requests", "ETIMEDOUT"])
def test_a_passing_fault_never_becomes_advice_to_avoid_the_tool(fault):
    gave_up = [fails("get_rates", fault, to="NO")] * 4 + [call("get_cached_rates", to="NO")]
    assert rules(twice(*gave_up)) == []

    [rule] = rules(twice(fails("get_rates", fault, to="NO"), call("get_rates", to="NO")))
    assert "try again unchanged" in rule


@pytest.mark.parametrize("tool", ["charge", "check_out_cart", "log_payment", "get_ticket"])
def test_no_name_makes_a_call_safe_to_repeat(tool):
    [rule] = rules(twice(fails(tool, "Gateway timeout", amount=5), call(tool, amount=5)))

    assert "check that it did not take effect" in rule


def test_a_call_that_the_user_refused_is_no_tool_error():
    assert rules(twice(fails("ship", "The user said no"), user("", stop="rejected")), "recovery") == []


def test_a_failing_check_names_the_fix_and_the_finding_that_points_to_it():
    steps = [
        call("test_print", "Printing failed."),
        call("get_status", "Network: connected\nPaper tray is empty"),
        call("fill_tray"),
        call("test_print", "Printed."),
    ]

    [general] = rules(twice(steps[0], *steps[2:]))
    assert "find out whether `fill_tray` is needed" in general
    [specific] = rules(twice(*steps))
    assert specific.endswith(
        "shows “Paper tray is empty”, make sure that this is a fault in the case at hand. "
        "If it is, call `fill_tray`, then repeat `test_print`."
    )

    by_user = [*steps[:2], replace(steps[2], role="user"), steps[3]]
    assert "have the user call `fill_tray`" in rules(twice(*by_user))[0]
    assert "call `fill_tray` (or have the user do so" in rules([run(*steps), run(*by_user)])[0]


@pytest.mark.parametrize(
    "output",
    [
        "app/a.py:3:5: T201 `print` found",
        "T201 `print` found\n --> app/a.py:3:5",
        "app/a.py:3:5: `print` found (forbid-print)",
        "/app/a.py\n  3:5  error  `print` found  no-print",
    ],
)
def test_a_linter_s_rule_needs_only_one_run(output):
    [rule] = rules([run(shell("make lint", output, error=True), call("edit", path="app/a.py"))])

    assert rule.startswith("Writing or changing `.py` code")
    assert "“`print` found”" in rule
