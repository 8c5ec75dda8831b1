"""Number the groups that a map task meets, for every key maker and aggregator of that task.

The task announces the group of each document before it feeds the text. Aggregators keep only the
groups' numbers, and ask for the labels as they spill. The grouper also tallies the size of each
group, and spills those tallies as the entries that group_records.pxd describes.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ..core.blocks cimport BlockBuilder, room_in
from ..core.dictionary cimport (
    PROBE_BATCH, TEXT_COST, close_dictionary, memory_of, number_text, number_texts, open_dictionary,
    sort_numbers
)
from ..core.keys cimport prefetch, random_seed
from ..core.line_feeds cimport line_feeds
from ..core.memory cimport release, reserve_growing
from ..core.records cimport BLOBS, add_checked
from ..core.slots cimport Slot, length_of, text_of
from ..count.aggregator cimport SpillBuilder
from .group_records cimport (
    BYTES, DOCUMENTS, FILES, FIRST_FILE, LABEL_SHIFT, LAST_FILE, LINES, NAME_LIMIT, WORDS, Entry,
    add_entry
)

cdef enum:
    AHEAD = 8
    # A group costs its tallies, and what an aggregator needs to sort and spill it.
    GROUP_COST = 48 + 24
    LABEL_COST = TEXT_COST + GROUP_COST


class LongName(ValueError):
    pass


def label_of(bytes name):
    return bytes([(byte + LABEL_SHIFT) % 256 for byte in name])


@cython.final
cdef class Grouper:
    """Names come packed: as one buffer with a line feed after each, and int64 offsets."""

    def __cinit__(self, sink, size_t budget, size_t block_size):
        self.entries, self.budget = SpillBuilder(sink, 1, BLOBS, block_size), budget
        self.shifted, self.number_buffer = BlockBuilder(BLOBS, 0), BlockBuilder(BLOBS, 0)
        self.labels.seed = random_seed()

    def __dealloc__(self):
        close_dictionary(&self.labels)
        release(&self.tally_memory)
        release(&self.order_memory)

    def has_room(self, tuple names):
        """Tell whether the names fit. If not, finish the aggregators and the grouper first."""
        return not self.labels.count or self.memory() + cost_of(names) <= self.budget

    def expect(self, uint64_t document, tuple names, uint64_t file=0):
        """Give the documents from this one on these names. Any further ones get the last name.

        The keys of all earlier documents must have reached their aggregators. `file` is a digest
        of the file's name, if files are tallied.
        """
        cdef bytes data = names[0]
        cdef const int64_t[::1] offsets = names[1]
        cdef size_t i, count = offsets.shape[0] - 1
        if not count:
            return
        if not self.has_room(names) or offsets[0] or offsets[count] > len(data):
            raise ValueError("the names do not fit")
        if not self.labels.count:
            make_room(self, max(self.budget, cost_of(names)))
        cdef const uint8_t* name = data
        cdef uint8_t* text = room_in(self.shifted, len(data) + 1)
        cdef Tallies* tallies
        self.numbers = <uint32_t*>room_in(self.number_buffer, 4 * count)
        self.first_document, self.expected = document, count
        with nogil:
            for i in range(<size_t>offsets[count]):
                text[i] = name[i] + LABEL_SHIFT
            number_labels(self, text, &offsets[0], count)
            for i in range(count if file else 0):
                tallies = self.tallies + self.numbers[i]
                tallies.files += tallies.last_file != file
                tallies.first_file, tallies.last_file = tallies.first_file or file, file

    def tally_documents(self, tuple texts, bint with_lines):
        """Tally one packed text for each name that was last expected."""
        cdef const uint8_t* data = texts[0]
        cdef const int64_t[::1] offsets = texts[1]
        cdef size_t i, size, count = offsets.shape[0] - 1
        cdef Tallies* tallies
        if count and count != self.expected:
            raise ValueError("each text needs a name")
        with nogil:
            for i in range(count):
                prefetch(self.tallies + self.numbers[min(i + AHEAD, count - 1)])
                tallies, size = self.tallies + self.numbers[i], offsets[i + 1] - offsets[i] - 1
                tallies.documents += 1
                tallies.bytes += size
                tallies.lines += line_feeds(data + offsets[i], size * with_lines)

    def tally(self, uint64_t documents, const uint8_t[::1] text, size_t separators=0):
        """Add the text to the last name's group, but for `separators` of its line feeds."""
        if not self.expected:
            raise ValueError("no group is expected")
        cdef Tallies* tallies = self.tallies + self.numbers[self.expected - 1]
        tallies.documents += documents
        tallies.bytes += text.shape[0] - separators
        with nogil:
            tallies.lines += line_feeds(&text[0], text.shape[0]) - separators

    def add_sizes(self, sizes):
        """Add one number of words for each name that was last expected."""
        if <size_t>len(sizes) != self.expected:
            raise ValueError("each size needs a name")
        for i, size in enumerate(sizes):
            self.add_words(self.numbers[i], size)

    def finish(self):
        """Spill the entries and forget the groups. No aggregator may still hold their numbers."""
        cdef const uint64_t* order = self.in_order()
        cdef const Slot* slot
        cdef const Tallies* tallies
        cdef Entry entry
        cdef size_t i
        entry.tallies = [0] * 9
        with nogil:
            for i in range(self.labels.count):
                if i + 2 * AHEAD < self.labels.count:
                    prefetch(self.labels.slots + order[i + 2 * AHEAD])
                    prefetch(self.tallies + order[i + 2 * AHEAD])
                    prefetch(text_of(self.labels.slots + order[i + AHEAD]))
                slot, tallies = self.labels.slots + order[i], self.tallies + order[i]
                entry.label = entry.name = text_of(slot)
                entry.label_length, entry.name_length = length_of(slot), 0
                entry.tallies[WORDS], entry.tallies[DOCUMENTS] = slot.count, tallies.documents
                entry.tallies[LINES], entry.tallies[BYTES] = tallies.lines, tallies.bytes
                entry.tallies[FILES], entry.tallies[FIRST_FILE] = tallies.files, tallies.first_file
                entry.tallies[LAST_FILE] = tallies.last_file
                if add_entry(self.entries.block, &entry):
                    self.entries.flush()
            self.entries.end(0, 0)
        self.labels.count = self.labels.text_size = self.ordered = self.expected = 0

    cdef size_t memory(self) noexcept nogil:
        """Return the bytes in use, which aggregators take from their own budgets."""
        return memory_of(&self.labels, GROUP_COST)

    cdef bint has_room_for(self, size_t length) noexcept nogil:
        return not self.labels.count or self.memory() + length + LABEL_COST <= self.budget

    cdef uint32_t number_label(self, const uint8_t* padded, size_t length) except 0 nogil:
        """Number a label that was not expected. There must be room for it."""
        if not self.labels.count:
            with gil:
                make_room(self, max(self.budget, length + LABEL_COST))
        return number_text(&self.labels, padded, length)

    cdef const uint64_t* in_order(self) except NULL nogil:
        """Return the groups' numbers in the order of their labels."""
        if self.ordered != self.labels.count or self.order_memory.data == NULL:
            release(&self.order_memory)
            reserve_growing(&self.order_memory, 16 * self.labels.count + 16, self.budget)
            sort_numbers(&self.labels, <uint64_t*>self.order_memory.data)
            self.ordered = self.labels.count
        return <const uint64_t*>self.order_memory.data

    cdef int add_words(self, uint32_t group, uint64_t words) except -1 nogil:
        return add_checked(&self.labels.slots[group].count, words)


