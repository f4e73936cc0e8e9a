from tests.extraction.runs import call, log, rules, run

HOME = "https://club.example/"


def click(element, page=""):
    return call("click", state=HOME + page, element=element)


def profile_change(field, *first, outcome="success"):
    typing = call("input", state=HOME + "profile", element=f'input "{field}"', text="Ada")
    steps = [*first, click('a.menu "⚙ Settings"', "news" * bool(first)), click('button "Profile"', "settings"), typing]
    return run(*steps, click('button "Save changes"', "profile"), task=f"Set my {field} to 'Ada'", outcome=outcome)


def test_a_route_has_a_placeholder_for_the_task_s_own_part_and_no_wrong_turn():
    [rule] = rules([profile_change("nickname"), profile_change("motto", click('a.menu "News"'))])

    assert rule.endswith(
        "“Settings”, then “Profile”, then the field or action that the task is about. "
        "If the page has “Save changes”, finish with that."
    )
    assert "club.example" in rule


def visit(*labels, task):
    pages = [click(f'a.m{place} "{label}"', str(place)) for place, label in enumerate(labels)]
    return run(*pages, click("div.switch", "end"), task=task, outcome="success")


def test_routes_branch_where_tasks_part_and_keep_the_places_that_the_tasks_name():
    runs = [
        visit("Options", "Mail", "Sounds", task="Mute the mail sounds"),
        visit("Options", "Mail", "Signature", task="Hide the mail signature"),
        visit("Options", "Billing", task="Stop paper billing"),
        visit("Options", "Privacy", task="Raise my privacy"),
        visit("Options", "Chess club", task="Leave 'Chess club'"),
    ]

    deep, shallow = sorted(rules(runs), key=lambda rule: "Billing" in rule)

    assert deep.endswith(
        "“Options”, then “Mail”, then the part that the task is about, such as “Signature” or “Sounds”."
    )
    assert shallow.endswith("needs a part such as “Billing” or “Privacy”, go this way: “Options”, then that part.")


def test_one_control_is_no_route_for_tasks_that_have_nothing_in_common():
    assert rules([visit("Options", task=task) for task in ("Mute sounds", "Hide avatars")]) == []


def test_a_way_that_the_tasks_spell_out_gives_no_route():
    assert rules([visit("Options", task=f"Under Options, turn off {name}") for name in ("sounds", "news")]) == []


def test_a_branch_that_later_runs_show_to_fail_leaves_the_queue(upload, project):
    upload(log(profile_change("nickname"), profile_change("motto"), *(visit(task=f"Look {n}") for n in range(9))))
    assert project.insights.get(kind="route").status == "candidate"

    upload(log(*(profile_change(name, outcome="failure") for name in ("city", "street", "phone"))))
    assert project.insights.get(kind="route").status == "rejected"


def test_a_route_is_left_out_if_its_runs_fail_clearly_more_often_than_others():
    others = [visit(task=f"Look {number}") for number in range(20)]
    worked = [profile_change(field) for field in ("nickname", "motto", "city", "street")]
    failed = [profile_change(field, outcome="failure") for field in ("phone", "title", "team")]

    assert any("“Profile”" in rule for rule in rules([*others, *worked, failed[0]]))
    assert rules([*others, *worked, *failed]) == []


def test_one_task_tried_twice_or_failed_runs_give_no_route():
    assert rules([profile_change("nickname"), profile_change("nickname")]) == []
    assert rules([profile_change("nickname"), profile_change("motto", outcome="failure")]) == []


def test_a_control_that_the_tasks_chose_is_no_part_of_a_route():
    steps = [click('a "Members"'), click('button "Delete"', "members")]

    [rule] = rules([run(*steps, task=f"Delete the account of {name}", outcome="success") for name in ("Ada", "Bo")])

    assert "Delete" not in rule


def test_a_route_never_leads_through_a_control_that_destroys():
    resets = [profile_change(field) for field in ("nickname", "motto")]
    for each in resets:
        each.steps.append(click('button "Reset to defaults"', "profile"))

    [rule] = rules(resets)

    assert "Reset" not in rule


def test_an_address_keeps_its_pattern_and_loses_its_values_and_tokens():
    runs = [
        run(
            call("read", state=f"{HOME}find?q={word}+club&view=list&sid=k39dk2"),
            task=f"Find a {word} club",
            outcome="success",
        )
        for word in ("chess", "rowing")
    ]

    [rule] = rules(runs)

    assert "`/find?q={q}&view=list`" in rule
    assert "chess" not in rule


def test_an_address_that_is_only_a_name_says_too_little():
    def opening(folder):
        pages = ("chess", "rowing")
        return [run(call("read", state=HOME + folder + each), task=f"Open {each}", outcome="success") for each in pages]

    assert rules(opening("#/")) == []
    assert "`/clubs/{name}`" in rules(opening("clubs/"))[0]


def test_a_route_through_tools_says_where_each_argument_comes_from():
    runs = [
        run(
            call("get_customer", f"card card_{n}"),
            call("list_rooms", f"room_{n} is free"),
            call("book", card=f"card_{n}", room=f"room_{n}"),
            task=f"Book a room for {n}",
            outcome="success",
        )
        for n in range(3)
    ]

    [rule] = rules(runs)

    assert rule.endswith("call `get_customer` for `card`, then `list_rooms` for `room`.")


def test_a_control_with_no_name_is_known_by_the_result_of_the_click_unless_it_shows_a_value():
    steps = [
        call("click", 'Clicked div "⚙\nOptions"', state=HOME, element="div.tab"),
        call("click", 'Clicked div "Monday\n▾"', state=HOME + "options", element="div.dropdown-trigger"),
    ]

    [rule] = rules([run(*steps, task=f"Start weeks on {day}", outcome="success") for day in ("Friday", "Sunday")])

    assert "“Options”" in rule
    assert "Monday" not in rule


def test_the_way_to_save_is_learned_across_routes_but_not_a_button_that_does_more():
    def ending_with(button):
        return [
            run(click(f'a "{page}"'), click(f'button "{button}"', page), task=f"Tidy {page}", outcome="success")
            for page in ("Profile", "Billing", "Alerts")
        ]

    [rule] = rules(ending_with("Apply changes"))

    assert "click “Apply changes” if the page has that button" in rule
    assert rules(ending_with("Pay")) == []
