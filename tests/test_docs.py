"""The manual's commands and snippets run, each page in order against a live server, and its links lead somewhere."""

import os
import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from tests.support.installation import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
COMMANDS = {"m2": "m2client.cli", "m2-server": "m2site.manage"}


def blocks(page):
    return [token for token in MarkdownIt().parse(page.read_text()) if token.info in INTERPRETERS]


@pytest.mark.slow
@pytest.mark.one_profile
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_and_snippets_run(page, server, key, tmp_path):
    for name, module in COMMANDS.items():
        (tmp_path / name).write_text(f"#!{sys.executable}\nfrom {module} import main\nmain()\n")
        (tmp_path / name).chmod(0o755)
    variables = server.environment() | {"M2_URL": server.url, "M2_API_KEY": key, "M2_CLIENT_DIR": str(tmp_path)}
    variables["PATH"] = os.pathsep.join([str(tmp_path), variables["PATH"]])
    for block in blocks(page):
        command = [*INTERPRETERS[block.info], block.content]
        result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, f"line {block.map[0] + 1}: {result.stdout[-2000:]}{result.stderr[-2000:]}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
