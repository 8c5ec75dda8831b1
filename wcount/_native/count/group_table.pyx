"""This is the aggregator of a count by group. It holds numbers, which become text as it spills.

Each word gets a number. Each visit to a group has a *cell* for each distinct word in it. A spill
sorts the words once, and then adds up the visits of one group after the other.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..core.blocks cimport refuse_block, room_in
from ..core.dictionary cimport (
    PROBE_BATCH, TEXT_COST, Dictionary, close_dictionary, memory_of, number_text, number_texts,
    open_dictionary
)
from ..core.keys cimport PADDING, copy_padded, prefetch, random_seed, unlikely
from ..core.memory cimport HUGE_PAGE, Region, release, reserve, reserve_growing
from ..core.records cimport (
    COUNTS, DOCS, IN_FIRST_DOC, IN_LAST_DOC, RECORD_OVERHEAD, Record, get_record, put_varint,
    take_varint
)
from ..core.slots cimport Slot, length_of, text_of
from ..groups.grouper cimport Grouper
from ..groups.visits cimport (
    VISIT_COST, Visit, Visits, add_visit, close_visits, group_end, open_visits, sort_visits
)
from .aggregator cimport Aggregator, KeyBatch, SpillBuilder
from .group_sums cimport (
    AHEAD, LARGEST_SUM, Cursor, Sum, Work, end_group, lay_out, place_at, place_words
)

cdef enum:
    LARGEST_BUDGET = 1 << 30
    OVERSHOOT = 64 << 20  # This is address space for the long words of the batch that fills it.
    SUM_SIZE = 7  # A cell usually takes this much once it is added up.
    GIVEN = 1 << 30  # From here up, a cell's count is this plus the number of a Sum.

cdef struct Cell:
    uint32_t word
    uint32_t count


@cython.final
cdef class GroupTable(Aggregator):
    """If documents are counted, each is a visit of its own."""

    cdef Grouper grouper
    cdef SpillBuilder out
    cdef uint32_t partitions
    cdef size_t budget
    cdef bint with_docs
    cdef Dictionary words  # A slot's count is the word's last cell.
    cdef Visits visits
    cdef Region cell_memory, given_memory, work_memory
    cdef Cell* cells
    cdef size_t cell_count, given_count, key_count, visit_start
    cdef uint32_t group  # This is the group of the last visit, or 0.
    cdef uint64_t first_doc, last_doc

    def __init__(
        self, Grouper grouper not None, sink, uint32_t partitions, size_t budget,
        size_t block_size, bint docs
    ):
        self.grouper, self.partitions, self.with_docs = grouper, partitions, docs
        self.out = SpillBuilder(sink, partitions, DOCS if docs else COUNTS, block_size)
        self.budget = min(budget, <size_t>LARGEST_BUDGET)
        self.words.seed = random_seed()
        self.clear()

    def __dealloc__(self):
        self.release_all()

    def add_rows(self, bytes block, bint sizes_groups=True):
        """Add the records of a saved list, one for each name that the grouper expects.

        With `sizes_groups`, their counts are added to the sizes of their groups.
        """
        cdef bytes padded = block + bytes(PADDING)
        cdef const uint8_t* at = padded
        cdef const uint8_t* end = at + len(block)
        cdef size_t number = 0
        cdef uint32_t group
        cdef Record row
        with nogil:
            while at < end:
                at = get_record(at, end, self.out.block.layout, &row)
                if at == NULL or not row.length or number == self.grouper.expected:
                    refuse_block()
                group = self.grouper.numbers[number]
                self.grouper.add_words(group, row.value * sizes_groups)
                if row.value:
                    self.add_weighted(group, row.key, row.length, Sum(row.value, row.docs & ~3))
                number += 1

    cdef int add_weighted(
        self, uint32_t group, const uint8_t* word, size_t length, Sum sum
    ) except -1 nogil:
        if self.is_full():
            self.spill()
        self.visit(group, 0)
        (<Sum*>self.given_memory.data)[self.given_count] = sum
        self.cells[self.cell_count] = Cell(
            number_text(&self.words, word, length), GIVEN + self.given_count
        )
        self.cell_count += 1
        self.given_count += 1
        return 0

    cdef int take(self, const KeyBatch* batch) except -1 nogil:
        cdef const uint32_t* edges = batch.edges
        cdef size_t i = 0
        if batch.weights != NULL:
            for i in range(batch.count):
                self.add_weighted(
                    batch.groups[i], batch.text + edges[2 * i], edges[2 * i + 1] - edges[2 * i],
                    Sum(batch.weights[i], 0)
                )
            return 0
        while i < batch.count:
            if self.is_full():
                self.spill()
            self.add_batch(batch, i, min(batch.count - i, <size_t>PROBE_BATCH))
            i += PROBE_BATCH
        return 0

    cdef inline int add_batch(self, const KeyBatch* batch, size_t first, size_t n) except -1 nogil:
        cdef uint32_t numbers[PROBE_BATCH]
        cdef const uint64_t* docs = batch.docs + first
        cdef size_t start = 0, end
        number_texts(&self.words, batch.text, batch.edges + 2 * first, n, numbers, True)
        while start < n:
            end = n if docs[n - 1] == docs[start] else start + 1
            while end < n and docs[end] == docs[start]:
                end += 1
            self.visit(batch.groups[first + start], docs[start] * self.with_docs)
            self.add_cells(numbers + start, end - start)
            start = end
        self.key_count += n
        return 0

    cdef inline void visit(self, uint32_t group, uint64_t document) noexcept nogil:
        if group != self.group or document != self.last_doc:
            add_visit(&self.visits, group, self.cell_count)
            self.group, self.visit_start = group, self.cell_count
            self.first_doc, self.last_doc = self.first_doc or document, document

    cdef inline void add_cells(self, const uint32_t* numbers, size_t count) noexcept nogil:
        """No CPU can predict whether a word is new in this visit, so no branch asks."""
        cdef Slot* slots = self.words.slots
        cdef Cell* cells = self.cells
        cdef size_t i, cell, is_new, vacant = self.cell_count, first = self.visit_start
        for i in range(count):
            cell = slots[numbers[i]].count
            is_new = cell < first
            cell ^= (cell ^ vacant) & -is_new
            cells[vacant] = Cell(numbers[i], 0)
            cells[cell].count += 1
            slots[numbers[i]].count = cell
            vacant += is_new
        self.cell_count = vacant

    cdef bint is_full(self) noexcept nogil:
        cdef size_t room = self.budget - min(self.grouper.memory(), self.budget // 2)
        return self.key_count + PROBE_BATCH >= GIVEN or room < (
            memory_of(&self.words, sizeof(Slot) + sizeof(Sum) + 5)
            + self.cell_count * (sizeof(Cell) + SUM_SIZE)
            + self.given_count * (sizeof(Sum) + LARGEST_SUM - SUM_SIZE)
            + self.visits.count * VISIT_COST
        )

    cdef int spill(self) except -1 nogil:
        cdef Work work
        cdef Cursor* cursor
        cdef size_t i, partition, first = 0, end, groups = 0
        if not self.visits.count:
            return 0
        lay_out(
            &work, &self.work_memory, self.words.count + 1, self.grouper.labels.count + AHEAD,
            self.cell_count, self.partitions, self.budget >= 32 * HUGE_PAGE
        )
        place_words(&work, &self.words, self.partitions)
        for i in range(1, self.cell_count):
            self.cells[i].word = work.places[self.cells[i].word]
        sort_visits(&self.visits, self.grouper, self.cell_count)
        while first < self.visits.count:
            cursor, end = work.cursors + groups, group_end(&self.visits, first)
            cursor.at, cursor.group = work.sums, self.visits.items[self.visits.order[first]].group
            self.add_up(&work, first, end)
            cursor.place = place_at(cursor.at)
            first, groups = end, groups + 1
        for partition in range(self.partitions):
            self.out.enter(partition)
            for i in range(groups):
                prefetch(work.cursors[i + AHEAD // 4].at)
                prefetch(self.grouper.labels.slots + work.cursors[i + AHEAD // 4].group)
                if work.cursors[i].place < work.ends[partition]:
                    self.write_sums(&work, work.cursors + i, work.ends[partition])
        self.out.end(self.first_doc, self.last_doc)
        return self.clear()

    cdef void add_up(self, Work* work, size_t first, size_t end) noexcept nogil:
        """Add up the visits from `first` to `end` of the sorted order, which are one group's."""
        cdef Sum* totals = work.totals
        cdef Sum* total
        cdef const Cell* cells = self.cells
        cdef const Visit* visits = self.visits.items
        cdef const uint32_t* order = self.visits.order
        cdef Sum given
        cdef uint64_t flags
        cdef size_t i, at, level, place, number
        for at in range(first, end):
            number = order[at]
            prefetch(visits + order[at + 8])
            prefetch(cells + visits[order[at + 4]].start)
            flags = IN_FIRST_DOC * (number == 0) | IN_LAST_DOC * (number + 1 == self.visits.count)
            for i in range(visits[number].start, visits[number + 1].start):
                prefetch(totals + cells[i + AHEAD].word)
                place = cells[i].word
                total = totals + place
                if unlikely(cells[i].count >= GIVEN):
                    given = (<Sum*>self.given_memory.data)[cells[i].count - GIVEN]
                    total[0] = Sum(total.count + given.count, total.docs + given.docs)
                else:
                    total[0] = Sum(total.count + cells[i].count, total.docs + 4 | flags)
                for level in range(3):
                    work.bits[level][place >> 6] |= <uint64_t>1 << (place & 63)
                    place >>= 6
        end_group(work, self.words.count)

    cdef int write_sums(self, Work* work, Cursor* cursor, size_t end) except -1 nogil:
        """Write the sums of one group, up to the word at the place `end`."""
        cdef const Slot* group = self.grouper.labels.slots + cursor.group
        cdef const Slot* words = work.words
        cdef const uint8_t* label = text_of(group)
        cdef const uint8_t* at = cursor.at
        cdef size_t i, count, length, label_length = length_of(group), place = cursor.place
        cdef uint8_t* out
        cdef const Slot* slots[PROBE_BATCH]
        cdef Sum sums[PROBE_BATCH]
        while place < end:
            # Each loop prefetches what the next will read.
            count = 0
            while place < end and count < PROBE_BATCH:
                slots[count] = words + place
                prefetch(words + place)
                at = take_varint(take_varint(at + 4, &sums[count].count), &sums[count].docs)
                place, count = place_at(at), count + 1
            for i in range(count):
                prefetch(text_of(slots[i]))
            for i in range(count):
                length = length_of(slots[i])
                out = room_in(self.out.block, label_length + 1 + length + RECORD_OVERHEAD)
                out = put_varint(out, label_length + 1 + length)
                copy_padded(out, label, label_length)
                out += label_length + 1
                (out - 1)[0] = 0
                copy_padded(out, text_of(slots[i]), length)
                out = put_varint(out + length, sums[i].count)
                if self.with_docs:
                    out = put_varint(out, sums[i].docs)
                self.out.block.size = out - self.out.block.data
                if self.out.block.size >= self.out.block.target:
                    self.out.flush()
        cursor.at, cursor.place = at, place
        return 0

    cdef int clear(self) except -1 nogil:
        """Take fresh pages, since the next spill may share the budget out in another way."""
        cdef size_t room = self.budget + 64 * PROBE_BATCH * TEXT_COST
        self.release_all()
        open_dictionary(&self.words, room // TEXT_COST, room + OVERSHOOT, self.budget)
        open_visits(&self.visits, room)
        reserve_growing(&self.cell_memory, room, self.budget)
        reserve(&self.given_memory, room, False)
        self.cells, self.cell_count = <Cell*>self.cell_memory.data, 1
        self.given_count = self.key_count = self.group = self.first_doc = self.last_doc = 0
        return 0

    cdef void release_all(self) noexcept nogil:
        close_dictionary(&self.words)
        close_visits(&self.visits)
        release(&self.cell_memory)
        release(&self.given_memory)
        release(&self.work_memory)
