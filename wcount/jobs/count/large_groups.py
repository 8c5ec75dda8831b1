"""Count each group that has much text on its own, by the plain count's path.

That is about twice as quick as the table for all groups, but has a cost for each group. So a task
holds its text back, and only then sees which groups are large.
"""

from collections.abc import Iterable
from functools import partial
from itertools import chain

from wcount._native.count.word_counter import WordCounter
from wcount._native.groups.grouper import Grouper, label_of
from wcount._native.groups.held_texts import HeldTexts
from wcount._native.groups.labels import repeated
from wcount._native.keymakers.token_stream import TokenStream
from wcount._native.text.rules import Rules
from wcount.engine.runs import SpillWriter
from wcount.inputs import Column, Part
from wcount.inputs.pieces import Block, Blocks
from wcount.inputs.record_batches import Packed
from wcount.options.settings import Tuning

_LONGEST_HELD = 8  # A text of so many times a large group gains little from waiting for more.


def expect(stream: TokenStream | None, grouper: Grouper, names: Packed, file: int = 0) -> None:
    """Name the next documents. `file` is the digest of their file, if that is to be tallied."""
    if stream:
        stream.flush()
    if not grouper.has_room(names):
        if stream:
            stream.finish()
        grouper.finish()
    grouper.expect(stream.document if stream else 0, names, file)


class LargeGroups:
    """It works for one task."""

    def __init__(
        self,
        stream: TokenStream,
        grouper: Grouper,
        rules: Rules,
        sink: SpillWriter,
        memory: int,
        tuning: Tuning,
    ) -> None:
        self._stream, self._grouper = stream, grouper
        self._least, self._held = tuning.large_group, HeldTexts(memory * 3 // 8)
        self._shortest = tuning.short_record
        self._spills = _JoinedSpills(sink, memory // 4, tuning.run_block)
        sizes = sink.partitions, memory * 3 // 8, tuning.run_block
        self._new_counter = partial(WordCounter, rules, tuning.scanner, self._spills, *sizes)
        self._counter: WordCounter | None = None

    @property
    def overlong(self) -> int:
        return self._counter.overlong if self._counter else 0

    def make_room(self, for_one_group: bool) -> None:
        """Call it before the next text's names are expected."""
        if self._held.is_due or (for_one_group and not self._held.has_place):
            self.count_held()

    def rest_of(self, names: Packed, texts: Column) -> Column:
        """Hold some of the records back. The stream is to get empty ones in their place."""
        if len(texts.packed[0]) < self._shortest * len(texts):
            return texts
        return Column(self._held.add_records(names, texts.packed))

    def take(self, name: bytes, part: Part) -> None:
        """Take the whole of a part that lies in one group."""
        records = (records.texts.packed[0] for records in part.records or ())
        blocks = chain(part.text or (), records, [b"\n"])
        size = 0
        for block in blocks:
            size += len(block)
            if size > _LONGEST_HELD * self._least or not self._held.add(name, block):
                self.count_held({name: chain([block], blocks)})

    def count_held(self, rests: dict[bytes, Blocks] | None = None) -> None:
        """`rests` has the text of a group that was not held."""
        held, rests = self._held.groups(), rests or {}
        for name in sorted({*held, *rests}, key=label_of):
            size, blocks = held.get(name, (0, iter(())))
            expect(self._stream, self._grouper, repeated(name))
            if size >= self._least or name in rests:
                self._count_alone(name, chain(blocks, rests.get(name, ())))
            else:
                for block in blocks:
                    self._stream.feed(block)
                self._stream.end_document()
        self._held.clear()

    def finish(self) -> None:
        self.count_held()
        self._spills.flush()

    def _count_alone(self, name: bytes, blocks: Iterable[Block]) -> None:
        counter = self._counter = self._counter or self._new_counter()
        self._spills.label = label_of(name)
        counter.begin_group(self._spills.label)
        for block in blocks:
            counter.feed(block)
        counter.finish()
        self._grouper.add_sizes([counter.total])


class _JoinedSpills:
    """It joins the spills of groups whose labels rise, so that a reducer has few runs to merge."""

    def __init__(self, sink: SpillWriter, room: int, block_size: int) -> None:
        self.label = b""
        self._sink, self._room, self._block_size = sink, room, block_size
        self._spills: list[dict[int, list[bytes]]] = []  # Each has blocks by their partitions.
        self._last_labels: list[bytes] = []
        self._open: dict[int, list[bytes]] | None = None
        self._size = 0

    def write(self, partition: int, block: bytes) -> None:
        self._size += len(block)
        blocks = self._spill().setdefault(partition, [])
        if blocks and len(blocks[-1]) + len(block) <= self._block_size:
            block = blocks.pop() + block
        blocks.append(block)
        if self._size > self._room:
            self.flush()

    def end_spill(self, first_doc: int, last_doc: int) -> None:
        self._open = None

    def flush(self) -> None:
        """A spill may be cut anywhere, since each of its parts is sorted too."""
        for spill in self._spills:
            for partition in sorted(spill):
                for block in spill.pop(partition):
                    self._sink.write(partition, block)
            self._sink.end_spill()
        self._spills, self._last_labels, self._open, self._size = [], [], None, 0

    def _spill(self) -> dict[int, list[bytes]]:
        if self._open is None:
            earlier = (n for n, last in enumerate(self._last_labels) if last < self.label)
            if (place := next(earlier, len(self._spills))) == len(self._spills):
                self._spills.append({})
            self._last_labels[place : place + 1] = [self.label]
            self._open = self._spills[place]
        return self._open
