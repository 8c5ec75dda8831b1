"""The map phase leads from sources to each task's result, in the order of the corpus."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from operator import countOf
from typing import Any, TypeVar

from wcount.engine.batching import Batch, Piece, Plan, batch_chunks, batch_texts, label_of, plan
from wcount.engine.budget import Needs, partitions_for
from wcount.engine.core import Engine
from wcount.engine.map_task import MapJob, Mapped, map_task, reason_for, with_way_out
from wcount.engine.tasks import Task
from wcount.errors import InputError
from wcount.inputs import (
    Chunk,
    Notes,
    Reader,
    Source,
    Split,
    access,
    access_by_name,
    extra_memory,
    growth,
)
from wcount.inputs.appends import GrowthWatch
from wcount.inputs.pieces import HeldTable, paths_of, sizes_of
from wcount.inputs.record_batches import TEXTS_NAME, Records, memory_of

_SOURCE_COST = 420  # The parent keeps so many bytes for each file, beside its name.
_CHUNK_FOR_THREADS = 2 << 20  # Half of it must hold a block of bzip2.

Order = tuple[int, int]
Batches = Iterator[tuple[Sequence[Piece], int, bool]]  # Each has its size, and says if it is last.
T = TypeVar("T")


class MapPhase:
    """Call `plan`, `map` and `with_results` in turn."""

    def __init__(self, engine: Engine, job: MapJob) -> None:
        self._engine = engine
        self._job = job
        self._batches: dict[Order, Batch] = {}  # These can be read again.
        self._results: dict[Order, Mapped] = {}
        self._stream_notes: dict[int, Notes] = {}
        self._bad: dict[str, str] = {}
        self._is_size_known = True  # It is not, if tasks begin before all files are found.
        self._has_one_source = False
        self._growth = GrowthWatch()

    def plan(self, sources: Sequence[Source], parent_needs: int = 0) -> Plan:
        """Share out the memory, and plan the tasks for as many workers as fit."""
        engine = self._engine
        self._growth = GrowthWatch(self._to_watch(sources))
        smallest, has_pipes = self._allot(sources, parent_needs), -1 in sizes_of(sources)
        self._has_one_source = len(sources) == 1
        batches, streams = self._cut(sources, smallest)
        if streams and engine.budget.workers > 1:
            self._allot(sources, parent_needs, has_streams=True)
        planned = sum(batch.size for batch in batches) + sum(source.size for _, source in streams)
        engine.monitor.begin("map", None if has_pipes else planned)
        return Plan(batches, streams)

    def _allot(self, sources: Sequence[Source], parent: int, has_streams: bool = False) -> int:
        """Return the size of the smallest task."""
        engine, job = self._engine, self._job
        pipes = countOf(sizes_of(sources), -1)
        total, has_pipes = sum(sizes_of(sources)) + pipes, pipes > 0
        reading = extra_memory(self._may_read(sources), engine.settings)
        listing = _SOURCE_COST * len(sources) + sum(map(len, paths_of(sources)))
        ratio = growth(sources)
        size = int(total * ratio) if self._is_size_known and not has_pipes else None
        needs = Needs(
            parent=parent + listing + job.memory + reading * has_streams,
            worker=reading + job.memory,
            streams=has_streams,
            partitions=partitions_for(size),
            size=size,
            spreads_evenly=job.spreads_evenly,
            copied=listing * 2 // 3,
        )
        smallest = int(job.smallest_task / ratio) or 1
        engine.allot(needs, is_tiny=total < smallest // 8 and not has_pipes)
        return smallest

    def map(self, plan: Plan) -> None:
        self.run(*plan)
        self.redo_without_bad_files(plan.streams)

    def map_texts(
        self, draw: Callable[[int], Iterable[tuple[Records, int]]], parent_needs: int = 0
    ) -> None:
        """Plan and map strings, which are drawn only as fast as the workers take them."""
        engine, job = self._engine, self._job
        engine.allot(Needs(parent_needs + job.memory, job.memory, streams=True))
        engine.monitor.begin("map")
        size, notes = engine.budget.chunk // 2, self._stream_notes.setdefault(0, Notes())

        def noted() -> Iterator[tuple[Records, int]]:
            for records, memory in draw(size // 4):
                notes.records += len(records.texts)
                notes.null_records += len(records.textless)
                yield records, memory

        self.collect(self.dealt_out(0, self._shrinking(batch_texts(TEXTS_NAME, noted(), size))))

    def _shrinking(self, batches: Batches) -> Batches:
        """Pass on the run's only input. Its first batch shows whether that is tiny."""
        first = next(batches)
        if first[2] and first[1] < self._job.smallest_task // 8:
            self._engine.shrink(first[1])
        yield first
        del first
        yield from batches

    def with_results(self, notes: Notes, reduce: Callable[[list[Any]], T]) -> T:
        """Call `reduce` with the values of `job.map`. What reading met is added to `notes`."""
        results = [self._results[order] for order in sorted(self._results)]
        for other in chain(self._stream_notes.values(), (result.notes for result in results)):
            notes.update(other)
        notes.skipped += self._bad.items()
        notes.skipped.sort(key=lambda entry: entry[0])  # The batches must not decide the order.
        self._check(notes)
        return reduce([result.value for result in results])

    def to_read(self, sources: Sequence[Source]) -> Sequence[Source]:
        """After the plan, return the files of which no earlier result is reused."""
        return sources

    def figures(self) -> dict[str, int] | None:
        """A phase that reuses results says how many, for the statistics."""
        return None

    def warnings(self) -> list[str]:
        return []

    def _check(self, notes: Notes) -> None:
        """Refuse a result that only the whole run's notes show to be wrong."""
        self._growth.check(notes.changed)
        notes.check(self._job.settings)

    def _to_watch(self, sources: Sequence[Source]) -> Sequence[Source]:
        return sources

    def _may_read(self, sources: Sequence[Source]) -> Sequence[Source]:
        return sources

    def _cut(self, sources: Sequence[Source], smallest: int) -> Plan:
        return plan(sources, self._engine.budget.workers, smallest, self._how_to_read)

    def _how_to_read(self, source: Source) -> str:
        if not self._job.cuts_files:
            return "whole"
        if not self._engine.is_here:  # On a cluster, a stream is one worker's task.
            return access_by_name(source)
        try:
            return access(source, self._engine.settings)
        except InputError:  # The task will meet it again, and knows whether to fail or skip.
            return "whole"

    def run(self, batches: Sequence[Batch], streams: Sequence[tuple[int, Source]]) -> None:
        is_alone = len(batches) == 1 and not streams and batches[0].size <= self._job.smallest_task
        self._batches.update((batch.order, batch) for batch in batches)
        tasks = [self._task(batch.pieces, batch.size, is_alone) for batch in batches]
        ordered = ((batches[i].order, task) for i, task in self._engine.in_schedule_order(tasks))
        with closing(self._streams_tasks(streams)) as dealt:
            self.collect(chain(ordered, dealt))

    def collect(self, tasks: Iterable[tuple[Order, Task]]) -> None:
        for order, mapped in self._engine.as_completed(tasks):
            self._take(order, mapped)

    def _take(self, order: Order, mapped: Mapped) -> None:
        self._results[order] = mapped
        self._bad.update(mapped.left_out)

    def dealt_out(self, place: int, batches: Batches) -> Iterator[tuple[Order, Task]]:
        for number, (pieces, size, is_last) in enumerate(batches):
            is_small = is_last and size <= self._job.smallest_task
            is_tied = isinstance(pieces[-1], Chunk) and pieces[-1].rest is not None
            yield (place, number), self._task(pieces, size, is_tied or (is_small and not number))

    def redo_without_bad_files(self, streams: Sequence[tuple[int, Source]]) -> None:
        """A bad file adds nothing, not even the parts that other tasks read without fault."""
        again = []
        for place, source in streams:
            if source.path in self._bad:
                self._results = {o: r for o, r in self._results.items() if o[0] != place}
                self._stream_notes.pop(place, None)
                if source.size >= 0:  # One task can tell a bad member from a bad archive.
                    del self._bad[source.path]
                    again.append(Batch((place, 0), [Split(source, 0, source.size)], source.size))
        settled: dict[Order, set[str]] = {}
        while self._bad or again:
            for order, batch in self._batches.items():
                done = settled.setdefault(order, set())
                done.update(self._results[order].left_out)
                paths = {piece.source.path for piece in batch.pieces if isinstance(piece, Split)}
                if (paths & self._bad.keys()) - done:
                    done.update(self._bad)
                    again.append(batch)
            if not again:
                return
            self.run(again, [])
            again = []

    def _streams_tasks(
        self, streams: Sequence[tuple[int, Source]]
    ) -> Generator[tuple[Order, Task], None, None]:
        for place, source in streams:
            yield from self._stream_tasks(place, source)

    def _deals_streams_out(self) -> bool:
        return self._engine.budget.workers > 1

    def _stream_tasks(self, place: int, source: Source) -> Iterator[tuple[Order, Task]]:
        engine, job = self._engine, self._job
        if isinstance(source.path, HeldTable):
            yield from self._unless_bad(place, source, self._table_batches(place, source.path))
            return
        if not (self._deals_streams_out() and job.cuts_files and engine.is_here):
            yield (place, 0), self._task([Split(source, 0, -1)], max(source.size, 0), True)
            return
        from wcount.inputs.parallel import Crew

        notes = self._stream_notes[place] = Notes()
        reader = Reader(job.settings, job.cutter, notes, engine.monitor.advance)
        size = min(engine.budget.chunk, 2 * job.smallest_task)
        has_room = engine.budget.chunk >= min(_CHUNK_FOR_THREADS, job.settings.tuning.stream_chunk)
        threads = engine.budget.workers if has_room and engine.budget.workers > 1 else 0
        crew = Crew(threads, engine.budget.chunk // 2, engine.start_workers)
        is_fast = job.smallest_task >= job.settings.tuning.smallest_task
        stays = crew.is_kept_up_with if is_fast else None
        chunks = reader.chunks(source, size, crew.decompress, stays)
        with closing(crew):
            yield from self._unless_bad(place, source, batch_chunks(chunks, size))

    def _table_batches(self, place: int, table: HeldTable) -> Batches:
        engine, job = self._engine, self._job
        notes = self._stream_notes[place] = Notes()
        records = Reader(job.settings, job.cutter, notes, lambda _: None).table_records(table)
        size = min(engine.budget.chunk // 2, job.smallest_task) if job.cuts_files else sys.maxsize
        batches = batch_texts(str(table), ((each, memory_of(each)) for each in records), size)
        return self._shrinking(batches) if self._has_one_source else batches

    def _unless_bad(
        self, place: int, source: Source, batches: Batches
    ) -> Iterator[tuple[Order, Task]]:
        try:
            for entry in self.dealt_out(place, batches):
                yield entry
                if source.path in self._bad:
                    return
        except InputError as error:
            if self._job.settings.on_error != "skip":
                raise with_way_out(error) from error.__cause__
            self._bad[source.path] = reason_for(error, source.path)

    def _task(self, pieces: Sequence[Piece], size: int, is_minor: bool) -> Task:
        arguments = self._job, pieces, self._engine.partitions, set(self._bad)
        return Task(map_task, arguments, label_of(pieces), size, is_minor=is_minor)
