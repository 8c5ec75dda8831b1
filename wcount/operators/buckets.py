"""For --top and --min-count, add up the keys by hashing, and sort only those that may be rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wcount._native.core.blocks import LAYOUT_BLOBS
from wcount._native.count.bucket_filter import BucketFilter
from wcount._native.count.spilling_table import SpillingTable
from wcount._native.sort.merger import Merger
from wcount.engine.core import Engine
from wcount.engine.reducing import Input
from wcount.engine.runs import Spill, SpillWriter
from wcount.engine.tasks import Context
from wcount.operators.pipeline import Data, Operator, Scope
from wcount.operators.stage_output import merged_by_key
from wcount.operators.sums import Sum, reduce_sums

_SMALLEST_TABLE = 128 << 10
_TABLE_GROWTH = 8  # Runs grow at most this much in a table, and a small one is quicker to set up.


class SumBuckets(NamedTuple):
    """This source gives what `sums` would, less most of the keys that cannot be rows."""

    sums: Sum
    top: int = 0  # If this is 0, keys are dropped only for being too rare.

    def run(self, engine: Engine, operators: Sequence[Operator], data: Data) -> Data:
        return reduce_sums(engine, self, self.sums, operators, data)

    def merge(
        self, context: Context, spills: Sequence[Spill], runs: list[Iterator[bytes]]
    ) -> Merger:
        return Merger(runs, LAYOUT_BLOBS, False, context.tuning.run_block)

    def stream(self, scope: Scope) -> Iterator[bytes]:
        context, share = scope.context, scope.share
        assert not share.has_foreign_keys, "only a cache mixes numbers of partitions"
        dropper = BucketFilter(self.sums.min_count, self.top, scope.room)
        memory = min(scope.room, _SMALLEST_TABLE + _TABLE_GROWTH * share.size)
        with context.new_file() as file:
            sink = SpillWriter(file, 1)
            table = SpillingTable(sink, 1, memory, context.tuning.run_block, False)
            for block in merged_by_key(context, share.runs):
                table.add_rows(dropper.add(block))
            table.add_rows(dropper.finish())
            table.finish()
            del table
        dropped = {name: getattr(dropper, name) for name in ("words", "distinct", "unspaced")}
        del dropper
        yield from self.sums.stream(scope, [[Input(spill.run(0))] for spill in sink.spills])
        for name, tally in dropped.items():
            scope.counts[name] += tally
