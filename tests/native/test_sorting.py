"""The sort of a spill, the merges and the ranker, against `sorted`."""

import random
from array import array
from collections import Counter
from itertools import chain

import pytest

from wcount._native.core.blocks import LAYOUT_BLOBS, LAYOUT_COUNTS
from wcount._native.count.bucket_filter import BucketFilter
from wcount._native.count.spilling_table import SpillingTable, partition_of
from wcount._native.rows.formatter import decode, encode_rows
from wcount._native.sort.merger import Merger, cut_block, first_record
from wcount._native.sort.ranker import Ranker
from wcount._native.sort.summing_merger import SummingMerger


def by_word(row):
    return row[0].encode()


def by_rank(row):
    return -row[1], row[0].encode()


def random_rows(rng, count):
    stems = ["", "a" * 6, "a" * 9, "a" * 11, "a" * 22, "a" * 40, "a" * 12 + "b" * 130]
    stems += ["a" * 359, "\0" * 13, "ab" + "\0" * 30]
    words = (
        rng.choice(stems) + "".join(rng.choices("\0abé", k=rng.randint(1, 3))) for _ in range(count)
    )
    counts = [1, 1, 2, 3, 127, 128, 1023, 1024, 1 << 48, (1 << 48) + 1]
    return [(word, rng.choice([*counts, rng.getrandbits(40) + 1])) for word in words]


def blocks_of(rows, size=7):
    return [encode_rows(rows[i : i + size], False) for i in range(0, len(rows), size)]


def rows_of(blocks):
    return [row for block in blocks for row in decode(block, False)]


@pytest.mark.parametrize(("by_count", "key"), [(False, by_word), (True, by_rank)])
def test_merge(by_count, key):
    for seed in range(20):
        rng = random.Random(seed)
        sizes = rng.choices([0, 1, 30, 900], k=rng.choice([0, 1, 5, 70]))
        runs = [sorted(dict(random_rows(rng, size)).items(), key=key) for size in sizes]
        merged = Merger(map(blocks_of, runs), LAYOUT_COUNTS, by_count, rng.choice([1, 4096]))
        assert rows_of(merged) == sorted((row for run in runs for row in run), key=key)


