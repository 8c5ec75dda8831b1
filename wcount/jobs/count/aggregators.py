"""Put a key maker and an aggregator together for one map task."""

from typing import TYPE_CHECKING, NamedTuple

from wcount._native.core.blocks import LAYOUT_COUNTS, LAYOUT_DOCS
from wcount._native.count.aggregator import Aggregator
from wcount._native.count.spilling_table import SpillingTable
from wcount.engine.runs import SpillWriter
from wcount.jobs.count.key_kinds import Keys
from wcount.options.settings import Tuning

if TYPE_CHECKING:
    from wcount._native.groups.grouper import Grouper
    from wcount._native.keymakers.key_maker import KeyMaker

EXTRA_PARTITIONS = 4  # Every reducer reads all the single words, so they have few runs.
_POOLED_TEXT = 1 << 20


class Counter(NamedTuple):
    """The plan has one of these for each thing that is counted in the one pass over the text."""

    keys: Keys
    aggregator: str  # This is a name in AGGREGATORS.
    docs: bool = False
    is_extra: bool = False  # It spills to the task's extras, and not to its main spills.
    is_total: bool = True  # The number of its keys is the size of each group, and of the text.
    seed: bytes = b""  # All tasks of a run must hash alike.
    in_buckets: bool = False  # Its runs are sorted by a hash, as buckets.pxd describes.
    has_large_groups: bool = False  # It may leave those to jobs/count/large_groups.py.

    def __str__(self) -> str:
        traits = " with documents" * self.docs + " in buckets" * self.in_buckets
        traits += ", and large groups by pieces" * self.has_large_groups
        return f"{self.keys} > {self.aggregator}{traits}"


class Kit(NamedTuple):
    """This is what a task gives one aggregator."""

    sink: SpillWriter
    extras: SpillWriter
    groups: SpillWriter
    grouper: "Grouper | None"
    memory: int
    tuning: Tuning


def table_for(kit: Kit, docs: bool) -> Aggregator:
    sizes = kit.sink.partitions, kit.memory, kit.tuning.run_block
    if kit.grouper is None:
        return SpillingTable(kit.sink, *sizes, docs, kit.tuning.scanner, kit.sink.buckets)
    from wcount._native.count.group_table import GroupTable

    kit.sink.folds_as = LAYOUT_DOCS if docs else LAYOUT_COUNTS
    return GroupTable(kit.grouper, kit.sink, *sizes, docs)


def _connected(counter: Counter, kit: Kit, aggregator: Aggregator) -> "KeyMaker":
    maker = counter.keys.maker(counter.docs or kit.grouper is not None)
    return maker.connect(aggregator, kit.grouper, counter.is_total)


def _table(counter: Counter, kit: Kit) -> "KeyMaker":
    return _connected(counter, kit, table_for(kit, counter.docs))


def _tally(counter: Counter, kit: Kit) -> "KeyMaker":
    from wcount._native.keymakers.key_maker import WordTally

    return WordTally().connect(Aggregator(), kit.grouper)


def _hashes(counter: Counter, kit: Kit) -> "KeyMaker":
    from wcount._native.count.hash_counter import HashCounter

    sizes = kit.sink.partitions, kit.memory, kit.tuning.run_block
    hashing = counter.seed, kit.tuning.hash_bits
    hashes = HashCounter(kit.grouper, kit.sink, kit.extras, *sizes, counter.docs, *hashing)
    return _connected(counter, kit, hashes)


def _pools(counter: Counter, kit: Kit) -> "KeyMaker":
    from wcount._native.count.pools import Pools
    from wcount._native.groups.grouper import Grouper

    assert kit.grouper
    labels = Grouper(kit.groups, kit.memory // 8, kit.tuning.run_block)
    table = table_for(kit._replace(grouper=labels, memory=kit.memory * 5 // 8), False)
    pools = Pools(kit.grouper, labels, table, min(kit.memory // 16, _POOLED_TEXT))
    return counter.keys.maker(True).connect(pools, kit.grouper, False)


def _sorted_pairs(counter: Counter, kit: Kit) -> "KeyMaker":
    from wcount._native.keymakers.sorted_pairs import SortedPairs

    others = table_for(kit._replace(memory=kit.memory // 16), False)
    sizes = kit.sink.partitions, kit.memory - kit.memory // 16, kit.tuning.run_block
    pairs = SortedPairs(counter.keys.reach, kit.sink, *sizes)
    return pairs.connect(others, kit.grouper, counter.is_total)


# Under "pieces", each distinct piece of text is counted first. Only a selection then needs a maker.
AGGREGATORS = {
    "table": _table,
    "pieces": _table,
    "tally": _tally,
    "hashes": _hashes,
    "pools": _pools,
    "sorted pairs": _sorted_pairs,
}
