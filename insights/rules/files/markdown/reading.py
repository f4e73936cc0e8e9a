"""Markdown as teams keep it for agents: CLAUDE.md, AGENTS.md, Cursor's .mdc and Copilot's instructions."""

from collections.abc import Iterator

from insights.rules.files.entries import Reading, Skipped, Unreadable, entry_from
from insights.rules.files.limits import MAX_MARKDOWN_CHARS
from insights.rules.files.markdown.blocks import Block, read_blocks
from insights.rules.files.markdown.front_matter import split_front_matter
from insights.rules.files.markdown.headings import Headings
from insights.rules.files.markdown.instructions import is_english
from insights.rules.files.markdown.passages import Section
from insights.rules.limits import MAX_TRIGGER_CHARS


def read_markdown(text: str) -> Reading:
    if len(text) > MAX_MARKDOWN_CHARS:
        raise Unreadable(f"A Markdown file may hold {MAX_MARKDOWN_CHARS:,} characters. Split it.")
    front, body = split_front_matter(text)
    # In another language there is no telling rules from prose, so a reviewer gets to see it all.
    keep_all = not is_english(body)
    blocks = list(read_blocks(body))
    for comment in (block for block in blocks if block.kind == "comment"):
        yield Skipped(f"line {comment.line}", comment.text, "A comment")
    for headings, section in _sections([block for block in blocks if block.kind != "comment" and block.text]):
        for passage in Section(headings).read(section):
            place = f"line {passage.line}"
            if passage.text.startswith("@") and len(passage.text.split()) == 1:
                yield Skipped(place, passage.text, "Points to another file: import that one too")
            elif passage.is_rule or keep_all:
                trigger = passage.headings.trigger or front.description[:MAX_TRIGGER_CHARS]
                fields = {"trigger": trigger, "rule": passage.text, "condition": front.condition}
                yield entry_from(place, fields | {"always": front.always or None})
            else:
                yield Skipped(place, passage.text, "Not an instruction")


def _sections(blocks: list[Block]) -> Iterator[tuple[Headings, list[Block]]]:
    headings, section = Headings(), []
    for block in blocks:
        if block.kind != "heading":
            section.append(block)
            continue
        yield headings, section
        headings, section = headings.under(block.number, block.text), []
    yield headings, section
