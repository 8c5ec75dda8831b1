"""Run a command on a pseudo-terminal."""

import os
import select
import termios
from contextlib import suppress

from faults import PATIENCE, started

STREAMS = ("stdin", "stdout", "stderr")


def on_terminal(command, streams=STREAMS, columns=80, **more):
    """The exit status, and all that reached the terminal with its line ends made plain."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    shown = b""
    with started(command, **dict.fromkeys(streams, theirs), **more) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has closed
            while select.select([ours], [], [], PATIENCE)[0] and (data := os.read(ours, 1 << 16)):
                shown += data
        status = process.wait(PATIENCE)
    os.close(ours)
    return status, shown.decode().replace("\r\n", "\n")
