"""`m2 rules`: a bank kept as files. The server reads them; this sends them and prints."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from m2client.api import Api

FOLDER_SUFFIXES = {".yaml", ".yml", ".json", ".jsonl", ".csv", ".xlsx", ".md", ".mdc"}
FORMAT_BY_SUFFIX = {".json": "json", ".jsonl": "jsonl", ".md": "agents"}
CURSOR_FOLDER = Path(".cursor/rules/m2")
EXIT_REFUSED, EXIT_CHANGES = 1, 2
SIGNS = {
    "add": ("+", "green"),
    "change": ("~", "yellow"),
    "approve": ("✓", "green"),
    "restore": ("+", "green"),
    "retire": ("-", "red"),
    "conflict": ("!", "red"),
    "keep": ("=", None),
}

Files = list[tuple[str, tuple[str, bytes]]]


class Rules(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            # Click's own status is 2, which a CI script would take for "there are changes".
            error.exit_code = EXIT_REFUSED  # type: ignore[misc]
            raise


@click.group(cls=Rules)
def rules() -> None:
    """Keep the bank in rule files: plan, apply, import and export."""


paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))


def planning_options(command: Callable[..., None]) -> Callable[..., None]:
    prune = click.option("--prune", is_flag=True, help="Retire rules that were applied before and are in no file now.")
    approve = click.option("--approve/--review", default=True, help="Approve the changes, or send them to the queue.")
    return paths_argument(prune(approve(command)))


@rules.command()
@planning_options
@click.option("--detailed-exitcode", is_flag=True, help="Exit with 2 if there are changes.")
@click.option("--json", "as_json", is_flag=True, help="Print the plan as JSON.")
def plan(paths: tuple[Path, ...], detailed_exitcode: bool, as_json: bool, **options: bool) -> None:
    """Check the files and show what `apply` would change. Exits with 1 on a problem or a conflict."""
    with Api() as api:
        report = _send(api, "/rules/plan", _read(paths), options)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print_plan(report)
    _stop_if_blocked(report)
    if detailed_exitcode and report["changes"]:
        raise click.exceptions.Exit(EXIT_CHANGES)


@rules.command()
@planning_options
@click.option("--yes", "--auto-approve", "-y", is_flag=True, help="Do not ask first.")
def apply(paths: tuple[Path, ...], yes: bool, **options: bool) -> None:
    """Make the bank agree with the files. Refuses if that would overwrite a newer edit."""
    files = _read(paths)
    with Api() as api:
        report = _send(api, "/rules/plan", files, options)
        _print_plan(report)
        _stop_if_blocked(report)
        if report["changes"] and not yes:
            click.confirm("Apply these changes? (--yes skips this question)", abort=True)
        # Sent even with no changes: the bank then knows that the files hold these rules.
        _follow(api, _send(api, "/rules/apply", files, options | {"digest": report["digest"]}), "Applied")


@rules.command("import")
@paths_argument
@click.option("--approve", is_flag=True, help="Approve the rules instead of sending them to the queue.")
def import_(paths: tuple[Path, ...], approve: bool) -> None:
    """Add the files' rules to the bank. Bad rules are reported, and the good ones are kept."""
    with Api() as api:
        _follow(api, _send(api, "/insights/import", _read(paths), {"approve": approve}), "Imported")


@rules.command()
@click.option("--format", type=click.Choice(["yaml", "json", "jsonl", "agents", "cursor"]), help="Default: by name.")
@click.option("--output", "-o", type=click.Path(path_type=Path), help="A file; for cursor, the repository's root.")
@click.option("--candidates", is_flag=True, help="Include the rules that wait for review.")
def export(format: str | None, output: Path | None, candidates: bool) -> None:
    """Write the approved bank as a rule file, as AGENTS.md or as Cursor rules."""
    format = format or FORMAT_BY_SUFFIX.get(output.suffix if output else "", "yaml")
    with Api() as api:
        query = {"format": format, "candidates": candidates}
        content = api.request("GET", "/api/v1/insights/export", params=query).content
    if format == "cursor":
        _replace_cursor_rules(content, (output or Path()) / CURSOR_FOLDER)
    elif output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content)
    else:
        click.echo(content, nl=False)


