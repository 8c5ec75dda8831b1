"""Add up the map tasks' spills. For a plain list, the packed sums are ranked as they are."""

import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from wcount._native.core.blocks import LAYOUT_COUNTS, LAYOUT_DOCS
from wcount._native.sort.ranker import Ranker
from wcount._native.sort.summing_merger import SummingMerger, zeroed
from wcount.engine.core import Engine
from wcount.engine.reducing import Input, reduce_spills
from wcount.engine.runs import RunFile, Spill
from wcount.engine.tasks import Context
from wcount.operators.pipeline import Data, Operator, Pipeline, Scope, Source, with_tables
from wcount.operators.stage_output import RowOrder

_TOP_MEMORY = 1 << 20
_RANKED_GROWTH = 8  # Runs grow at most this much in the ranker, and small ones need no huge page.

BySpill = Sequence[Sequence[Input]]


class Sum(NamedTuple):
    """This source gives each partition's sums as packed blocks, in the order of their keys."""

    spills: str
    docs: bool = False
    min_count: int = 1
    min_docs: int = 0
    has_labels: bool = False
    drops_unlisted: bool = False
    needs: str | None = None  # Every group gets a row for each key of these spills, if only a 0.
    partitions: int | None = None  # By default they are the engine's.

    def run(self, engine: Engine, operators: Sequence[Operator], data: Data) -> Data:
        return reduce_sums(engine, self, self, operators, data)

    def merge(
        self, context: Context, spills: Sequence[Spill], runs: list[Iterator[bytes]]
    ) -> SummingMerger:
        return SummingMerger(runs, context.tuning.run_block, self._edges(spills), 0)

    def stream(self, scope: Scope, by_spill: BySpill | None = None) -> Iterator[bytes]:
        """By default it adds up the runs of the task's share."""
        inputs = self._inputs(scope, scope.share.by_spill if by_spill is None else by_spill)
        if self.needs:
            runs = [self._summed(scope, inputs), self._zeros(scope, self.needs)]
            edges = array("Q", [0] * 4) if self.docs else None
            block = scope.context.tuning.run_block
            sums = SummingMerger(runs, block, edges, self.min_count, self.min_docs)
        else:
            sums = self._summed(scope, inputs, is_final=True)
        yield from sums
        scope.counts.update(
            words=sums.words, distinct=sums.distinct, unspaced=sums.unspaced, kept=sums.rows
        )

    def _inputs(self, scope: Scope, by_spill: BySpill) -> Sequence[Input]:
        """Merge runs until they are few enough to be read at once."""
        context = scope.context

        def merged(some: Sequence[Input], file: RunFile) -> Input:
            run = file.write_run(self._summed(scope, some))
            return Input(run, some[0].first_doc, some[-1].last_doc)

        def narrowed(some: Sequence[Input]) -> Sequence[Input]:
            return context.narrow(some, lambda item: item.run, merged, context.memory // 2)

        if self.docs:
            # Merging some of a spill's runs with its neighbour's would lose sight of their edges.
            with context.new_file() as file:
                by_spill = [[merged(narrowed(s), file)] if len(s) > 1 else s for s in by_spill]
        return narrowed([*chain.from_iterable(by_spill)])

    def _summed(self, scope: Scope, some: Sequence[Input], is_final: bool = False) -> SummingMerger:
        context, share = scope.context, scope.share
        return SummingMerger(
            [context.read(item.run) for item in some],
            context.tuning.run_block,
            self._edges(some),
            self.min_count * is_final,
            self.min_docs * is_final,
            (share.partition, share.partitions) if share.has_foreign_keys else (0, 1),
            self.has_labels,
            self.drops_unlisted and is_final,
        )

    def _edges(self, items: Sequence[Spill] | Sequence[Input]) -> "array[int] | None":
        edges = [doc for item in items for doc in (item.first_doc, item.last_doc)]
        return array("Q", edges) if self.docs else None

    def _zeros(self, scope: Scope, spills: str) -> Iterator[bytes]:
        """The zeros of all groups would be too many to spill, so each reducer makes its own."""
        runs = [spill.run(scope.share.partition).blocks() for spill in scope.data.spills[spills]]
        keys: Iterable[bytes] = SummingMerger(runs, scope.context.tuning.run_block)
        if not self.has_labels:
            return (zeroed(block, self.docs) for block in keys)
        keys = [*keys]
        return (zeroed(block, self.docs, label) for label in _labels(scope) for block in keys)


def reduce_sums(
    engine: Engine, source: Source, sums: Sum, operators: Sequence[Operator], data: Data
) -> Data:
    """Run a stage whose source reads the spills that `sums` names."""
    pipeline = Pipeline.of(engine, source, operators, data)
    results = reduce_spills(engine, data.spills[sums.spills], pipeline, sums.partitions)
    totals = [done.sums for done in results]
    words = sum(each.words for each in totals)
    return with_tables(data._replace(sums={**data.sums, sums.spills: totals}, words=words), results)


def _labels(scope: Scope) -> Iterator[bytes]:
    """Yield each group's label as it starts the key of a sum."""
    from wcount._native.groups.group_list import decode_entries

    for block in scope.data.groups["groups"].as_text.blocks():
        offsets, labels = decode_entries(block, 0).keys
        for start, end in pairwise(memoryview(offsets).cast("q")):
            yield labels[start:end] + b"\0"


class RankPacked(NamedTuple):
    """Save the packed sums as a plain list. They are never taken apart, which is far quicker."""

    table: str
    docs: bool = False
    top: int | None = None
    by_word: bool = False

    def apply(self, blocks: Iterator[bytes], scope: Scope) -> Iterator[bytes]:
        # --top picks by count even when the rows are then put in word order.
        by_count = not self.by_word or self.top is not None
        layout = LAYOUT_DOCS if self.docs else LAYOUT_COUNTS
        order = RowOrder(layout, by_count, self.top, self.by_word and by_count)
        with scope.saving(self.table, order=order) as writer:
            for run in self._ranked(blocks, layout, scope) if by_count else [blocks]:
                writer.write_run(run)
            scope.counts[self.table] = scope.counts["kept"]
        return iter(())

    def _ranked(
        self, blocks: Iterator[bytes], layout: int, scope: Scope
    ) -> Iterator[Iterable[bytes]]:
        """Yield as many runs as the memory demands. Each must be used up before the next."""
        tuning, top = scope.context.tuning, sys.maxsize if self.top is None else self.top
        memory = min(scope.context.memory // 2, tuning.largest_table)
        # With --top, a first small run sets a floor that keeps most of the later words out.
        memory = min(
            memory, _RANKED_GROWTH * scope.share.size + _TOP_MEMORY, _TOP_MEMORY + 256 * top
        )
        ranker = Ranker(layout, memory, tuning.run_block, top)
        for block in blocks:
            if ranker.add(block):
                yield ranker.take()
        yield ranker.take()
