"""Count the first files of a large tree while the walk looks for the rest.

On two cores, this saves about 6% of the time that the Linux source takes.
"""

from collections.abc import Sequence

from wcount.engine.batching import MOST_FILES, Plan, plan
from wcount.engine.core import Engine
from wcount.engine.map_task import MapJob
from wcount.engine.mapping import MapPhase
from wcount.inputs import Source
from wcount.inputs.pieces import sizes_of

_LOOKS_PER_BATCH = 32


class EagerPhase(MapPhase):
    """The walk calls `meanwhile`. Tasks that turn out not to fit the whole list are dropped."""

    def __init__(self, engine: Engine, job: MapJob) -> None:
        super().__init__(engine, job)
        settings = engine.settings
        # A tight budget cannot be shared out before the list's own size is known.
        self._is_eager = (
            engine.is_here
            and settings.memory is None
            # Files are ruled out only after the walk.
            and not (settings.where or settings.metadata)
            and (settings.executor, settings.schedule) == ("process", "largest")
        )
        self._begun: list[Source] = []
        self._shares = 0, 0, 0  # They were begun with so many workers, partitions and buckets.
        self._next_look = MOST_FILES

    def meanwhile(self, found: Sequence[Source]) -> None:
        """`found` is the start of the list."""
        if not self._is_eager or len(found) < self._next_look:
            return
        engine = self._engine
        if not self._begun:
            if sum(sizes_of(found)) < self._job.smallest_task // 4:  # The run may yet be tiny.
                self._next_look = 2 * len(found)
                return
            self._is_size_known = False
            self._allot(found, 0)
            self._shares = self._present_shares()
            self._is_eager = engine.budget.workers > 1
        while self._is_eager and len(found) - len(self._begun) >= MOST_FILES:
            if not engine.has_spare_worker():
                break
            self._begin_batch(found)
        self._next_look = len(found) + MOST_FILES // _LOOKS_PER_BATCH

    def _begin_batch(self, found: Sequence[Source]) -> None:
        engine, first = self._engine, len(self._begun)
        workers = engine.budget.workers
        waiting = found[first : first + 2 * workers * MOST_FILES]
        batch = plan(waiting, workers, self._job.smallest_task // 4 or 1).batches[0]
        if batch.size * workers > sum(sizes_of(waiting)):  # The others might have to wait for it.
            self._is_eager = False
            return
        if not first:
            engine.monitor.begin("map")
        order = first, 0
        self._batches[order] = batch._replace(order=order)
        self._begun += waiting[: len(batch.pieces)]
        engine.start_early(order, self._task(batch.pieces, batch.size, False))

    def plan(self, sources: Sequence[Source], parent_needs: int = 0) -> Plan:
        planned = super().plan(sources, parent_needs)
        # A link may have led to one of them again, or a later file may need a worker's memory.
        is_start = self._begun == sources[: len(self._begun)]
        if not self._begun or (is_start and self._shares == self._present_shares()):
            return planned
        self._engine.stop_tasks()
        self._begun, self._batches = [], {}
        return super().plan(sources, parent_needs)

    def _cut(self, sources: Sequence[Source], smallest: int) -> Plan:
        first = len(self._begun)
        batches, streams = super()._cut(sources[first:], smallest)
        return Plan(
            [batch._replace(order=(first + batch.order[0], batch.order[1])) for batch in batches],
            [(first + place, source) for place, source in streams],
        )

    def _present_shares(self) -> tuple[int, int, int]:
        engine = self._engine
        return engine.budget.workers, engine.partitions, engine.allowance.tuning.buckets
