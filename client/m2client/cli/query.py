"""`m2 query`"""

import json
import sys

import click
import msgspec

from m2client.api import Api
from m2client.cli.context import context_option, read_context
from m2client.guidance import Query

TIMEOUT_SECONDS = 30


@click.command()
@click.argument("task")
@context_option
@click.option("-k", type=int, help="How many rules, besides those that always apply.  [default: 5]")
@click.option("--max-tokens", type=int, help="The most that the block may take.")
@click.option("--channel", help="[default: production]")
@click.option("--release", type=int, help="A release's number, in place of a channel.")
@click.option("--json", "as_json", is_flag=True, help="Print the server's whole answer.")
def query(
    task: str,
    context: tuple[str, ...],
    k: int | None,
    max_tokens: int | None,
    channel: str | None,
    release: int | None,
    as_json: bool,
) -> None:
    """Print the block of rules for TASK ("-" reads it from standard input)."""
    if task == "-":
        task = sys.stdin.buffer.read().decode(errors="replace")
    asked = Query(task, read_context(context) or None, k, max_tokens, channel, release)
    with Api() as api:
        answer = api.call("POST", "/api/v1/insights/query", json=msgspec.to_builtins(asked), timeout=TIMEOUT_SECONDS)
    if as_json:
        click.echo(json.dumps(answer, ensure_ascii=False))
    elif answer["prompt"]:
        click.echo(answer["prompt"])
    else:
        click.echo("No approved rule fits this task.", err=True)
