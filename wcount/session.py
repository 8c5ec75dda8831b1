"""What surrounds every run: its output, its engine, its statistics and its messages."""

import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from wcount import __version__
from wcount._native.segmenter import UNICODE_VERSION
from wcount.engine.core import Engine
from wcount.engine.monitor import Monitor
from wcount.errors import StorageError, WcountError
from wcount.inputs import Notes, Source, find
from wcount.outputs import open_output
from wcount.settings import Settings

if TYPE_CHECKING:
    from wcount.cache.directory import Directory

STATS_SCHEMA = 1
_NOT_SETTINGS = ("output", "stats", "progress", "verbose", "scheduler", "tuning")


class Session:
    """`stats` is filled as the run goes, and is complete once the session has ended."""

    engine: Engine
    out: BinaryIO | None = None
    cache: "Directory | None" = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.monitor = Monitor(settings)
        self.notes = Notes()
        self.warnings: list[str] = []
        self.stated: dict[str, Any] = {}  # statistics that a command knows better than its run
        self.stats: dict[str, Any] = {
            "schema": STATS_SCHEMA,
            "status": "ok",
            "version": __version__,
        }
        self.stats.update(files=0, bytes=0, words=0, distinct=0, rows=0)

    def find(self, paths: list[str]) -> list[Source]:
        """The files to read, which are never the ones that this run writes."""
        settings = self.settings
        own = (settings.output, settings.stats, settings.cache)
        ignore = ["/dev/stdout" if path == "-" else path for path in own if path]
        return find(paths, settings, self.notes, ignore)

    def update_stats(self) -> dict[str, Any]:
        notes, engine = self.notes, getattr(self, "engine", None)
        settings = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in self.settings._asdict().items()
            if name not in _NOT_SETTINGS
        }
        if engine and hasattr(engine, "budget"):
            budget = engine.budget
            settings.update(
                workers=budget.workers, partitions=engine.partitions, memory=budget.total
            )
        self.stats.update(
            files=notes.files,
            bytes=notes.bytes,
            skipped=[{"path": path, "reason": reason} for path, reason in notes.skipped],
            passed_over=notes.passed_over,
            warnings=notes.warnings() + self.warnings,
            settings=settings,
            unicode={"word_break": UNICODE_VERSION, "normalization": unicodedata.unidata_version},
            seconds=self.monitor.seconds,
            phases=self.monitor.phases,
            tasks=self.monitor.tasks,
        )
        self.stats.update(self.stated)
        return self.stats


@contextmanager
def open_session(settings: Settings) -> Iterator[Session]:
    """Everything that could be unusable is opened first. The output appears only on success."""
    session = Session(settings)
    with _statistics(session), ExitStack() as stack:
        stack.callback(session.monitor.clear)
        if settings.cache is not None:
            from wcount.cache.directory import open_cache

            session.cache = stack.enter_context(open_cache(settings))
        if settings.output is not None:
            session.out = stack.enter_context(open_output(settings.output))
        session.engine = stack.enter_context(Engine(settings, session.monitor))
        try:
            yield session
        except MemoryError:
            raise WcountError("out of memory; give a --memory that the machine can spare") from None


@contextmanager
def _statistics(session: Session) -> Iterator[None]:
    path = session.settings.stats
    with ExitStack() as stack:
        file = None if path is None else stack.enter_context(open_output(path))
        try:
            yield
        except BaseException as error:
            failed = isinstance(error, Exception) and not isinstance(error, BrokenPipeError)
            session.stats["status"] = "failed" if failed else "interrupted"
            session.stats["error"] = str(error) or type(error).__name__
            with suppress(StorageError), stack.pop_all():  # the first failure is the one to tell
                _finish(session, file)
            raise
        if session.notes.skipped:
            session.stats["status"] = "partial"
        _finish(session, file)


def _finish(session: Session, file: BinaryIO | None) -> None:
    session.monitor.end()
    stats = session.update_stats()
    if file:
        import json

        file.write(json.dumps(stats, indent=2).encode() + b"\n")
