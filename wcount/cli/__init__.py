"""The command line: one module a command, each a thin layer on the Python API."""

import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import NoReturn

import click

from wcount.cli.messages import say
from wcount.cli.options import COMMANDS
from wcount.errors import UsageError, WcountError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Stopped(BaseException):
    """Unwinds the run, so that everything is cleaned up before the signal takes its course."""

    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.number = number


class _Commands(click.Group):
    """Loads a command when it is named, and counts when none is."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        command: click.Command = import_module(f"wcount.cli.{name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args and args[0] in COMMANDS else ["count", *args])

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except BrokenPipeError:  # click would make this exit 1
            raise _Stopped(signal.SIGPIPE) from None


def main() -> NoReturn:
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    commands = _Commands("wcount", context_settings={"help_option_names": ["-h", "--help"]})
    try:
        status = commands.main(prog_name="wcount", standalone_mode=False)
    except click.ClickException as error:
        status = _fail(error.format_message(), error.exit_code)
    except WcountError as error:
        status = _fail(str(error), 2 if isinstance(error, UsageError) else 1)
        for note in getattr(error, "__notes__", ()):
            say(*note.splitlines(), prefix="")
    except _Stopped as stop:
        signal.signal(stop.number, signal.SIG_DFL)
        os.kill(os.getpid(), stop.number)
        status = 128 + stop.number  # the first process of a container survives its own signal
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    say(message)
    return status


def _stop(number: int, frame: FrameType | None) -> None:
    for other in _STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)  # a second one must not cut the cleaning short
    raise _Stopped(number)