@pytest.mark.parametrize("runs", [3, 1500])
def test_equal_keys_keep_the_order_of_their_runs(runs):
    """The counts tell the records apart."""
    rng = random.Random(runs)
    rows = [sorted(random_rows(rng, 6000 // runs), key=by_word) for _ in range(runs)]
    merged = Merger(map(blocks_of, rows), LAYOUT_COUNTS, False, 4096)
    assert rows_of(merged) == sorted((row for run in rows for row in run), key=by_word)


@pytest.mark.parametrize(("runs", "min_count"), [(1, 0), (3, 1), (200, 1 << 50)])
def test_a_word_is_summed_across_windows(runs, min_count):
    rng, sums = random.Random(runs), Counter()
    rows = [sorted(random_rows(rng, 20_000 // runs), key=by_word) for _ in range(runs)]
    for word, count in chain(*rows):
        sums[word] += count
    summed = SummingMerger(map(blocks_of, rows), 100, min_count=min_count)
    kept = sorted((row for row in sums.items() if row[1] >= min_count), key=by_word)
    assert rows_of(summed) == kept
    assert (summed.words, summed.distinct, summed.rows) == (sums.total(), len(sums), len(kept))


@pytest.mark.parametrize("top", [0, 3, 500, 10**9])
def test_ranker(top):
    rows = sorted(dict(random_rows(random.Random(top), 3000)).items(), key=by_word)
    ranker, runs = Ranker(LAYOUT_COUNTS, 3000, 100, top), []
    for block in blocks_of(rows):
        if ranker.add(block):
            runs.append(list(ranker.take()))
    runs.append(list(ranker.take()))
    assert len(runs) > 1
    assert rows_of(Merger(runs, LAYOUT_COUNTS, True, 100))[:top] == sorted(rows, key=by_rank)[:top]


class Sink:
    def __init__(self):
        self.spills, self.open = [], {}

    def write(self, partition, block):
        self.open.setdefault(partition, []).append(block)

    def end_spill(self, first_doc, last_doc):
        self.spills.append(self.open)
        self.open = {}


@pytest.mark.parametrize("budget", [1, 20_000, 8 << 20])
def test_spills_are_sorted_runs_of_their_partition_with_counts_past_32_bits(budget):
    rng, sink, expected = random.Random(budget), Sink(), {}
    rows = random_rows(rng, 2000) + [
        (f"{rng.random()}" * rng.randint(1, 2), 1) for _ in range(9000)
    ]
    table = SpillingTable(sink, 3, budget, 200, False)
    table.add_rows(encode_rows(rows, False))
    table.finish()
    for word, count in rows:
        expected[word] = expected.get(word, 0) + count
    assert max(expected.values()) > 1 << 32
    for partition in range(3):
        summed = SummingMerger([spill.get(partition, []) for spill in sink.spills], 100)
        own = [row for row in expected.items() if partition_of(row[0].encode(), 3) == partition]
        assert rows_of(summed) == sorted(own, key=by_word)


@pytest.mark.parametrize("count", [2, 41, 70_000])
def test_one_chain_of_any_size_is_sorted(count):
    """Past 65,535 keys, a slot's number takes the room of a byte."""
    words = [f"https://{number * 7919 % 100_003:x}" for number in range(count)]
    words += ["https://" + "\0" * zeros for zeros in range(count % 97)]
    sink = Sink()
    table = SpillingTable(sink, 1, 32 << 20, 1 << 16, False)
    table.add_rows(encode_rows([(word, 1) for word in words], False))
    table.finish()
    assert [rows_of(spill[0]) for spill in sink.spills] == [[(word, 1) for word in sorted(words)]]


def in_buckets(rows, buckets):
    sink = Sink()
    table = SpillingTable(sink, 1, 20_000, 200, False, buckets=buckets)
    table.add_rows(encode_rows(rows, False))
    table.finish()
    return [spill[0] for spill in sink.spills]


@pytest.mark.parametrize("room", [0, 9000, 1 << 20])
def test_the_filter_of_buckets_drops_only_whole_keys_that_are_too_rare(room):
    rng, sums, kept = random.Random(room), Counter(), Counter()
    rows = [(f"w{int(rng.paretovariate(0.3)) % 900}", 1) for _ in range(4000)]
    sums.update(word for word, _ in rows)
    dropper = BucketFilter(5, 0, room)
    blocks = [*map(dropper.add, Merger(in_buckets(rows, 16), LAYOUT_BLOBS, False, 300))]
    for word, count in rows_of([*blocks, dropper.finish()]):
        kept[word] += count
    dropped = {word: count for word, count in sums.items() if word not in kept}
    assert kept.items() <= sums.items()
    assert max(dropped.values(), default=0) < 5
    assert (dropper.distinct, dropper.words) == (len(dropped), sum(dropped.values()))
    assert bool(dropped) == bool(room)  # A bucket that does not fit is passed on whole.


def test_runs_with_different_numbers_of_buckets_are_refused():
    dropper = BucketFilter(2, 0, 1 << 20)
    dropper.add(in_buckets([("a", 1)], 4)[0][0])
    with pytest.raises(ValueError, match="numbers of buckets"):
        dropper.add(in_buckets([("a", 1)], 8)[0][0])


def test_partitions_never_change():
    """Cached runs rely on it."""
    words = [b"a", b"the", b"x" * 23, b"x" * 24, b"y" * 100]
    assert [partition_of(word, 4096) for word in words] == [3671, 1628, 3341, 1636, 2893]


def test_a_sum_past_64_bits_is_an_error():
    block = encode_rows([("a", 1 << 63)], False)
    with pytest.raises(OverflowError):
        list(SummingMerger([[block], [block]], 100))
    table = SpillingTable(Sink(), 1, 1 << 20, 100, False)
    table.add_rows(block + block)
    with pytest.raises(OverflowError):
        table.finish()


def test_malformed_blocks_are_refused_not_read_past():
    rng, refused = random.Random(5), 0
    for _ in range(400):
        block = bytearray(encode_rows(sorted(random_rows(rng, 6)), False))
        block[rng.randrange(len(block))] = rng.choice([0, 127, 128, 255])
        block = bytes(block[: rng.randint(1, len(block))])
        for read in (
            lambda b: list(SummingMerger([[b], [b]], 10)),
            lambda b: list(SummingMerger([[b]], 10, array("Q", [1, 2]))),
            lambda b: list(Merger([[b], [b]], rng.randrange(3), True, 10)),
            lambda b: Ranker(LAYOUT_COUNTS, 1000, 10, 5).add(b),
            lambda b: SpillingTable(Sink(), 2, 1000, 10, False).add_rows(b),
            lambda b: (first_record(b, LAYOUT_COUNTS), cut_block(b, LAYOUT_COUNTS, 9)),
        ):
            try:
                read(block)
            except (ValueError, OverflowError):
                refused += 1
    assert refused > 1000


@pytest.mark.parametrize("partitions", [1, 4, 16])
def test_chains_follow_each_other_in_byte_order(partitions):
    """Only a large table parts its chains by the second byte too."""
    words = [chr(first) + chr(second) for first in b"\0Aa\x7f" for second in range(300)]
    words += [chr(code) for code in (*range(0x900), *range(0x900, 0xD000, 61), 0x1F600)]
    rows, sink = [(word, 1) for word in random.Random(1).sample(words, len(words))], Sink()
    table = SpillingTable(sink, partitions, 64 << 20, 1 << 16, False)
    table.add_rows(encode_rows(rows, False))
    table.finish()
    (spill,) = sink.spills
    assert rows_of(Merger(spill.values(), LAYOUT_COUNTS, False, 4096)) == sorted(rows, key=by_word)