cdef size_t cost_of(tuple names) except 0:
    return len(names[0]) + len(names[1]) * LABEL_COST


cdef int make_room(Grouper self, size_t size) except -1:
    cdef size_t most = size // LABEL_COST + 1
    open_dictionary(&self.labels, most, size, self.budget)
    release(&self.tally_memory)
    reserve_growing(&self.tally_memory, (most + 1) * sizeof(Tallies), self.budget)
    self.tallies = <Tallies*>self.tally_memory.data
    return 0


cdef int number_labels(
    Grouper self, const uint8_t* text, const int64_t* offsets, size_t count
) except -1 nogil:
    cdef uint32_t edges[2 * PROBE_BATCH]
    cdef size_t i, some, done = 0
    while done < count:
        some = min(count - done, <size_t>PROBE_BATCH)
        for i in range(some):
            if not 0 < offsets[done + i + 1] - offsets[done + i] <= NAME_LIMIT + 1:
                with gil:
                    raise LongName(f"a group's name is longer than {NAME_LIMIT >> 10} KiB")
            edges[2 * i] = offsets[done + i] - offsets[done]
            edges[2 * i + 1] = offsets[done + i + 1] - offsets[done] - 1
        number_texts(&self.labels, text + offsets[done], edges, some, self.numbers + done, True)
        done += some
    return 0
