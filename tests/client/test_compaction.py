import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from m2client import compact_messages, recall_observation
from m2client.chain.messages import calls_in, results_in, text_of

PICTURE = "data:image/png;base64,AAAA"
REASONING = "Let me weigh this at length.\nSummary: [Orders are listed] [Open one]"


def record(number, **fields):
    return json.dumps({"order_id": f"A-{number}00", "history": "Packed and handed to the courier. " * 20} | fields)


def openai_round(number, results):
    ids = [f"call_{number}_{place}" for place in range(len(results))]
    calls = [{"id": id, "type": "function", "function": {"name": "look", "arguments": "{}"}} for id in ids]
    answers = [{"role": "tool", "tool_call_id": id, "content": text} for id, text in zip(ids, results, strict=True)]
    return [{"role": "assistant", "content": REASONING, "tool_calls": calls}, *answers]


def anthropic_round(number, results):
    calls, answers = [{"type": "thinking", "thinking": "Hm", "signature": "x"}, {"type": "text", "text": REASONING}], []
    for place, text in enumerate(results):
        calls.append({"type": "tool_use", "id": f"toolu_{number}_{place}", "name": "look", "input": {}})
        content = [{"type": "text", "text": text}] if text else []
        answers.append({"type": "tool_result", "tool_use_id": calls[-1]["id"], "content": content})
    return [{"role": "assistant", "content": calls}, {"role": "user", "content": answers}]


def responses_round(number, results):
    ids = [f"call_{number}_{place}" for place in range(len(results))]
    return [
        {"type": "reasoning", "id": f"rs_{number}", "summary": []},
        *({"type": "function_call", "call_id": id, "name": "look", "arguments": "{}"} for id in ids),
        *(
            {"type": "function_call_output", "call_id": id, "output": text}
            for id, text in zip(ids, results, strict=True)
        ),
    ]


every_api = pytest.mark.parametrize("make_round", [openai_round, anthropic_round, responses_round])
RESULTS = st.sampled_from(["", "[]", "Error: no", record(1), record(2), "word " * 200, "[" * 2000, '{"a": null}' * 30])


def history(make_round, rounds):
    messages = [message for number, results in enumerate(rounds) for message in make_round(number, results)]
    return [{"role": "user", "content": "Refund my lamp, but only to my gift card."}, *messages]


def observations(messages):
    return [text_of(result.holder[result.field]) for result in results_in(messages)]


@every_api
@settings(max_examples=30)
@given(rounds=st.lists(st.lists(RESULTS, min_size=1, max_size=3), min_size=2, max_size=5))
def test_calls_stay_paired_and_the_past_never_changes(make_round, rounds):
    whole = history(make_round, rounds)
    untouched = copy.deepcopy(whole)
    compacted = compact_messages(whole)
    assert whole == untouched
    assert compacted[0] == whole[0]
    assert [id for message in compacted for id, _ in calls_in(message)] == [each.call_id for each in results_in(whole)]
    assert [each.call_id for each in results_in(compacted)] == [each.call_id for each in results_in(whole)]
    assert all(map(str.startswith, observations(compacted)[-len(rounds[-1]) :], rounds[-1]))
    settled = len(history(make_round, rounds[:-2]))
    assert compact_messages(history(make_round, rounds[:-1]))[:settled] == compacted[:settled]
    assert '"text": ""' not in json.dumps(compacted)


@every_api
def test_old_results_shrink_to_their_values_and_can_be_recalled(make_round):
    whole = history(
        make_round, [[record(1, status="held", terms="Never refund more than the price paid.")], [record(2)]]
    )
    compacted = compact_messages(whole, pinned=["Never refund more than the price paid."])
    old, current = observations(compacted)
    assert old.startswith("(#1 shortened) A-100 held") and old.endswith("Never refund more than the price paid.")
    assert "courier" not in old and current == record(2)
    assert recall_observation(whole, 1) == observations(whole)[0]
    assert compact_messages(compacted) == compacted
    assert observations(compact_messages(whole, keep=2)) == observations(whole)


def test_a_status_that_changes_back_is_said_again():
    rounds = [[record(1, status=status)] for status in ("active", "suspended", "active", "closed")]
    assert observations(compact_messages(history(openai_round, rounds)))[2].endswith("active")


def test_old_reasoning_becomes_its_summary_and_signed_thinking_is_not_sent_back():
    compacted = compact_messages(history(anthropic_round, [[record(1)], [record(2)]]))
    assert text_of(compacted[1]["content"]) == "Summary: [Orders are listed] [Open one]"
    assert "signature" not in json.dumps(compacted)


@pytest.mark.parametrize(
    ("image", "text_type"),
    [
        ({"type": "image_url", "image_url": {"url": PICTURE}}, "text"),
        ({"type": "image", "source": {"type": "url", "url": PICTURE}}, "text"),
        ({"type": "input_image", "image_url": PICTURE}, "input_text"),
    ],
)
def test_only_current_images_stay(image, text_type):
    shown = [
        {"role": "user", "content": [{"type": text_type, "text": "Look"}, image]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": [image]}]},
    ]
    compacted = compact_messages([*shown, {"role": "assistant", "content": "I see"}, *shown])
    assert PICTURE not in json.dumps(compacted[:2])
    assert [block["type"] for block in compacted[0]["content"]] == [text_type, text_type]
    assert compacted[3:] == shown


@every_api
def test_the_agent_is_told_once_that_it_repeats_a_fruitless_call(make_round):
    compacted = compact_messages(compact_messages(history(make_round, [["[]"], ["[]"]])))
    assert [text.count("try another way") for text in observations(compacted)] == [0, 1]
