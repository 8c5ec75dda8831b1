"""For long n-grams with --top or --min-count, count their hashes, and then the candidates as text.

A hash's count is never below that of a key that has it. So every key that reaches a count is among
the candidates for it, and those are counted whole: a collision only adds a candidate.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from wcount._native.core.blocks import LAYOUT_COUNTS
from wcount._native.count.candidates import NO_BOUND, CandidateFilter, mark
from wcount._native.groups.grouper import Grouper
from wcount._native.rows.formatter import columns, decode
from wcount.engine.core import Engine
from wcount.engine.reducing import reduce_spills
from wcount.engine.runs import Run, Spill, SpillWriter
from wcount.engine.tasks import Context, Task
from wcount.jobs.count.aggregators import Kit, table_for
from wcount.jobs.count.write import final_rows
from wcount.operators.pipeline import RESULT, Data, Operator, Pipeline, Scope
from wcount.operators.stage_output import RowOrder
from wcount.operators.sums import Sum

_BLOOM_BYTES = 8  # Each hash gets this many, where memory allows.
_BACKOFF = 8
_FEW_TIES = 256  # Fewer ties than a 256th of all keys are all counted as text.
_EVERY_HASH = b"\xff" * 8


class _Cut(NamedTuple):
    """Candidates have a count above `least`, or are among the first `ties` with that count."""

    least: int
    ties: int


class _Candidates(NamedTuple):
    spills: list[Spill]
    bound: bytes  # No tie before this key was left out.
    unspaced: int


class HashesFirst(NamedTuple):
    """This source gives what `sums` would, less most of the keys that cannot be rows."""

    sums: Sum
    top: int | None = None

    def run(self, engine: Engine, operators: Sequence[Operator], data: Data) -> Data:
        sums, top = self.sums, self.top
        floor = max(sums.min_count, sums.min_docs, 1)
        repeated = Sum("keys", min_count=max(floor, 2))
        pipeline = Pipeline.of(engine, repeated, [_SaveHashes()], data)
        hashes = reduce_spills(engine, data.spills["keys"], pipeline)
        runs = [item.run for done in hashes for item in done.tables["hashes"].runs]
        totals = [done.sums for done in hashes]
        by_count = Counter[int]()
        for done in hashes:
            by_count.update(done.by_count)

        # Each group has a last row of its own, so all that repeats is a candidate there.
        least = floor if top is None or sums.has_labels else _count_of_row(top, by_count, floor)
        has_many_ties = by_count[least] * _FEW_TIES > sum(each.distinct for each in totals)
        if least == 1:
            cut = _Cut(1, top or 0)
        elif top and has_many_ties and not sums.has_labels:
            cut = _Cut(least, 2 * top + 64)  # A Bloom filter takes a few rarer keys for ties.
        else:
            cut = _Cut(least - 1, 0)
        while True:
            spills, bound, unspaced = self._count_candidates(engine, runs, by_count, cut, data)
            source = sums._replace(min_count=least)
            result = source.run(engine, operators, data._replace(spills={"keys": spills}))
            if (
                least > 1
                and bound != NO_BOUND
                and not _ends_before(engine, result, least, bound, top)
            ):
                cut = _Cut(least - 1, 0)
            elif least == floor or result.tables[RESULT].rows == top:
                break
            else:  # --min-docs or a collision has left too few rows.
                least = max(least // _BACKOFF, floor, min(least - 1, 2))
                cut = _Cut(1, top or 0) if least == 1 else _Cut(least - 1, 0)
        engine.discard({*(saved.path for saved in data.spills["extras"]), *(r.path for r in runs)})
        totals[0] = totals[0]._replace(unspaced=unspaced)
        return result._replace(sums={"keys": totals}, words=sum(each.words for each in totals))

    def _count_candidates(
        self, engine: Engine, hashes: Sequence[Run], by_count: Counter[int], cut: _Cut, data: Data
    ) -> _Candidates:
        sure = _bloom_filter(engine, hashes, by_count, cut.least + 1)
        tied = (
            _bloom_filter(engine, hashes, by_count, cut.least)
            if cut.ties and cut.least > 1
            else None
        )
        smallest = max(engine.settings.tuning.smallest_task // 2, sure.size + (tied or sure).size)
        batches: list[list[Spill]] = [[]]
        sizes = [0]
        for keys in data.spills["extras"]:
            if sizes[-1] >= smallest:
                batches.append([])
                sizes.append(0)
            batches[-1].append(keys)
            sizes[-1] += keys.size
        common = sure, tied, cut.ties, self.sums, engine.partitions
        tasks = [
            Task(_filter_keys, (batch, *common), "saved n-grams", size, is_minor=len(batches) == 1)
            for batch, size in zip(batches, sizes, strict=True)
        ]
        engine.monitor.begin("map", sum(sizes))
        spills, bounds, unspaced = zip(*engine.run(tasks), strict=True)
        return _Candidates([*chain(*spills)], min(bounds), sum(unspaced))


class _SaveHashes(NamedTuple):
    """It also tallies how many of the hashes have each count."""

    def apply(self, blocks: Iterator[bytes], scope: Scope) -> Iterator[bytes]:
        scope.by_count = by_count = Counter[int]()
        with scope.saving("hashes", order=RowOrder(LAYOUT_COUNTS)) as writer:
            for block in blocks:
                by_count.update(memoryview(columns(block, False)[2]).cast("Q"))
                writer.write(0, block)
            writer.end_spill()
        return iter(())


def _count_of_row(row: int, by_count: Counter[int], otherwise: int) -> int:
    counts = sorted(by_count, reverse=True)
    through = accumulate(by_count[count] for count in counts)
    return next((c for c, rows in zip(counts, through, strict=True) if rows >= row), otherwise)


def _ends_before(engine: Engine, data: Data, least: int, bound: bytes, top: int | None) -> bool:
    """Say whether there are `top` rows, of which no tie that was left out would displace one."""
    table = data.tables[RESULT]
    blocks = final_rows(engine, table._replace(order=table.order._replace(then_by_word=False)))
    rows = (row for block in blocks for row in decode(block, table.order.layout != LAYOUT_COUNTS))
    return sum(count > least or word.encode() <= bound for word, count, *_ in rows) == top


def _bloom_filter(engine: Engine, runs: Sequence[Run], by_count: Counter[int], least: int) -> Run:
    size, hashes = sum(run.size for run in runs), sum(n for c, n in by_count.items() if c >= least)
    engine.monitor.begin("reduce", size)
    task = Task(
        _mark, (runs if hashes else [], least, hashes), "the candidates", size, is_minor=True
    )
    bloom: Run = engine.run([task])[0]
    return bloom


def _mark(context: Context, runs: Sequence[Run], least: int, hashes: int) -> Run:
    size = context.tuning.run_block
    room = min(context.memory // 8, context.tuning.largest_table)
    bloom = bytearray(min(_BLOOM_BYTES * hashes + size, room) // 8 * 8 + 8)
    for run in runs:
        for block in context.read(run):
            mark(bloom, block, least)
    with context.new_file() as file:
        return file.write_run(bytes(bloom[at : at + size]) for at in range(0, len(bloom), size))


class _Nowhere:
    """The first pass has listed the groups already."""

    def write(self, partition: int, block: bytes) -> None: ...
    def end_spill(self, first_doc: int, last_doc: int) -> None: ...


def _filter_keys(
    context: Context,
    saved: Sequence[Spill],
    sure: Run,
    tied: Run | None,
    ties: int,
    sums: Sum,
    partitions: int,
) -> _Candidates:
    tuning = context.tuning
    memory = min(context.memory // 2, tuning.largest_table)
    filters = b"".join(sure.blocks()), b"".join(tied.blocks()) if tied else _EVERY_HASH
    with context.new_file() as file:
        sink = SpillWriter(file, partitions)
        grouper = Grouper(_Nowhere(), memory // 4, tuning.run_block) if sums.has_labels else None
        table = table_for(Kit(sink, sink, sink, grouper, memory, tuning), sums.docs)
        candidates = CandidateFilter(table, grouper, *filters, sums.docs, ties, context.memory // 8)
        for keys in saved:
            for block in context.read(keys.run(0)):
                candidates.add(block, keys.first_doc)
        table.finish()
    context.spills += len(sink.spills)
    return _Candidates(sink.spills, candidates.tightest, candidates.unspaced)
