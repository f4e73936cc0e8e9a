"""A rule is served without its file, so it has to keep what the file said around it."""

import io

import openpyxl
import pytest

from insights.rules.files.reading import read_rule_file
from tests.insights.rulefiles.test_markdown import read, rules

ITEMS = ["Rotate the keys", "Drop a table"]


@pytest.mark.parametrize("body", ["- {}\n- {}", "1. {}\n2. {}", "- {}\n* {}", "{}\n\n{}"])
@pytest.mark.parametrize(
    "opening",
    [
        "Do not do any of the following.",
        "The site is live. You must never do these things!",
        "The following need approval.",
        "These are forbidden.",
        "Under no circumstances:",
        "**Ask first**",
        "## Only when explicitly asked",
        "## Things you must never do",
        "## Always\n### 🚫 Git",
        "## Never\n### Requires approval",
        "## Only with the owner's permission",
        "## Forbidden patterns and habits",
        "<never>",
    ],
)
def test_each_item_keeps_the_words_that_restrict_it(opening, body):
    found = rules(f"{opening}\n\n{body.format(*ITEMS)}")
    words = opening.split("\n")[-1].strip("#*<>.!: ").casefold()
    assert all(words in rule.casefold() for rule in found)
    assert all(item in "".join(found) for item in ITEMS)


@pytest.mark.parametrize(
    "text",
    [
        "Never do the following.\n\n### Git\n- Rotate the keys",
        "Use tabs\nNever do the following\nRotate the keys\nDrop a table",
        "- Never do these:\n- Rotate the keys",
        "Never do any of the following.\n" + "".join(f"- Rotate the key number {n}\n" for n in range(200)),
    ],
    ids=["headings", "lines", "bullet", "too long for one rule"],
)
def test_a_lead_in_reaches_whatever_it_leads_into(text):
    assert rules(text) and all("Never do" in rule for rule in rules(text))


@pytest.mark.parametrize(
    "above",
    [
        "## Never\n- Drop a table\n## Style",
        "## Never\n### Instead",
        "## Do's and Don'ts",
        "## Approval service",
        "<never>\n- Drop a table\n</never>",
        "Never drop a table.",
        "Follow these rules.",
        "Never edit these files.\n### Style",
    ],
)
def test_a_restriction_reaches_no_further(above):
    assert rules(f"{above}\n\n- Use tabs\n- Keep lines short")[-2:] == ["Use tabs", "Keep lines short"]


@pytest.mark.parametrize(
    "rule",
    [
        'Use the "Release checklist" steps above.',
        "Follow the checklist above.",
        "Go through the above checklist.",
        "Obey [it](#release-checklist).",
    ],
)
def test_a_rule_brings_what_it_refers_to(rule):
    text = f"## Release checklist\n- Green build\n- Signed tag\n## Style\n- Use tabs\n## Shipping\n{rule}"
    assert rules(text)[-1] == f"{rule}\nRelease checklist:\n- Green build\n- Signed tag"


def test_a_reference_without_a_name_means_the_nearest_and_one_to_nothing_is_skipped():
    assert rules("- Bump it\n- Tag it\n- Repeat the steps above")[-1] == "Repeat the steps above\n- Bump it\n- Tag it"
    assert "make ship" in rules("Run the command below.\n\nIt takes a while.\n\n```\nmake ship\n```")[0]
    assert rules("- Run make.\n- If that fails, clean up.") == ["Run make.\nIf that fails, clean up."]
    file = read("Follow the checklist above.")
    assert not file.entries and "Refers to" in file.skipped[0].reason


@pytest.mark.parametrize(
    "rule",
    [
        "Keep coverage above 80%.",
        "Put the rules below the imports.",
        "Put the comment on the line above.",
        "Instead of print, use the logger.",
        "Use @pytest.fixture and @types/node.",
        "Ask @dana.",
        "Read @docs/db.md before you change the schema.",
    ],
)
def test_what_only_looks_like_a_reference_stays_as_it_is(rule):
    assert rules(f"- Use tabs.\n- {rule}") == ["Use tabs.", rule]


@pytest.mark.parametrize(
    "imports",
    [
        "@AGENTS.md\n@docs/style.md",
        "See @README for an overview and @package.json for the commands.",
        "- git workflow @docs/git.md\n- @~/.claude/mine.md",
        "Follow these:\n- @docs/a.md\n- @docs/b.md",
    ],
)
def test_imports_of_other_files_are_no_rules(imports):
    file = read(f"## Rules\n{imports}\n\nUse tabs.\n@docs/more.md")
    assert [each.wording.rule for each in file.entries] == ["Use tabs."]
    assert all("another file" in each.reason for each in file.skipped)


@pytest.mark.parametrize("comment", ["<!-- made by\na script -->\n\n<!-- x -->", "# made by\n# a script\n\n"])
def test_a_comment_above_the_settings_costs_neither_the_scope_nor_the_line_numbers(comment):
    [entry] = read(f"{comment}\n---\npaths: ['*.rs']\n---\n- Use clippy.").entries
    assert (entry.wording.condition, entry.place) == ({"path": {"glob": ["*.rs"]}}, "line 8")


@pytest.mark.parametrize(
    "settings",
    ["description:\nglobs:\nalwaysApply: false", "globs: []", "trigger: manual", "disable-model-invocation: true"],
)
def test_a_file_that_applies_only_on_request_gives_no_rule(settings):
    file = read(f"---\n{settings}\n---\n- Drop the database.", "reset.mdc")
    assert not file.entries and "only when someone asks" in file.skipped[0].reason


def test_in_another_language_a_list_keeps_the_sentence_before_it():
    assert rules("Tu nichts davon.\n\n- Freitags ausliefern") == ["Tu nichts davon.\n- Freitags ausliefern"]


def test_a_skill_keeps_its_description():
    [entry] = read("---\nname: pdf\ndescription: >\n  Use for form #4,\n  as a PDF\n---\n# Steps\n- Run fill.").entries
    assert entry.wording.trigger == "Use for form #4, as a PDF › Steps"


def test_colour_codes_leave_nothing_behind():
    book, sheet = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["when", "rule"])
    book.active.append(["_x001B_[31mBuilds_x001B_[0m", "Run make."])
    book.save(sheet)
    files = {
        "a.md": b"\x1b[1;31m## Builds\x1b[0m\n- Run make.",
        "a.json": rb'[{"trigger": "\u001b[38;5;9mBuilds\u001b[m", "rule": "Run make."}]',
        "a.xlsx": sheet.getvalue(),
    }
    assert {read_rule_file(*file).entries[0].wording.trigger for file in files.items()} == {"Builds"}
