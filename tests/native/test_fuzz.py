"""Seeded random and mutated input for all native parsers. tests/memcheck.sh adds sanitizers.

WCOUNT_TEST_FUZZ_ROUNDS sets how many seeds each test takes, from WCOUNT_TEST_FUZZ_SEED on.
"""

import os
import pickle
import random
import re
from array import array
from collections import Counter
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace

import oracle
import pytest
from texts import prose, tricky_bytes
from words.support import native_rules

from wcount._native.core import folding
from wcount._native.core.blocks import LAYOUT_BLOBS, LAYOUT_COUNTS, LAYOUT_DOCS
from wcount._native.count.spilling_table import SpillingTable
from wcount._native.count.word_counter import WordCounter
from wcount._native.keymakers.key_maker import Ngrams
from wcount._native.keymakers.token_stream import TokenStream
from wcount._native.pyjobs import value_codec
from wcount._native.pyjobs.collector import Collector
from wcount._native.pyjobs.key_codec import decode_key, encode_key
from wcount._native.pyjobs.key_values import Groups, PairWriter
from wcount._native.rows import formatter
from wcount._native.rows.index import Index
from wcount._native.rows.list_parser import LineScanner, RowPacker
from wcount._native.rows.locator import Locator
from wcount._native.sort.merger import Merger, cut_block, first_record
from wcount._native.sort.ranker import Ranker
from wcount._native.sort.summing_merger import SummingMerger
from wcount._native.text.rules import LONGEST_WORD, Rules
from wcount._native.text.scanner import SCANNERS
from wcount._native.text.segmenter import find_cut
from wcount._native.text.tokenizer import Tokenizer
from wcount.engine.runs import DamagedRun, RunFile
from wcount.errors import StorageError

FIRST_SEED = int(os.environ.get("WCOUNT_TEST_FUZZ_SEED", 0))
ROUNDS = int(os.environ.get("WCOUNT_TEST_FUZZ_ROUNDS", 25))
CASES = ["lower", "fold", "turkic", "keep"]
# Among them the characters that grow most under NFC and case folding.
LONG_UNITS = ["a", "ΐ", "İ", "\U0001d160", "\ufb2c", "a.", "1,", "\u00ad", "_", "カ", "🇫", "'"]


@pytest.fixture(params=range(FIRST_SEED, FIRST_SEED + ROUNDS))
def rng(request):
    return random.Random(request.param)


