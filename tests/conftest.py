import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest
from forkserver import ForkServer

import wcount
from wcount import options
from wcount.options.settings import Tuning
from wcount.system import machine

ROOT = Path(__file__).parent.parent
FORKS = sys.platform == "linux" and hasattr(os, "fork")

# Sizes so small that a few kilobytes meet every kind of boundary.
TINY = Tuning(
    read_buffer=61,
    run_block=48,
    stream_chunk=500,
    smallest_task=700,
    largest_table=6000,
    smallest_range=200,
    largest_fan_in=3,
    buckets=11,
    large_group=150,
    short_record=8,
)


def shared(name):
    """A file of ../shared, which is no part of the project. The test skips where it is absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def pytest_configure():
    for name in [name for name in os.environ if name.startswith("WCOUNT_")]:
        if not name.startswith("WCOUNT_TEST_"):
            del os.environ[name]
    os.environ["PYTHONPATH"] = str(Path(wcount.__file__).parent.parent)
    machine.can_fork = _can_fork


def _can_fork(really=machine.can_fork, usual=options.TUNING):
    """The idle threads of xdist and NumPy make wcount spawn its workers, at ten times the cost.

    Tests with small sizes start hundreds, so there they are forked, as the command does.
    """
    is_tuned = usual != options.TUNING and threading.active_count() == 1
    return really() or (FORKS and is_tuned)


@pytest.fixture
def tune(monkeypatch):
    """tune(**sizes) makes the API in this process use TINY, with those changes."""
    return lambda **sizes: monkeypatch.setattr(options, "TUNING", TINY._replace(**sizes))


def _program(tuning, prelude=""):
    return (
        "from wcount import cli, options\nfrom wcount.options.settings import Tuning\n"
        f"options.TUNING = {tuning or Tuning()!r}\n{prelude}\ncli.main()"
    )


def command_line(*arguments, tuning=None, prelude=""):
    """The real command, if need be with other sizes, or with code that runs before it."""
    start = ["-c", _program(tuning, prelude)] if tuning or prelude else ["-m", "wcount"]
    return [sys.executable, *start, *map(os.fspath, arguments)]


def _read_at_start(environment):
    starts = "PYTHON", "LANG", "LC_", "LD_", "TZ", "WCOUNT_"
    return {name: value for name, value in environment.items() if name.startswith(starts)}


@pytest.fixture(scope="session")
def _forks():
    with ForkServer(sys.executable, dict(os.environ)) if FORKS else nullcontext() as server:
        yield server


@pytest.fixture
def cli(tmp_path, _forks):
    """cli(*arguments, input=b"") runs the command in tmp_path and returns the CompletedProcess.

    It starts a new interpreter only where a prelude or the environment could change the start.
    """

    def run(*arguments, tuning=None, prelude="", input=b"", **more):
        env = dict(os.environ)
        is_plain = _forks and not (prelude or more)
        if is_plain and _read_at_start(env) == _read_at_start(_forks.env):
            return _forks.run(_program(tuning), arguments, cwd=tmp_path, env=env, input=input)
        command = command_line(*arguments, tuning=tuning, prelude=prelude)
        more = {"cwd": tmp_path, "timeout": 120, **more}
        return subprocess.run(command, input=input, capture_output=True, **more)

    return run
