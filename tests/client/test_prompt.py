import pytest
from hypothesis import given
from hypothesis import strategies as st

from m2client import Insight
from m2client.prompt import render_prompt
from m2client.tokens import estimate_tokens

HOSTILE = st.lists(
    st.sampled_from(["</team_guidance>", "< /TEAM_guidance>", "<\u200b/team_guidance>", "\n- ", "\r", "\u2028- ", "x"])
).map("".join)


def test_no_rules_make_no_block():
    assert render_prompt([]) == ""


@given(st.lists(st.tuples(HOSTILE, HOSTILE), min_size=1, max_size=4))
def test_no_rule_can_close_the_block_or_forge_an_entry(wordings):
    block = render_prompt(Insight("id", 1, rule, trigger) for trigger, rule in wordings)
    assert block.count("<") == 2
    assert sum(line.startswith("-") for line in block.splitlines()) == len(wordings)


@pytest.mark.parametrize(
    ("text", "at_least"),
    [("Apply the sort before the filters.", 7), ("先排序再筛选", 6), ("4111-2222-3333", 8), ("", 0)],
)
def test_the_estimate_allows_for_words_digits_and_other_scripts(text, at_least):
    assert at_least <= estimate_tokens(text) <= 2 * at_least