class Sink:
    def __init__(self, docs=False):
        self.docs = docs
        self.counts = Counter()

    def write(self, partition, block):
        for word, count, *_ in formatter.decode(block, self.docs):
            self.counts[word] += count

    def end_spill(self, first_doc, last_doc):
        pass


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(data) + 1)
        new = [b"", rng.randbytes(1), b"\0", b"\x80", b"\xff" * 9 + b"\1", data[at // 2 : at][:40]]
        data[at : at + rng.choice([0, 1, 1, 3, len(data)])] = rng.choice(new)
    return bytes(data)


def random_text(rng):
    seed = rng.random()
    pieces = [
        tricky_bytes(seed, rng.randrange(500), rng.choice([0, 0.02, 0.3])),
        mutated(rng, prose(seed, rng.randrange(200)).encode()),
        rng.randbytes(rng.randrange(100)),
        b"a " * rng.choice([0, 31, 32, 2100]),
    ]
    rng.shuffle(pieces)
    return b"." + b"".join(pieces)


def feed(rng, tokenizer, data, sizes=(1, 2, 3, 63, 64, 65, 4096, 1 << 20)):
    at, data = 0, data.decode(errors="replace").encode()  # The reader does this.
    while at < len(data):
        size = rng.choice(sizes)
        tokenizer.feed(data[at : at + size])
        at += size
    tokenizer.end_text()


def in_order(rules, scanner, sink, partitions, budget, block_size, ngram, docs):
    table = SpillingTable(sink, partitions, budget, block_size, docs, scanner)
    return TokenStream(rules, scanner, [Ngrams(ngram, ngram).connect(table)], budget // 16)


def counted(rng, rules, data, ngram=None, **how):
    docs = ngram is not None and rng.random() < 0.5
    sink = Sink(docs)
    sizes = rng.choice([1, 5]), rng.choice([1500, 20_000, 1 << 20]), rng.choice([1, 50, 4096])
    common = rules, rng.choice(SCANNERS), sink, *sizes
    counter = WordCounter(*common) if ngram is None else in_order(*common, ngram, docs)
    feed(rng, counter, data, **how)
    counter.end_document()
    counter.finish()
    return sink.counts


@pytest.mark.parametrize("scanner", SCANNERS)
@pytest.mark.parametrize("budget", [1500, 40_000, 8 << 20])
def test_long_words_that_differ_in_one_byte_stay_apart(scanner, budget):
    """They meet in the same entries of the caches, and some come more than 127 times."""
    rng, sink = random.Random(budget), Sink()
    lengths = 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 100
    words = ["a" * at + "b" + "a" * (size - at - 1) for size in lengths for at in range(size)]
    words += ["a" * size for size in lengths]
    rng.shuffle(words)
    text = rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=60_000)
    counter = WordCounter(Rules(False, "keep"), scanner, sink, 3, budget, 4096)
    counter.feed(" ".join(text).encode())
    counter.end_text()
    counter.finish()
    assert sink.counts == Counter(text)


def random_block(rng, docs):
    stems = ["", "é", '"=\\\1', "x" * 7, "x" * 15, "x" * 23, "y" * 200]
    words = {rng.choice(stems) + str(rng.randrange(99)) for _ in range(rng.randint(1, 40))}
    counts = [1, 2, 127, 128, 1024, 1 << 40]
    return formatter.encode_rows([(word, rng.choice(counts), 1) for word in sorted(words)], docs)


def parsed(block, layout):
    """The (key, value) of each record, or None if the block is malformed."""
    at, records = 0, []

    def varint():
        nonlocal at
        value = 0
        for shift in range(0, 64, 7):
            at += 1
            value |= (block[at - 1] & 127) << shift
            if block[at - 1] < 128:
                return value % (1 << 64)
        raise IndexError

    try:
        while at < len(block):
            length = varint()
            key, at = block[at : at + length], at + length
            records.append((key, varint()))
            if layout == LAYOUT_DOCS:
                varint()
            elif layout == LAYOUT_BLOBS:
                at += records[-1][1]
    except IndexError:
        return None
    return records if at == len(block) else None


def test_tokenizer_and_counters_agree_with_the_oracle(rng):
    data, name, case = random_text(rng), rng.choice(["words", "whitespace"]), rng.choice(CASES)
    rules, words = native_rules(name, case), oracle.tokens(data, name, case)
    tokenizer = Tokenizer(rules, rng.choice(SCANNERS))
    feed(rng, tokenizer, data)
    tokenizer.flush()
    assert tokenizer.words == words
    assert counted(rng, rules, data) == Counter(words)
    n = rng.choice([1, 2, 8])
    grams = (" ".join(words[i : i + n]) for i in range(len(words) - n + 1))
    assert counted(rng, rules, data, n) == Counter(grams)


def test_words_that_come_back_are_counted_at_every_length(rng):
    """Some agree in all the bytes that the table of recent long words hashes."""
    words = [
        b"x" * n + mark + b"x" * m for n in range(70) for m in (0, 50) for mark in (b"a", b"\0")
    ]
    drawn = rng.choices(words, [1 / (1 + rng.randrange(99)) ** 2 for _ in words], k=9000)
    counts = counted(rng, Rules(False, "keep"), b" ".join(drawn), sizes=[5000])
    assert counts == Counter(map(bytes.decode, drawn))


def test_words_near_the_limit_do_not_depend_on_the_cuts(rng):
    data = b""
    for _ in range(3):
        unit = rng.choice([*map(str.encode, LONG_UNITS), b"\xff"])
        size = LONGEST_WORD // rng.choice([1, 1, 2, 3]) + rng.randint(-4, 4)
        data += rng.choice([b"", b" ", b"a", b"a."]) + unit * (size // len(unit))
    rules = native_rules("words" if rng.random() < 0.7 else "whitespace", rng.choice(CASES))
    tokenizer = Tokenizer(rules)
    feed(rng, tokenizer, data, [1 << 20])
    tokenizer.flush()
    assert all(len(word.encode()) <= LONGEST_WORD for word in tokenizer.words)
    for ngram in (None, 1):
        assert counted(rng, rules, data, ngram, sizes=[1, 997, 32_767]) == Counter(tokenizer.words)


@pytest.mark.parametrize("budget", [3 << 20, 40 << 20])
@pytest.mark.parametrize("docs", [False, True])
def test_tables_that_grow_past_a_huge_page_and_spill(budget, docs):
    """Long keys fill the arena, then short ones the slots. The text makes few Python objects."""
    long, short = (
        b"".join(b"%s%d@ " % (stem, n) for n in range(300)) for stem in (b"x" * 400, b"")
    )
    sink = SimpleNamespace(words=0, end_spill=lambda first_doc, last_doc: None)

    def write(partition, block):
        sink.words += cut_block(block, LAYOUT_DOCS if docs else LAYOUT_COUNTS, len(block))[1]

    sink.write = write
    common = Rules(False, "keep"), "auto", sink, 3, budget, 1 << 15
    counter = in_order(*common, 1, True) if docs else WordCounter(*common)
    for number in range(540):
        counter.feed((long if number < 40 else short).replace(b"@", b"-%d" % number))
    counter.end_text()
    counter.finish()
    assert sink.words == 540 * 300


def test_cuts_keep_their_margins(rng):
    text = random_text(rng)
    for _ in range(100):
        at, start = rng.randrange(len(text)), rng.randrange(30)
        window = text[at : at + rng.randrange(30)]
        cut = find_cut(window, start, rng.random() < 0.7)
        assert cut == -1 or max(start, 4) <= cut <= len(window) - 4


def labelled_block(rng, layout):
    """Records that mostly repeat a long name, before their keys and after their blobs."""
    rows, blobs = [], bytearray()
    for _ in range(rng.choice([3, 40, 200])):
        name = "ab"[rng.random() < 0.05] * 60
        word = "w" * rng.choice([0, 1, 9]) + rng.choice("xyz")
        rows.append((name + word + "!" * rng.choice([0, 0, 0, 70]), rng.choice([1, 1, 1 << 40]), 1))
        blobs += b"%c%s%c%s" % (len(word), word.encode(), len(name), name.encode())
    if layout == LAYOUT_BLOBS:
        return bytes(blobs)
    return formatter.encode_rows(rows, layout == LAYOUT_DOCS)


def test_a_folded_block_comes_back_whole_or_is_refused(rng):
    layouts, savings = [LAYOUT_COUNTS, LAYOUT_DOCS, LAYOUT_BLOBS] * 5, 0
    for layout in layouts:
        block = labelled_block(rng, layout)
        for each in block, mutated(rng, block):
            if parsed(each, layout) is None:
                with suppress(ValueError):
                    assert folding.folded(each, layout) is None
            elif folded := folding.folded(each, layout):
                savings += len(each) - len(folded)
                assert folding.unfolded(folded, len(each)) == each
                with pytest.raises(ValueError, match="malformed"):
                    folding.unfolded(folded, len(each) - 1)
                with suppress(ValueError):
                    assert len(folding.unfolded(mutated(rng, folded), len(each))) <= len(each)
    assert savings > 1000


def test_labelled_rows_are_formatted_alike_or_refused(rng):
    marks, sources = [b"", b"\t", b"\t", b"\n"], ["group", "word", "count"]
    bare = formatter.Formatter("tsv", marks, sources, LAYOUT_BLOBS, 0)
    general = formatter.Formatter("tsv", [*marks[:3], b"\n\0"], sources, LAYOUT_BLOBS, 0)
    for _ in range(30):
        block, text = b"", b""
        for group in range(rng.randint(1, 9)):
            word, name = (b"a" * rng.choice([1, 31, 32, 33]) for _ in "wn")
            key, blob = b"\1%c\xfe%s" % (group, word), b"\3\x7f\1\1" + name
            block += b"%c%s%c%s" % (len(key), key, len(blob), blob)
            text += b"%s\t%s\t127\n" % (name, word)
        assert (bare.format(block), bare.size(block)) == (text, len(text))
        block = mutated(rng, block)
        with suppress(ValueError):
            assert bare.format(block) == general.format(block).replace(b"\n\0", b"\n")


def test_a_damaged_run_never_yields_a_wrong_block(rng, tmp_path):
    blocks = [random_block(rng, False), labelled_block(rng, LAYOUT_COUNTS)] * 2
    path = tmp_path / "run"
    with RunFile(str(path), lambda size: None) as file:
        for block in blocks:
            file.write(block, LAYOUT_COUNTS)
        run = file.end_run()
    whole, sizes = path.read_bytes(), []
    assert [*run.blocks(sizes.append)] == blocks
    assert sum(sizes) == len(whole) < sum(map(len, blocks))
    for _ in range(40):
        path.write_bytes(damaged := mutated(rng, whole))
        read = []
        try:
            read.extend(run.blocks())
        except DamagedRun:
            assert read == blocks[: len(read)]
        else:
            assert read == blocks
            assert damaged.startswith(whole)


def test_blocks_are_parsed_exactly_or_refused(rng):
    for _ in range(20):
        layout = rng.choice([LAYOUT_COUNTS, LAYOUT_DOCS, LAYOUT_BLOBS])
        blobs = b"".join(b"\1%c%c" % (key, key) + bytes(key) for key in range(9))
        block = blobs if layout == LAYOUT_BLOBS else random_block(rng, layout == LAYOUT_DOCS)
        block = mutated(rng, block)
        records = parsed(block, layout)
        if records is None:
            with pytest.raises(ValueError, match="malformed"):
                list(Merger([[block]], layout, False, 50))
            with pytest.raises(ValueError, match="malformed"):
                cut_block(block, layout, len(block))
            with pytest.raises(ValueError, match="malformed"):
                Index(block, len(block), layout)
        elif records:
            try:
                merged = b"".join(Merger([[block]] * 3, layout, False, 50))
            except ValueError as error:
                assert "out of order" in str(error)
                assert records != sorted(records, key=lambda record: record[0])
            else:
                assert sorted(parsed(merged, layout)) == sorted(records * 3)
            assert cut_block(block, layout, len(block)) == (len(block), len(records))
            assert first_record(block, layout) == records[0]
            key = rng.choice(records)[0]
            assert (key, Index(block, len(records), layout).get(key)[0]) in records


def test_no_reader_of_blocks_strays_or_takes_a_malformed_one(rng):
    """Damage also breaks the order and the UTF-8 that these rely on."""
    docs = rng.random() < 0.5
    layout = LAYOUT_DOCS if docs else LAYOUT_COUNTS

    def rank(block):
        ranker = Ranker(layout, 1 << 16, 50, rng.choice([0, 3, 1000]))
        ranker.add(block)
        list(ranker.take())

    def add_to_table(block):
        table = SpillingTable(Sink(docs), 3, 2000, 50, docs)
        table.add_rows(block)
        table.finish()

    def sum_up(block):
        runs = [[block, block], [random_block(rng, docs)]]
        list(SummingMerger(runs, 50, array("Q", [1, 2, 2, 3]) if docs else None))

    sources = ["word", "count", *rng.choice([[], ["rate"]]), *["docs"] * docs]
    marks = [b"", *[b"\t"] * (len(sources) - 1), b"\n"]
    style = rng.choice(["tsv", "csv", "json"]), marks, sources, docs, rng.choice([0, 1, 1 << 50])
    readers = [
        rank,
        add_to_table,
        sum_up,
        formatter.Formatter(*style).format,
        lambda block: formatter.decode(block, docs),
        lambda block: formatter.columns(block, docs),
        lambda block: formatter.boundary(block, docs, len(block)),
    ]
    for _ in range(5):
        block = mutated(rng, random_block(rng, docs))
        for read in readers:
            with suppress(ValueError, OverflowError, StorageError):
                read(block)
                assert parsed(block, layout) is not None


def test_the_list_scanner_takes_only_plain_lines(rng):
    for _ in range(30):
        lines = [b"w%d\t%d\n" % (n, rng.randrange(10 ** rng.randint(1, 16))) for n in range(9)]
        text = mutated(rng, b"".join(lines)) + b"\n"
        builder = RowPacker(False)
        end = LineScanner(b"\t", b"wc", b'"', False).scan(text, 0, builder)
        assert end == re.match(rb'([^\t\r\n"]+\t\d{1,18}\t*\r?\n)*', text).end()
        expected = [(w, int(n)) for w, n in re.findall(rb"(.+)\t(\d+)", text[:end]) if int(n)]
        assert parsed(builder.take(), LAYOUT_COUNTS) == expected


def test_the_locator_takes_only_whole_records(rng):
    for _ in range(20):
        block = mutated(rng, random_block(rng, False))
        records = parsed(block, LAYOUT_COUNTS)
        if records is None:
            with pytest.raises(ValueError, match="malformed"):
                Locator([block], len(block), block, LAYOUT_COUNTS)
        elif records:
            locator = Locator([block], len(records), block, LAYOUT_COUNTS)
            for key, _ in records:
                if (word := key.decode(errors="ignore")).encode() == key:
                    assert (key, locator.get(word)[0]) in records


def random_key(rng, depth=0):
    if depth < 3 and rng.random() < 0.3:
        return tuple(random_key(rng, depth + 1) for _ in range(rng.randrange(4)))
    number = rng.choice([-1, 1]) * rng.getrandbits(rng.choice([1, 8, 60, 64, 200]))
    return rng.choice([number, "é\0\ud800"[: rng.randrange(4)], b"\0\xff" * rng.randrange(20)])


def test_a_jobs_pairs_come_back_and_damaged_ones_are_not_read_past(rng, monkeypatch):
    def read(blocks):
        return [(key, value) for key, values in Groups(blocks) for value in islice(values, 999)]

    keys = sorted({random_key(rng) for _ in range(20)}, key=encode_key)
    pairs = [(key, rng.choice([random_key(rng), 0.5, None])) for key in keys for _ in range(2)]
    blocks = []
    writer = PairWriter(blocks.append, pickle.dumps, rng.choice([20, 4096]))
    for pair in pairs:
        writer.add(*pair)
    writer.flush()
    assert read(blocks) == pairs
    monkeypatch.setattr(value_codec, "loads", bytes)  # a damaged pickle could do anything
    for _ in range(40):
        block = mutated(rng, b"".join(blocks))
        with suppress(ValueError):
            read([block])
            assert parsed(block, LAYOUT_BLOBS) is not None
        with suppress(ValueError):
            key = decode_key(mutated(rng, encode_key(rng.choice(keys))))
            assert decode_key(encode_key(key)) == key


def test_collected_pairs_keep_their_order_through_spills_and_a_combiner(rng):
    keys = [random_key(rng) for _ in range(12)] + ["k" * rng.randrange(18) for _ in range(6)]
    keys += range(rng.choice([0, 0, 600]))  # enough for the slots to grow
    values = [1, 1, 1, 0, 255, 256, -1, 0.5, None, [1], "v" * 300, ((((((((((),),),),),),),),),)]
    pairs = [(key, rng.choice(values)) for key in keys + rng.choices(keys, k=150)]
    pairs = [pair for pair in pairs for _ in range(rng.choice([1, 1, 1, 3]))]
    partitions, block_size = rng.choice([1, 3, 4096]), rng.choice([1, 40, 4096])
    found, expected = {}, {}

    def spill(runs):
        for _, blocks in runs:
            combined = []
            writer = PairWriter(combined.append, pickle.dumps, block_size)
            Groups(blocks).combine(lambda key, values: [(key, v) for v in values], writer)
            groups = [(key, list(values)) for key, values in Groups(combined)]
            assert groups == sorted(groups, key=lambda group: encode_key(group[0]))
            for key, values in groups:
                found.setdefault(key, []).extend(values)

    partitioner = rng.choice([None, lambda key: len(repr(key)) % partitions])
    budget = rng.choice([1, 2000, 1 << 20])
    collector = Collector(spill, pickle.dumps, partitioner, partitions, budget, block_size)
    for key, value in pairs:
        collector.add(key, value)
        expected.setdefault(key, []).append(value)
    collector.flush()
    assert found == expected


def test_values_that_no_job_writes_are_refused():
    def varint(number):
        return (
            bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)
        )

    no_repeats, nested = varint(1 << 4 | 3), b""
    for _ in range(9):  # without a limit, such tuples could use up the stack
        nested = varint(len(nested) << 4 | 7) + nested
    for value in no_repeats, nested:
        ((_, values),) = islice(Groups([b"\1" + encode_key(0) + varint(len(value)) + value]), 1)
        with pytest.raises(ValueError, match="malformed"):
            next(values)
