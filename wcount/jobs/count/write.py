"""Merge the partitions' rows into one order. Workers each take a range of it, and format it."""

import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import BinaryIO

from wcount._native.core.blocks import LAYOUT_DOCS
from wcount._native.count.spilling_table import SpillingTable
from wcount._native.sort.merger import Merger, cut_block
from wcount.columns.schema import Stats
from wcount.engine.core import Engine
from wcount.engine.runs import Run, RunFile, SpillWriter
from wcount.engine.tasks import Context, Task
from wcount.lists.write import TextRows
from wcount.operators.stage_output import IndexedRun, Position, RowOrder, Table
from wcount.system import storage
from wcount.system.output import Gap, reserve

_RANGES_PER_WORKER = 4
_BLOCK_REREADS = 4
_FIRST_ZERO = 1, b""
_LABEL = "a range of rows"

# A range starts at the first position, and ends before the second.
Range = tuple[Position | None, Position | None]


def write_text(
    engine: Engine,
    table: Table,
    text: TextRows,
    out: BinaryIO,
    stats: Stats,
) -> None:
    """Workers write at their own offsets if the rows were measured. Otherwise the parent copies."""
    out.write(text.opening(stats))
    rows, order = table.runs, table.order
    if table.is_measured and (ranges := ranges_of(engine, rows, order)):
        engine.monitor.begin("write", sum(item.run.size for item in rows))
        extra = _extra_of_first(rows, text)
        gap = reserve(out, extra + sum(item.text_size for item in rows))
        tasks = []
        for low, high in ranges:
            runs = runs_of(rows, low, high)
            edges = [[_near(item, edge) for item in rows] if edge else [] for edge in (low, high)]
            arguments = order, runs, low, high, text, gap, extra, edges
            tasks.append(Task(_fill_range, arguments, _LABEL, sum(run.size for run in runs)))
        for _ in engine.in_order(tasks):
            pass
    else:
        for piece in final_rows(engine, table, text):
            out.write(piece)
    out.write(text.closing(stats))


def final_rows(engine: Engine, table: Table, text: TextRows | None = None) -> Iterator[bytes]:
    """Yield the rows in their final order: as blocks of records, or as text in a format."""
    rows, order = table.runs, table.order
    engine.monitor.begin("write", sum(item.run.size for item in rows))
    tasks = []
    for low, high in ranges_of(engine, rows, order):
        runs = runs_of(rows, low, high)
        size = sum(run.size for run in runs)
        tasks.append(Task(_spool_range, (order, runs, low, high, text), _LABEL, size))
    for run in engine.in_order(tasks):
        yield from run.blocks()
        storage.remove(run.path)
    if not tasks:
        blocks = rows_in(engine.context(), order, [item.run for item in rows])
        yield from text.encode(blocks, True) if text else blocks


def rows_in(
    context: Context,
    order: RowOrder,
    runs: Sequence[Run],
    low: Position | None = None,
    high: Position | None = None,
) -> Iterator[bytes]:
    """Return the blocks of a range in their final order. With --top, it is the whole list."""
    blocks = _merged(context, order, runs, low, high)
    if order.top is not None:
        blocks = _first(blocks, order, order.top)
        if order.then_by_word:
            blocks = _in_word_order(context, order, blocks)
    return blocks


