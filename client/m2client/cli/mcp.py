"""`m2 mcp`"""

from importlib.util import find_spec

import click

from m2client.api import Api
from m2client.cli.context import context_option, read_context
from m2client.client import Client


@click.command()
@context_option
def mcp(context: tuple[str, ...]) -> None:
    """Serve insights to an MCP client, on standard input and output."""
    if not find_spec("mcp"):
        raise click.ClickException("This command needs the MCP SDK: install m2client with its `mcp` extra.")
    from m2client.mcp_server import build_server

    with Api() as api, Client() as client:
        build_server(client, api, read_context(context)).run()
