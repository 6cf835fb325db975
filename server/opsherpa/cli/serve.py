"""`opsherpa serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from opsherpa.errors import BadInputError
from opsherpa.inputs.access import FileAccess
from opsherpa.tools.context import Services

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765


def serve(
    http: Annotated[bool, typer.Option("--http", help="Serve HTTP in place of stdio.")] = False,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs OPSHERPA_TOKEN.")
    ] = DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 takes any free port.")
    ] = DEFAULT_PORT,
    root: Annotated[
        list[Path] | None,
        typer.Option(
            help=(
                "A folder that tools may read; repeat for more. Over HTTP nothing else is readable."
            )
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name by which clients reach the HTTP server.")
    ] = None,
) -> None:
    """Start the MCP server."""
    if not http:
        if host != DEFAULT_HOST or port != DEFAULT_PORT or allow_host:
            raise BadInputError("--host, --port and --allow-host need --http.")
        from opsherpa.mcp.server import serve_stdio

        serve_stdio(Services.from_environment(FileAccess.under(root) if root else None))
        return

    from opsherpa.web.app import serve_http
    from opsherpa.web.guard import Policy

    policy = Policy.for_host(host, os.environ.get("OPSHERPA_TOKEN", "").strip(), allow_host or ())
    access = FileAccess.under(root or ())

    def announce(url: str) -> None:
        print(_how_to_connect(url, access, bool(policy.token)), file=sys.stderr, flush=True)

    serve_http(Services.from_environment(access), policy, host, port, announce)


def _how_to_connect(url: str, access: FileAccess, has_token: bool) -> str:
    readable = ", ".join(map(str, access.roots or ())) or "none; add --root FOLDER for ops_verdict"
    claude = ' --header "Authorization: Bearer $OPSHERPA_TOKEN"' if has_token else ""
    codex = " --bearer-token-env-var OPSHERPA_TOKEN" if has_token else ""
    return (
        f"Opsherpa is serving MCP at {url}/mcp\n"
        f"  REST API and its page: {url}/docs\n"
        f"  Readable folders: {readable}\n"
        "Connect a client:\n"
        f"  claude mcp add --transport http opsherpa {url}/mcp{claude}\n"
        f"  codex mcp add opsherpa --url {url}/mcp{codex}\n"
        "Stop with Ctrl-C."
    )