def _replace_cursor_rules(archive: bytes, folder: Path) -> None:
    """The folder is ours alone. A file left from an earlier export would keep a retired rule alive."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        exported = {Path(name).name: files.read(name) for name in files.namelist()}
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.mdc"):
        stale.unlink()
    for name, content in exported.items():
        (folder / name).write_bytes(content)
    click.echo(f"Wrote {len(exported)} files to {folder}", err=True)


def _read(paths: tuple[Path, ...]) -> Files:
    found = dict.fromkeys(file for path in paths for file in (_rule_files_in(path) if path.is_dir() else [path]))
    if not found:
        raise click.ClickException(f"There is no rule file ({', '.join(sorted(FOLDER_SUFFIXES))}) in that folder.")
    return [("file", (file.as_posix(), file.read_bytes())) for file in found]


def _rule_files_in(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        if file.is_file() and file.suffix.lower() in FOLDER_SUFFIXES and not hidden and file.stem.upper() != "README":
            yield file


def _send(api: Api, path: str, files: Files, options: dict[str, Any]) -> dict[str, Any]:
    return api.call("POST", f"/api/v1{path}", files=files, data=options)


def _say(text: str, colour: str | None = None, *, err: bool = False) -> None:
    """On one line, and with nothing that a terminal would obey."""
    click.secho("".join(each if each.isprintable() else " " for each in text), fg=colour, err=err)


def _print_plan(report: dict[str, Any]) -> None:
    counts = report["counts"]
    for step in report["steps"]:
        sign, colour = SIGNS[step["action"]]
        where = f"  ({step['file']}, {step['place']})" if step["file"] else ""
        _say(f"{sign} {step['action']} {step['id']}{where}", colour)
        if step["reason"] or step["action"] == "add":
            _say(f"    {step['reason'] or step['rule']}")
        for field in step["fields"]:
            before, after = (json.dumps(field[side], ensure_ascii=False) for side in ("before", "after"))
            _say(f"    {field['name']}: {before} -> {after}")
    if unlisted := sum(counts[action] for action in SIGNS) - len(report["steps"]):
        _say(f"... and {unlisted:,} more")
    for warning in report["warnings"]:
        _say(f"Warning: {warning}", err=True)
    _print_problems(report["problems"])
    phrases = {action: f"to {action}" for action in SIGNS} | {"conflict": "in conflict", "keep": "left alone"}
    totals = [f"{counts[action]:,} {phrase}" for action, phrase in phrases.items() if counts[action]]
    totals += [f"{counts[name]:,} {name}" for name in ("unchanged", "skipped") if counts[name]]
    differs = report["changes"] or counts["conflict"] or counts["problems"]
    _say(f"{'Plan' if differs else 'No changes'}: {', '.join(totals) or 'no rules'}.")


def _print_problems(problems: list[dict[str, str]]) -> None:
    for problem in problems:
        _say(f"Problem: {', '.join(filter(None, [problem['file'], problem['place']]))}: {problem['cause']}", err=True)


def _stop_if_blocked(report: dict[str, Any]) -> None:
    problems, conflicts = report["counts"]["problems"], report["counts"]["conflict"]
    if problems or conflicts:
        raise click.ClickException(f"These files cannot be applied. Problems: {problems}. Conflicts: {conflicts}.")


def _follow(api: Api, accepted: dict[str, Any], verb: str) -> None:
    result = api.wait_for_upload(accepted["id"])
    _print_problems(result["problems"])
    _say(f"{verb}: {result['insights']:,} changed, {result['duplicates']:,} left as they were.")
    if result["state"] == "failed" or result["problem_count"]:
        raise click.ClickException(result["reason"] or f"Rules left out: {result['problem_count']:,}.")
