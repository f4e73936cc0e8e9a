import io
import json
import random
from datetime import date

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from insights.rules.files.entries import Entry
from insights.rules.files.native_export import write_json, write_json_lines, write_yaml
from insights.rules.files.reading import read_rule_file
from insights.rules.text import clean_text
from insights.rules.wording import Wording

REFUNDS = Wording(trigger="Refunds", rule="Check the date, then the fee.", expires=date(2040, 6, 30))
YAML = "- trigger: Refunds\n  rule: Check the date, then the fee.\n  expires: 2040-06-30\n"
RECORD = json.dumps(REFUNDS.model_dump(mode="json"))


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Support")
    for row in rows:
        sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAMPLES = {
    "plain.yaml": YAML.encode(),
    "windows.YML": YAML.replace("\n", "\r\n").encode("utf-8-sig"),
    "no-suffix": f"rules:\n{YAML}".encode(),
    "list.json": f"[{RECORD}]".encode(),
    "lines.jsonl": f"\n{RECORD}\n\n".encode("utf-16"),
    "other-tool.json": b'{"skills": [{"when_to_apply": "Refunds", "principle": "Check the date, then the fee.", '
    b'"valid_until": "30 June 2040", "score": 3}]}',
    "plain.csv": b'trigger,rule,expires\nRefunds,"Check the date, then the fee.",2040-06-30\n',
    "german.csv": b"Our rules;;\n;;\n When ;RULE TEXT;Valid until\nRefunds;Check the date, then the fee.;30.06.2040\n",
    "tabs.txt": b"Situation\tWhat to do\tExpiry (optional)\nRefunds\tCheck the date, then the fee.\t6/30/2040\n",
    "pasted.csv": "trigger;rule;expires\nRefunds;Check the\xa0date, then the fee.;30\u202fJune 2040\n".encode(),
    "book.xlsx": workbook(["Rules"], [], ["Trigger", "Rule", "Expires"], ["Refunds", REFUNDS.rule, REFUNDS.expires]),
}


def read(name, text):
    return read_rule_file(name, text.encode())


@pytest.mark.parametrize("name", SAMPLES)
def test_the_same_rule_reads_the_same_however_it_was_saved(name):
    file = read_rule_file(name, SAMPLES[name])
    assert ([entry.wording for entry in file.entries], file.problems) == ([REFUNDS], [])


def test_yaml_keeps_countries_versions_and_codes_as_written():
    [entry] = read("a.yaml", "- id: 007\n  rule: Ask.\n  condition: {region: [no, on], app: 1.10, seats: 5}").entries
    assert (entry.id, entry.wording.condition) == ("007", {"region": ["no", "on"], "app": "1.10", "seats": 5})


def test_a_sheets_cells_hold_lists_flags_and_conditions():
    text = 'No,ID,Rule,Examples,Always,Condition,Globs,Owner\n1,7,Ask.,"One\nTwo",yes,plan: pro,*.py,Dana\n'
    file = read("a.csv", text)
    condition = {"all": [{"plan": "pro"}, {"path": {"glob": ["*.py"]}}]}
    assert file.entries == [
        Entry("row 2", Wording(rule="Ask.", examples=["One", "Two"], always=True, condition=condition))
    ]
    assert [each.text for each in file.skipped] == ["No", "Owner"]


