"""The engine holds one run's workspace, budget and workers, and keeps the workers busy."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, cast

from wcount.engine.budget import Budget, Needs, buckets_for, share_out
from wcount.engine.monitor import Monitor
from wcount.engine.runs import RunFile
from wcount.engine.tasks import Allowance, Context, Executor, Lost, Outcome, Task, new_path, perform
from wcount.errors import UsageError, WorkerError
from wcount.inputs import Source
from wcount.inputs.pieces import HeldTable, paths_of, sizes_of
from wcount.options.settings import Settings
from wcount.system import storage
from wcount.system.storage import are_local, storage_of
from wcount.system.storage_base import WORTH_A_REQUEST
from wcount.system.terminal import format_size
from wcount.system.workspace import Workspace

if TYPE_CHECKING:
    from wcount.engine.executors.cluster import Cluster
    from wcount.engine.executors.process_pool import ProcessExecutor

ATTEMPTS = 3
_PARTITIONS_PER_WORKER = 4
_MOST_DEFAULT_PARTITIONS = 1024
_TINY_TABLE = 8 << 20
_LEAST_TABLE = 128 << 10
_TABLE_PER_BYTE = 16

Running = dict[int, tuple[Any, Task, int]]  # Each ticket has a key, its task and the attempt.


class Engine:
    """Enter it, call `allot` once the input is known, then run the phases' tasks."""

    budget: Budget
    allowance: Allowance
    partitions: int

    def __init__(self, settings: Settings, monitor: Monitor) -> None:
        self.settings = settings
        self.monitor = monitor
        self.cluster: Cluster | None = None
        self.warnings: list[str] = []
        self._workspace = Workspace(settings.work_dir or settings.temp_dir)
        self._executor: Executor | None = None
        self._running: Running = {}  # These tasks were started early.
        self._tickets = count()
        self._finished_early: list[tuple[Any, Any]] = []
        self._storages = {self._workspace.storage}  # Tasks use these.
        _refuse_conflicts(settings)

    def __enter__(self) -> "Engine":
        try:
            if self.settings.scheduler is None and self.settings.cache is None:
                self._workspace.defer(self.settings.tuning.smallest_range)
            else:
                self._workspace.open()
            if self.settings.scheduler is not None:
                from wcount.engine.executors.cluster import Cluster

                self._executor = self.cluster = Cluster(
                    self.settings, self._workspace.path, self.monitor.advance
                )
                self.cluster.open()
        except BaseException as error:
            self.__exit__(None, error)
            raise
        return self

    def __exit__(self, kind: object = None, error: BaseException | None = None, *_: object) -> None:
        try:
            self.stop_tasks()
        finally:
            if warning := self._workspace.close(after_failure=error is not None):
                self.warnings.append(warning)
                if error:
                    error.add_note(warning)

    @property
    def is_here(self) -> bool:
        """This says whether the workers are on this machine. A cluster's client reads no data."""
        return self.cluster is None

    @property
    def directory(self) -> str:
        """This is the directory in which the run has made its own."""
        return self._workspace.parent

    def reach(self, sources: list[Source]) -> list[Source]:
        """Return the sources in a form that every worker can open. Call it before `allot`."""
        streams = [s for s in sources if s.size < 0] if -1 in sizes_of(sources) else []
        tables = [source for source in streams if isinstance(source.path, HeldTable)]
        # A pipe cannot be read again, so a directory that cannot be made must fail first.
        if len(streams) > len(tables):
            self._workspace.open()
        # Making the directory would sweep, but it may never be made.
        elif self._workspace.is_in_memory:
            self._workspace.sweep()
        paths = [*paths_of(sources)]
        examples = {
            storage_of(path): path for path in (paths[:1] if are_local(paths) else paths[::-1])
        }
        self._storages.update(examples)
        if not self.cluster:
            return sources
        files = [source for source in sources if source not in tables]
        reached = iter(self.cluster.reach(files) if files else ())
        return [source if source in tables else next(reached) for source in sources]

    def stop_tasks(self) -> None:
        """End what a failed phase left running. Later tasks get new workers."""
        self._running, self._finished_early = {}, []
        if self._executor:
            self._executor.close()
            self._executor = None

    def start_workers(self) -> None:
        """Start them before any thread, after which they could only be spawned, not forked."""
        if self.is_here and self.settings.executor == "process":
            cast("ProcessExecutor", self._started()).start(self.budget.workers)

    def allot(self, needs: Needs, is_tiny: bool = False) -> None:
        """Settle the workers, their memory and the partitions."""
        settings = self.settings
        in_own_process = settings.executor == "process" and not self.cluster
        worker = max(s.buffer_memory + s.library_memory * in_own_process for s in self._storages)
        used = {*self._storages, storage_of(settings.output or "")}
        parent = max(s.buffer_memory + s.library_memory for s in used)
        needs = needs._replace(worker=needs.worker + worker, parent=needs.parent + parent)
        budget = self.cluster.share_out(needs) if self.cluster else share_out(settings, needs)
        self.budget = budget
        directory = self._workspace.path
        usual = default_partitions(budget.workers)
        if not self.cluster:
            usual = max(usual // 2, 4) if needs.spreads_evenly else max(usual, needs.partitions)
        self.partitions = settings.partitions or usual
        buckets = max(buckets_for(needs.size, budget.task_memory), self.partitions)
        tuning = settings.tuning._replace(buckets=min(buckets, settings.tuning.buckets))
        self.allowance = Allowance(directory, budget.task_memory, tuning, settings.start)
        if is_tiny:
            self.shrink()
        if settings.verbose:
            self.monitor.debug(
                f"{budget.workers} workers with {format_size(budget.task_memory)} each, "
                f"{self.partitions} partitions, files in {directory}"
            )

    def shrink(self, size: int = _TINY_TABLE) -> None:
        """Suit the run to a tiny input, since large tables take longer to clear than it to count.

        `size` is that of the text, where it is known for sure.
        """
        tuning = self.allowance.tuning
        table = min(tuning.largest_table, _TINY_TABLE, _LEAST_TABLE + _TABLE_PER_BYTE * size)
        self.allowance = self.allowance._replace(tuning=tuning._replace(largest_table=table))
        self.partitions = self.settings.partitions or 1

    def discard(self, paths: Iterable[str]) -> None:
        """Make room for the next phase. Only the run's own local files are removed."""
        for path in paths if self._workspace.storage.is_local else ():
            if os.path.dirname(path) == self._workspace.path:
                storage.remove(path)

    @property
    def fetches_by_request(self) -> bool:
        """Tell whether a task's reads of working files cross a network."""
        return bool(self.cluster or self._workspace.storage.least_read)

    def most_passes(self, runs: int, size: int) -> int:
        """Return how many tasks may each read a piece of every run, without too many requests."""
        return passes_in_proportion(runs, size) if self._workspace.storage.least_read else size

    def new_file(self) -> RunFile:
        """Make a file for what every task reads. It works before the memory is shared out."""
        return RunFile(new_path(self._workspace.path), lambda size: None)

    def context(self) -> Context:
        """Return a context for work that the parent does between phases."""
        return Context(self.allowance, self.monitor.advance)

    def in_schedule_order(self, tasks: Sequence[Task]) -> list[tuple[int, Task]]:
        """Return the tasks with their positions, in the order in which they are to start."""
        sign = {"shortest": 1, "largest": -1, "fifo": 0}[self.settings.schedule]
        return sorted(enumerate(tasks), key=lambda entry: sign * entry[1].size)

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """Return the tasks' values, in the tasks' order."""
        values = dict(self.as_completed(self.in_schedule_order(tasks)))
        return [values[position] for position in range(len(tasks))]

    def in_order(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """Start the tasks in their order, and yield each value as soon as it is next."""
        ready: dict[int, Any] = {}
        position = 0
        for finished, value in self.as_completed(enumerate(tasks)):
            ready[finished] = value
            while position in ready:
                yield ready.pop(position)
                position += 1

    def has_spare_worker(self) -> bool:
        """Tell, without waiting, whether the pool has a worker free beside the busy parent."""
        if self._running:
            ended = cast("ProcessExecutor", self._started()).wait(0)
            self._finished_early += self._settle(self._running, ended)
        return len(self._running) < self.budget.workers - 1

    def start_early(self, key: Any, task: Task) -> None:
        """Start a task now. The next `as_completed` yields its value."""
        self._submit(self._running, key, task)

    def as_completed(self, tasks: Iterable[tuple[Any, Task]]) -> Iterator[tuple[Any, Any]]:
        """Run (key, task) pairs and yield (key, value). Only one task is drawn in advance."""
        running, early = self._running, self._finished_early
        self._running, self._finished_early = {}, []
        yield from early
        for key, task in tasks:
            finished = []
            while len(running) >= self.budget.workers:
                finished += self._collect(running)
            if task.local or (self.is_here and (task.is_minor or self.budget.workers == 1)):
                outcome = perform(task, self.allowance, self.monitor.advance, "parent")
                self.monitor.note_task(task, outcome)
                finished.append((key, outcome.value))
            else:
                self._submit(running, key, task)
            yield from finished  # This comes last, so that no worker waits for the caller.
        while running:
            yield from self._collect(running)

    def _submit(self, running: Running, key: Any, task: Task, attempt: int = 1) -> None:
        running[ticket := next(self._tickets)] = key, task, attempt
        # Mapped pages count as resident, so a budget leaves no room for them.
        in_pool = self.is_here and self.settings.executor == "process" and not self.settings.memory
        may_map = in_pool and task.repeatable and attempt == 1
        self._started().submit(ticket, task, self.allowance._replace(may_map=may_map))

    def _collect(self, running: Running) -> list[tuple[Any, Any]]:
        return self._settle(running, self._started().wait())

    def _settle(
        self, running: Running, ended: Iterable[tuple[int, Outcome | Lost]]
    ) -> list[tuple[Any, Any]]:
        finished = []
        for ticket, outcome in ended:
            key, task, attempts = running.pop(ticket)
            if not isinstance(outcome, Lost):
                self.monitor.note_task(task, outcome)
                finished.append((key, outcome.value))
            elif task.repeatable and attempts < ATTEMPTS:
                self.monitor.debug(f"{task.label}: {outcome.cause}; trying again")
                self._submit(running, key, task, attempts + 1)
            else:
                tries = f" in the last of {attempts} tries" if attempts > 1 else ""
                raise WorkerError(f"{task.label}: {outcome.cause}{tries}")
        return finished

    def _started(self) -> Executor:
        if self._executor is None:
            self._workspace.open()
            if self.settings.executor == "thread":
                from wcount.engine.executors.threads import ThreadExecutor

                self._executor = ThreadExecutor(self.monitor.advance, self.budget.workers)
            else:
                from wcount.engine.executors.process_pool import ProcessExecutor

                self._executor = ProcessExecutor(self.monitor.advance)
        return self._executor


def default_partitions(workers: int) -> int:
    return min(_PARTITIONS_PER_WORKER * workers, _MOST_DEFAULT_PARTITIONS)


def passes_in_proportion(runs: int, size: int) -> int:
    return 4 * size // (max(runs, 1) * WORTH_A_REQUEST)


def _refuse_conflicts(settings: Settings) -> None:
    if not storage_of(settings.temp_dir or "").is_local:
        raise UsageError("--temp-dir is a local directory; give a URL as --work-dir")
    if settings.scheduler is not None and settings.executor != "process":
        raise UsageError("--scheduler says where tasks run, so it does not go with --executor")
