import json
import subprocess

import pytest

from tests.client.planted import planted_secrets
from tests.support.installation import wait_until

RULE = "Run the migrations before the database tests."


def event(name, session="one", **fields):
    return json.dumps({"hook_event_name": name, "session_id": session, "cwd": "/srv/shop", **fields})


@pytest.fixture
def prompt(m2):
    def submit(**fields):
        result = m2("hook", input=event("UserPromptSubmit", prompt="Fix the failing database tests", **fields))
        assert result.exit_code == 0
        return json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"] if result.stdout else ""

    return submit


def test_a_rule_is_given_once_in_a_session_and_again_after_compaction(connected, add_insight, prompt, m2):
    add_insight(RULE, condition={"repo": "shop", "agent": "claude-code"})
    assert RULE in prompt()
    assert prompt() == ""
    assert RULE in prompt(session="two")
    m2("hook", input=event("SessionStart", source="compact"))
    assert RULE in prompt()


def test_rules_past_claude_code_s_limit_wait_for_the_next_prompt(stand_in, prompt, monkeypatch):
    monkeypatch.setenv("M2_URL", stand_in.url)
    monkeypatch.setenv("M2_API_KEY", "key")
    rules = [{"id": letter, "revision": 1, "rule": letter * 3900} for letter in "abc"]
    stand_in.answer = lambda path, body: (200, {"insights": rules, "prompt": ""})
    assert 7800 < len(prompt()) <= 10_000
    assert "ccc" in prompt()


@pytest.mark.parametrize("arguments", [[], ["--no-such-option"], ["stray", "--upload"], ["--upload=yes"]])
@pytest.mark.parametrize("given", ["", "not json", "[]", event("Stop"), event("UserPromptSubmit", prompt="Hello")])
def test_the_hook_never_blocks_a_prompt(m2, arguments, given):
    result = m2("hook", *arguments, input=given)
    assert (result.exit_code, result.stdout) == (0, "")


def test_the_installer_keeps_other_settings_and_can_be_undone(m2, tmp_path):
    theirs = {"model": "opus", "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "lint"}]}]}}
    (tmp_path / "dotfiles.json").write_text(json.dumps(theirs))
    (tmp_path / "claude").mkdir()
    (path := tmp_path / "claude/settings.json").symlink_to(tmp_path / "dotfiles.json")
    m2("hook", "install", "--user", "--upload")
    m2("hook", "install", "--user")
    hooks = json.loads(path.read_text())["hooks"]
    assert (len(hooks["UserPromptSubmit"]), "SessionEnd" in hooks, path.is_symlink()) == (2, False, True)
    m2("hook", "uninstall", "--user")
    assert json.loads(path.read_text()) == theirs
    path.write_text("{broken")
    assert m2("hook", "install", "--user").exit_code == 1
    assert path.read_text() == "{broken"


def test_the_installed_hook_uploads_a_transcript_only_after_opting_in(connected, m2, tmp_path, project, monkeypatch):
    def ended(session):
        line = {"type": "user", "sessionId": session, "uuid": "u1", "parentUuid": None}
        said = {"role": "user", "content": f"{session}: {planted_secrets()['github'][0]}"}
        (path := tmp_path / f"{session}.jsonl").write_text(json.dumps(line | {"message": said}) + '\n{"cut": "of')
        return event("SessionEnd", session, transcript_path=str(path))

    monkeypatch.chdir(tmp_path)
    m2("hook", input=ended("private"))
    m2("hook", "install", "--upload")
    [group] = json.loads((tmp_path / ".claude/settings.local.json").read_text())["hooks"]["SessionEnd"]
    subprocess.run(group["hooks"][0]["command"], shell=True, input=ended("shared"), text=True, check=True)
    [stored] = wait_until(lambda: list(project.trajectories.all()))
    assert stored.task.startswith("shared: The call with [secret-")
