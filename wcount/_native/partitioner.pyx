"""Spill a table as one sorted run for each hash partition."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .blocks cimport BlockBuilder, refuse_block
from .keys cimport (
    PADDING, Key, hash_long, hash_short, hash_text, partition_seed, prefetch, scaled, sort_prefix
)
from .radix cimport Keyed, radix_sort
from .records cimport COUNTS, DOCS, IN_LAST_DOC, Record, get_record
from .table cimport Batch, Presence, Slot, Table, is_long, length_of, text_of

cdef enum:
    MOST_PARTITIONS = 4096
    AHEAD = 12
    ROW_BATCH = 512

PARTITION_LIMIT = MOST_PARTITIONS


def partition_of(bytes word, uint32_t partitions):
    """The partition that a word goes to, the same in every process and release."""
    cdef Key seed = partition_seed()
    return scaled(hash_text(word, len(word), &seed), partitions)


cdef class SpillingTable(Table):
    """Each spill calls `sink.write(partition, block)` in order, then `sink.end_spill(...)`."""

    def __init__(self, sink, uint32_t partitions, size_t budget, size_t block_size, bint docs):
        if not 1 <= partitions <= MOST_PARTITIONS:
            raise ValueError(f"{partitions} partitions")
        Table.__init__(self, budget, docs)
        self.sink = sink
        self.partitions = partitions
        self.block = BlockBuilder(DOCS if docs else COUNTS, block_size)

    def add_rows(self, bytes block):
        """Add the counts in a block of records, which has documents if the table has."""
        cdef bytes padded = block + bytes(PADDING)
        cdef const uint8_t* at = padded
        cdef const uint8_t* end = at + len(block)
        cdef uint32_t edges[2 * ROW_BATCH]
        cdef uint64_t weights[ROW_BATCH]
        cdef uint64_t docs[ROW_BATCH]
        cdef Batch batch = Batch(at, &edges[0], 0, &weights[0], &docs[0])
        cdef Record row
        with nogil:
            while at < end:
                at = get_record(at, end, self.block.layout, &row)
                if at == NULL or not 0 < row.length <= 1 << 20:
                    refuse_block()
                edges[2 * batch.count] = row.key - batch.text
                edges[2 * batch.count + 1] = row.key + row.length - batch.text
                weights[batch.count] = row.value
                docs[batch.count] = row.docs >> 2
                batch.count += row.value != 0
                if batch.count == ROW_BATCH or at == end:
                    self.add(&batch)
                    batch.count = 0

    def finish(self):
        """Spill what is left. The table takes nothing after this."""
        with nogil:
            self.empty()
        self.used = 0

    cdef int drain(self) except -1 nogil:
        cdef uint32_t ends[MOST_PARTITIONS]
        cdef Keyed* items = <Keyed*>(self.slots + self.used)
        cdef Keyed* scratch = items + self.used
        cdef size_t partition, start = 0
        distribute(self.slots, self.used, self.partitions, items, scratch, ends)
        for partition in range(self.partitions):
            sort_by_text(items + start, scratch, ends[partition] - start, 0)
            self._write_run(partition, items + start, ends[partition] - start)
            start = ends[partition]
        with gil:
            self.sink.end_spill(self.first_doc, self.last_doc)
        return 0

    cdef int _write_run(
        self, size_t partition, const Keyed* items, size_t count
    ) except -1 nogil:
        cdef const Slot* slot
        cdef const Presence* presence
        cdef Record record
        cdef size_t i
        for i in range(count):
            prefetch_owners(items, i, count)
            slot = <const Slot*>items[i].owner
            record = Record(text_of(slot), length_of(slot), slot.count, 0)
            if self.with_docs:
                if i + AHEAD < count:
                    prefetch(self.presences + (<const Slot*>items[i + AHEAD].owner - self.slots))
                presence = self.presences + (slot - self.slots)
                record.docs = presence.docs | IN_LAST_DOC * (presence.last_doc == self.last_doc)
            if self.block.add(&record) or i + 1 == count:
                with gil:
                    self.sink.write(partition, self.block.take())
        return 0


cdef inline void prefetch_owners(const Keyed* items, size_t i, size_t count) noexcept nogil:
    cdef const uint8_t* text
    if i + 2 * AHEAD < count:
        prefetch(items[i + 2 * AHEAD].owner)
        text = text_of(<const Slot*>items[i + AHEAD].owner)
        prefetch(text)
        prefetch(text + length_of(<const Slot*>items[i + AHEAD].owner))


cdef void distribute(
    const Slot* slots, size_t count, uint32_t partitions, Keyed* items, Keyed* scratch,
    uint32_t* ends
) noexcept nogil:
    """Fill `items`, grouped by partition, and say where each group ends."""
    cdef Key seed = partition_seed()
    cdef const Slot* slot
    cdef size_t i, partition, start = 0, size
    cdef uint64_t hash
    memset(ends, 0, partitions * sizeof(uint32_t))
    for i in range(count):
        slot = slots + i
        if i + AHEAD < count:
            prefetch(text_of(slot + AHEAD))
            prefetch(text_of(slot + AHEAD) + length_of(slot + AHEAD))
        if is_long(slot):
            hash = hash_long(text_of(slot), length_of(slot), &seed)
        else:
            hash = hash_short(&slot.key, &seed)
        partition = scaled(hash, partitions)
        scratch[i] = Keyed(sort_prefix(text_of(slot), length_of(slot)), <void*>partition)
        ends[partition] += 1
    for partition in range(partitions):
        size = ends[partition]
        ends[partition] = start
        start += size
    for i in range(count):
        partition = <size_t>scratch[i].owner
        items[ends[partition]] = Keyed(scratch[i].key, slots + i)
        prefetch(items + ends[partition] + 8)
        ends[partition] += 1


cdef void sort_by_text(Keyed* items, Keyed* scratch, size_t count, size_t depth) noexcept nogil:
    """Sort distinct keys that agree on `depth` bytes, seven bytes at a time."""
    cdef size_t start, end, largest, largest_size
    while count > 1:
        if depth:
            load_prefixes(items, count, depth)
        radix_sort(items, scratch, count)
        depth += 7
        # Looping on the largest tie keeps the recursion shallow however long the keys are.
        start = largest = largest_size = 0
        while start < count:
            end = start + 1
            while end < count and items[end].key == items[start].key:
                end += 1
            if end - start > largest_size:
                sort_by_text(items + largest, scratch, largest_size, depth)
                largest, largest_size = start, end - start
            elif end - start > 1:
                sort_by_text(items + start, scratch, end - start, depth)
            start = end
        items += largest
        count = largest_size


cdef inline void load_prefixes(Keyed* items, size_t count, size_t depth) noexcept nogil:
    cdef const Slot* slot
    cdef size_t i
    for i in range(count):
        prefetch_owners(items, i, count)
        slot = <const Slot*>items[i].owner
        items[i].key = sort_prefix(text_of(slot) + depth, length_of(slot) - depth)
