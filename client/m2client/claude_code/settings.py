"""Put the hook into a Claude Code settings file, or take it out."""

import json
import shlex
from pathlib import Path
from typing import Any

from m2client.claude_code import HOOK_COMMAND
from m2client.disk import write_whole
from m2client.errors import M2Error

HOOK_SECONDS = 10


def install(path: Path, *, upload: bool) -> None:
    settings = _without_our_hooks(path)
    command = shlex.join(HOOK_COMMAND)
    ours = {"type": "command", "command": command, "timeout": HOOK_SECONDS}
    groups: dict[str, Any] = {
        "UserPromptSubmit": {"hooks": [ours]},
        "SessionStart": {"matcher": "compact|clear", "hooks": [ours]},
    }
    if upload:
        groups["SessionEnd"] = {"hooks": [ours | {"command": f"{command} --upload"}]}
    for event, group in groups.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    _save(path, settings)


def uninstall(path: Path) -> None:
    if path.exists():
        _save(path, _without_our_hooks(path))


def _without_our_hooks(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
        hooks = settings.get("hooks", {})
        for event, groups in list(hooks.items()):
            kept = [rest for group in groups if (rest := _others_in(group)) is not None]
            if kept or not groups:
                hooks[event] = kept
            else:
                del hooks[event]
    except (ValueError, TypeError, AttributeError) as error:
        raise M2Error(f"{path} is not a valid settings file, and was left as it is: {error}") from None
    if not hooks:
        settings.pop("hooks", None)
    return settings


def _others_in(group: dict[str, Any]) -> dict[str, Any] | None:
    hooks = group.get("hooks", [])
    others = [hook for hook in hooks if not _is_ours(hook.get("command", ""))]
    if others == hooks:
        return group
    return group | {"hooks": others} if others else None


def _is_ours(command: str) -> bool:
    command = command.removesuffix(" --upload")
    return command == "m2 hook" or command.endswith(" -P -m m2client hook")


def _save(path: Path, settings: dict[str, Any]) -> None:
    # The file may be a link into the user's dotfiles.
    target = path.resolve()
    mode = target.stat().st_mode & 0o777 if target.exists() else 0o600
    write_whole(target, (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode(), durable=True, mode=mode)
