"""wcount serve"""

import click

from wcount.cli.messages import say
from wcount.cli.options import Command
from wcount.errors import require


@click.command("serve", cls=Command)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8400,
    envvar="WCOUNT_PORT",
    metavar="N",
    help="On 127.0.0.1; 0 takes any free port. [8400]",
)
def command(port: int) -> None:
    """Serve a page that shows a text going through each stage of MapReduce.

    Only this machine can reach it.
    """
    for module in ("starlette", "uvicorn"):
        require(module, "web")
    from wcount.explorer.server import serve

    serve(port, lambda address: say(f"the explorer is at {address} (Ctrl-C stops it)"))
