from pathlib import Path

import pytest
from click.testing import CliRunner

from m2client.cli import main


@pytest.fixture
def m2(server, key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = CliRunner(env={"M2_URL": server.url, "M2_API_KEY": key})
    return lambda *arguments, **options: runner.invoke(main, ["rules", *arguments], **options)


def test_plan_and_apply_exit_as_ci_expects(m2, project):
    Path("rules").mkdir()
    Path("rules/README.md").write_text("Keep the rules in this folder.")
    file = Path("rules/shop.yaml")
    file.write_text("- {id: a, rule: Check the date.}\n")
    planned = m2("plan", "rules", "--detailed-exitcode")
    assert planned.exit_code == 2 and "+ add a  (rules/shop.yaml, line 1)" in planned.output
    assert m2("plan", "rules").exit_code == 0
    assert m2("plan", "no-such-folder").exit_code == 1
    assert m2("apply", "rules", input="n\n").exit_code == 1 and not project.insights.exists()
    assert m2("apply", "rules", "--yes").exit_code == 0
    assert m2("plan", "rules", "--detailed-exitcode").exit_code == 0

    file.write_text("- {id: a, rule: Check the day.}\n- {trigger: No rule}\n")
    refused = m2("apply", "rules", "--yes")
    assert refused.exit_code == 1 and "line 2: rule: cannot be empty" in refused.output
    assert 'rule: "Check the date." -> "Check the day."' in refused.output
    assert project.insights.get().latest.number == 1


def test_export_writes_files_and_replaces_only_its_own_cursor_rules(m2):
    Path("rules.csv").write_text("When;Rule\nRefunds;Check the date.\n")
    assert m2("import", "rules.csv", "--approve").exit_code == 0
    Path(".cursor/rules/m2").mkdir(parents=True)
    Path(".cursor/rules/m2/stale.mdc").touch()
    Path(".cursor/rules/theirs.mdc").touch()
    assert m2("export", "--format", "cursor").exit_code == 0
    assert sorted(file.name for file in Path(".cursor").rglob("*.mdc")) == ["general.mdc", "theirs.mdc"]
    m2("export", "-o", "AGENTS.md")
    assert "rule: Check the date." in m2("export").output
    assert "No changes" in m2("plan", "AGENTS.md").output
    assert "No changes" in m2("plan", ".cursor/rules/m2").output