@pytest.mark.parametrize(
    ("name", "text", "place", "cause"),
    [
        ("a.yaml", "- rule: Ask.\n- rule: Note: this breaks\n", "line 2", "not valid YAML"),
        ("a.yaml", "- rule: Ask.\n- rule: One\n  rule: Two\n", "line 2", "given twice"),
        ("a.yaml", "- rule: Ask.\n- rule: Go.\n  condition: {path: {glb: x}}\n", "line 2", "Did you mean “glob”"),
        ("a.yaml", "- rule: Ask.\n- rule: Go.\n  condition:\n    plan: a\n    plan: b\n", "line 2", "given twice"),
        ("a.yaml", "- rule: Ask.\n- advice: Go.\n  audience: admins\n  trigger: x\n", "line 2", "audience"),
        ("a.jsonl", '{"rule": "Ask."}\n{"rule": "Cut o', "line 2", "not valid JSON"),
        ("a.jsonl", '{"rule": "Ask."}\n{"hint": "Go.", "always": "o\\u0000k\\ud800"}', "line 2", "“ok”"),
        ("a.json", '[{"rule": "Ask."}, {"rule": 5}]', "rule 2", "rule:"),
        ("a.csv", "rule,expires\nAsk.,\nGo.,01/02/2040\n", "row 3", "more than one day"),
        ("a.csv", "trigger,rule\nx,Ask.\ny,Stop, then go.\n", "row 3", "more cells"),
        ("a.csv", 'rule\nAsk.\n"Go.\nStop.\n', "line 3", "quotes"),
    ],
)
def test_a_bad_rule_costs_only_itself(name, text, place, cause):
    file = read(name, text)
    [problem] = file.problems
    assert [entry.wording.rule for entry in file.entries] == ["Ask."]
    assert problem.place == place and cause in problem.cause


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", b" \n", "empty"),
        ("a.yaml", b"[" * 100_000, "nest"),
        ("a.json", b"[" * 100_000, "nested"),
        ("a.yaml", ALIASES.encode(), "aliases"),
        ("a.yaml", b"- !!python/name:os.getcwd ''", "not valid YAML"),
        ("a.yaml", b"condition: {plan: pro}\nrules:\n- rule: Ask.", "Put it in each rule"),
        ("a.csv", b"name,city\nDana,Oslo", "No column is headed"),
        ("a.csv", "rule\nGrüße".encode("cp1252"), "UTF-8"),
        ("a.xlsx", b"PK\x03\x04 and no more", "no readable xlsx"),
        ("a.jsonl", b'{"steps": []}\n{"steps": []}', "If this is a log"),
        ("a.mdc", b"---\nglobs: *.py\n- Use tabs.", "not closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_says_why(name, content, cause):
    file = read_rule_file(name, content)
    assert file.entries == [] and cause in file.problems[0].cause


def test_a_reme_memory_keeps_its_source_task_and_not_the_generalized_query():
    metadata = {"task_query": "Rate my songs", "generalized_query": "Update ratings"}
    record = {"memory_id": "m1", "when_to_use": "When rating", "content": "Page through.", "metadata": metadata}
    [entry] = read("bank.jsonl", json.dumps(record)).entries
    assert (entry.id, entry.wording) == (
        "m1",
        Wording(trigger="When rating", rule="Page through.", examples=["Rate my songs"]),
    )


def test_an_ace_bullet_loses_its_counters_and_keeps_its_lines():
    text = (
        "## HARD RULES\n[shr-00001] helpful=2 harmful=0 :: When paging results, loop.\nStop at the end.\n\n## OTHERS\n"
    )
    [entry] = read("playbook.txt", text).entries
    rule = "When paging results, loop.\nStop at the end."
    assert entry.wording == Wording(trigger="When paging results", rule=rule, category="hard-rules")


texts = st.text(max_size=30) | st.sampled_from(["no", "1.10", "~", "<<", "2040-01-01", "1e3", "a: b", "x\n  y\n\n- z"])
values = texts | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60)
@given(rule=texts, trigger=texts, examples=st.lists(texts, max_size=3), value=values)
def test_whatever_is_exported_reads_back_the_same(rule, trigger, examples, value):
    assume(clean_text(rule))
    wording = Wording(rule=rule, trigger=trigger, examples=examples, tests=[{"task": "t", "context": {"key": value}}])
    for name, write in {"a.yaml": write_yaml, "a.json": write_json, "a.jsonl": write_json_lines}.items():
        file = read_rule_file(name, write([Entry("", wording, "a"), Entry("", wording, "b")]))
        assert [entry.wording for entry in file.entries] == [wording, wording]


def test_damaged_files_never_crash_a_reader():
    chance = random.Random(0)
    markdown = b"---\nglobs: *.py\n---\n# A\nRun:\n```sh\nx\n```\n"
    markdown += b"1. Use it\n   - so\n\n**B**\n- \n\n| a |\n|-|\n> Go <!-- c -->"
    for name, content in [*SAMPLES.items(), ("a.md", markdown)]:
        for _ in range(40):
            start = chance.randrange(len(content))
            noise = bytes(chance.choices(b"\n\x00 \t\"'-:,[]{}#&*!`|>\xff9", k=chance.randrange(4)))
            file = read_rule_file(name, content[:start] + noise + content[start + chance.randrange(20) :])
            assert all(problem.cause for problem in file.problems)


def test_real_rule_files_read_without_a_problem(corpus):
    for path in (corpus / "rule_files").iterdir():
        file = read_rule_file(path.name, path.read_bytes())
        assert file.problems == [] and (file.entries or file.skipped), path.name
        assert all(entry.wording.rule.count("```") % 2 == 0 for entry in file.entries), path.name


def test_real_banks_yield_a_rule_for_each_record(corpus):
    for pattern, opening in {"reme__*": b"{", "ace__*": b"["}.items():
        for path in (corpus / "insight_banks").glob(pattern):
            content = path.read_bytes()
            records = sum(line.startswith(opening) for line in content.splitlines())
            assert len(read_rule_file(path.name, content).entries) == records > 0
