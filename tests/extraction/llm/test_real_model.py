"""The whole path with real models: a small one that the test loads, and any that it is told of."""

import json
import os

import pytest

from tests.extraction.llm.scripted import Says, voucher_run

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL, URL = os.environ.get("M2_TEST_MODEL"), os.environ.get("M2_TEST_MODEL_URL")


@pytest.mark.skipif(not (MODEL and URL), reason="M2_TEST_MODEL and M2_TEST_MODEL_URL do not name a real model")
@pytest.mark.timeout(1800)
def test_a_real_model_turns_runs_into_grounded_candidates(monkeypatch, upload, extract, project):
    monkeypatch.setenv("M2_MODEL", MODEL)
    monkeypatch.setenv("M2_MODEL_URL", URL)
    monkeypatch.setenv("M2_MODEL_API_KEY", os.environ.get("M2_TEST_MODEL_API_KEY", ""))
    monkeypatch.setenv("M2_MODEL_ANSWER_TOKENS", "300")
    monkeypatch.setenv("M2_MODEL_TIMEOUT_SECONDS", "1500")
    by_card = {"role": "agent", "tool": "charge", "arguments": {"card_id": "card_5521"}, "observation": "Paid"}
    runs = [run | {"steps": [*run["steps"][:2], by_card]} for run in (voucher_run(1), voucher_run(2))]
    upload({"runs.jsonl": "\n".join(map(json.dumps, runs))})

    extraction = extract()

    print(json.dumps(extraction, indent=1))
    for insight in project.insights.all():
        quotes = [each.quote for each in insight.evidence.all()]
        print(insight.origin, insight.kind, insight.latest.trigger, insight.latest.rule, quotes, sep=" | ")
    assert extraction["state"] == "done"
    assert extraction["created"] + extraction["rewritten"] > 0
    for insight in project.insights.all():
        assert "voucher_481" not in insight.latest.trigger + insight.latest.rule
        assert insight.evidence.exists()
        assert all(each.quote in each.trajectory.steps_json.replace('\\"', '"') for each in insight.evidence.all())


@pytest.fixture
def small_model():
    """Gives the model's own words, up to `stop`, after the request's messages and the `opening` of its answer."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    network = AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype="float32")

    def write(request, opening="", stop=None):
        text = tokenizer.apply_chat_template(request.body["messages"], tokenize=False, add_generation_prompt=True)
        given = tokenizer(text + opening, return_tensors="pt")
        made = network.generate(**given, max_new_tokens=20, do_sample=False, stop_strings=stop, tokenizer=tokenizer)
        return tokenizer.decode(made[0, given.input_ids.shape[1] :], skip_special_tokens=True)

    return write


@pytest.mark.slow
@pytest.mark.one_profile
def test_a_small_model_is_repaired_and_its_words_become_a_grounded_candidate(
    small_model, model, small_context, store, extract, project
):
    def held_to_the_form(request):
        """It cannot keep to JSON by itself, so it fills in the fields, as on a server that enforces the schema."""
        text = '{"rules": [{"trigger": "When the'
        for following in ('", "rule": "Check the', '", "steps": ["A2"]}]}'):
            text += json.dumps(small_model(request, text, '"').partition('"')[0])[1:-1] + following
        print(text)
        return Says(text, usage=None)

    store(voucher_run(1))
    model.will(lambda request: Says(small_model(request), end="cut_off", usage=None), held_to_the_form)

    extraction = extract()

    assert (extraction["state"], extraction["created"], len(model.requests)) == ("done", 1, 2), extraction
    insight = project.insights.get()
    print(insight.latest.trigger, insight.latest.rule, sep=" | ")
    assert "voucher_481" not in insight.latest.trigger + insight.latest.rule
    assert insight.evidence.get().quote == "Error: the balance is too low"