def ranges_of(engine: Engine, rows: Sequence[IndexedRun], order: RowOrder) -> list[Range]:
    """Return no ranges if the parent would be quicker alone."""
    tuning, workers = engine.settings.tuning, engine.budget.workers
    total = sum(item.run.size for item in rows)
    ranges = min(total // tuning.smallest_range, _RANGES_PER_WORKER * workers)
    # Each range reads a block of every run, which thousands of short runs cannot afford.
    affordable = _BLOCK_REREADS * total // (len(rows) * tuning.run_block or 1)
    ranges = min(ranges, max(affordable, workers), engine.most_passes(len(rows), total))
    if order.top is not None or ranges < 2 or workers == 1:
        return []
    return [*pairwise([None, *_splitters(rows, ranges), None])]


def _splitters(rows: Sequence[IndexedRun], ranges: int) -> list[Position]:
    """Return positions that divide the rows evenly. The first range is never empty."""
    weighted = []
    for run, entries, _ in rows:
        ends = [entry.offset for entry in entries[1:]] + [run.end]
        weighted += [(at, end - start) for (at, start, _), end in zip(entries, ends, strict=True)]
    weighted.sort()
    step = sum(size for _, size in weighted) // ranges
    splitters, previous, filled = [], weighted[0][0], 0
    for position, size in weighted:
        if filled >= step and position > previous:
            splitters.append(position)
            previous, filled = position, 0
        filled += size
    return splitters


def runs_of(rows: Sequence[IndexedRun], low: Position | None, high: Position | None) -> list[Run]:
    """Narrow each run to the blocks that can hold rows of the range."""
    runs = (
        item.run._replace(
            start=_near(item, low)[0].start if low else item.run.start,
            end=_near(item, high)[0].end if high else item.run.end,
        )
        for item in rows
    )
    return [run for run in runs if run.size > 0]


def _near(rows: IndexedRun, position: Position) -> tuple[Run, int]:
    """Return the blocks between the index entries around a position, and the text size before."""
    run, entries, _ = rows
    after = bisect_left(entries, (position,))
    _, start, text_before = entries[max(after - 1, 0)]
    end = entries[after].offset if after < len(entries) else run.end
    return run._replace(start=start, end=end), text_before


def _extra_of_first(rows: Sequence[IndexedRun], text: TextRows) -> int:
    """Return how much longer the first row is for being the first."""
    earliest = min(rows, key=lambda item: item.entries[0].position)
    plain = text.formatter().format(next(earliest.run.blocks()))
    return len(text.format.as_first(plain)) - len(plain)


def _fill_range(
    context: Context,
    order: RowOrder,
    runs: Sequence[Run],
    low: Position | None,
    high: Position | None,
    text: TextRows,
    gap: Gap,
    extra: int,
    edges: list[list[tuple[Run, int]]],
) -> None:
    """Write a range into its part of `gap`. `edges` has each run's `_near` for both its ends."""
    formatter = text.formatter()

    def text_before(edge: Position, near: list[tuple[Run, int]]) -> int:
        size = extra + sum(before for _, before in near)
        for block in chain.from_iterable(run.blocks() for run, _ in near):
            size += formatter.size(block[: cut_block(block, order.layout, sys.maxsize, edge)[0]])
        return size

    start = text_before(low, edges[0]) if low else 0
    end = text_before(high, edges[1]) if high else gap.size
    blocks = _merged(context, order, runs, low, high)
    gap._replace(offset=gap.offset + start, size=end - start).fill(text.encode(blocks, not low))


def _spool_range(
    context: Context,
    order: RowOrder,
    runs: Sequence[Run],
    low: Position | None,
    high: Position | None,
    text: TextRows | None,
) -> Run:
    blocks = _merged(context, order, runs, low, high)
    with context.new_file() as file:
        return file.write_run(text.encode(blocks, low is None) if text else blocks)


def _merged(
    context: Context,
    order: RowOrder,
    runs: Sequence[Run],
    low: Position | None = None,
    high: Position | None = None,
) -> Iterator[bytes]:
    layout = order.layout

    def within(run: Run) -> Iterator[bytes]:
        has_begun = low is None
        for block in context.read(run):
            if not has_begun:
                block = block[cut_block(block, layout, sys.maxsize, low)[0] :]
                has_begun = bool(block)
            if block:
                yield block

    def merger(group: Sequence[Run]) -> Iterator[bytes]:
        if len(group) == 1:
            return within(group[0])
        return Merger(map(within, group), layout, order.by_count, context.tuning.run_block)

    def merged(group: Sequence[Run], file: RunFile) -> Run:
        return file.write_run(merger(group))

    blocks = merger(context.narrow(runs, lambda run: run, merged, context.memory // 2))
    return blocks if high is None else _before(blocks, layout, high)


def _before(blocks: Iterator[bytes], layout: int, high: Position) -> Iterator[bytes]:
    """Only the last block is searched: the first record of the next one vouches for the others."""
    block = next(blocks, b"")
    for following in blocks:
        if not cut_block(following, layout, 1, high)[0]:
            break
        yield block
        block = following
    if block and (size := cut_block(block, layout, sys.maxsize, high)[0]):
        yield block[:size]


def _first(blocks: Iterator[bytes], order: RowOrder, wanted: int) -> Iterator[bytes]:
    while wanted and (block := next(blocks, b"")):
        size, count = cut_block(block, order.layout, wanted)
        wanted -= count
        yield block[:size]


def _in_word_order(context: Context, order: RowOrder, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A table holds no count of 0, but such rows come last, and in word order."""
    with context.new_file() as file, context.new_file() as zeros:
        sink = SpillWriter(file, 1)
        memory = min(context.memory // 2, context.tuning.largest_table)
        table = SpillingTable(
            sink, 1, memory, context.tuning.run_block, order.layout == LAYOUT_DOCS
        )
        for block in blocks:
            table.add_rows(block)
            if rest := block[cut_block(block, order.layout, sys.maxsize, _FIRST_ZERO)[0] :]:
                zeros.write(rest)
        table.finish()
        del table
        runs = [*(spill.run(0) for spill in sink.spills), zeros.end_run()]
    return _merged(context, RowOrder(order.layout), runs)
