"""This is the usual aggregator: a Table that spills one sorted run for each hash partition.

Counts and merges use it for keys of any kind that are in no group, or all in the one group that
`prefix` names. It writes records of the layout COUNTS, or DOCS if documents are counted. Given a
number of `buckets`, it sorts the keys only into those, as buckets.pxd describes.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .aggregator cimport SpillBuilder
from .backlog cimport Presence, append_entry
from .buckets cimport MOST_BUCKETS, add_to_bucket
from ..core.blocks cimport BlockBuilder, add_record, end_record, refuse_block, room_in
from ..core.keys cimport PADDING, Key, copy_padded, hash_text, partition_seed, prefetch, scaled
from ..core.records cimport (
    COUNTS, DOCS, IN_FIRST_DOC, IN_LAST_DOC, RECORD_OVERHEAD, Record, get_record, put_varint
)
from ..core.slots cimport Slot, length_of, text_of
from ..sort.text_sort cimport sort_slots
from .word_table cimport Table, Totals

cdef enum:
    AHEAD = 12
    LONGEST_KEY = 1 << 23  # This is enough for an n-gram of the longest words.


def partition_of(bytes word, uint32_t partitions):
    """Return a word's partition, which is the same in every process and release."""
    cdef Key seed = partition_seed()
    return scaled(hash_text(word, len(word), &seed), partitions)


cdef class SpillingTable(Table):
    def __init__(
        self, sink, uint32_t partitions, size_t budget, size_t block_size, bint docs,
        str scanner="auto", uint32_t buckets=0
    ):
        if buckets > MOST_BUCKETS or buckets and docs:
            raise ValueError("the buckets are too many, or would have to count documents")
        self.out = SpillBuilder(sink, partitions, DOCS if docs else COUNTS, block_size)
        self.partitions, self.buckets = partitions, buckets
        self.unsorted, self.prefix = BlockBuilder(COUNTS, block_size // 4), BlockBuilder(COUNTS, 0)
        Table.__init__(self, buckets or partitions, budget, docs, scanner, not buckets)

    def add_rows(self, bytes block):
        """Add the counts in a block of records, which has documents if the table has."""
        cdef bytes padded = block + bytes(PADDING)
        cdef const uint8_t* at = padded
        cdef const uint8_t* end = at + len(block)
        cdef Presence presence = Presence(0, 0, 0)
        cdef Record row
        with nogil:
            while at < end:
                at = get_record(at, end, self.out.block.layout, &row)
                if at == NULL or not 0 < row.length <= LONGEST_KEY:
                    refuse_block()
                presence.docs = row.docs >> 2
                if row.value:
                    append_entry(
                        &self.backlog, row.key, row.length, row.value,
                        &presence if self.with_docs else NULL
                    )
                if self.is_full():
                    self.spill()

    cdef int drain(self, size_t partition, Totals* totals) except -1 nogil:
        if self.buckets:
            return drain_unsorted(self, partition, totals)
        cdef uint64_t* items = <uint64_t*>totals.scratch
        cdef const Slot* slot
        cdef const Presence* presence
        cdef Record record
        cdef size_t i, count = totals.count
        cdef uint64_t mask = sort_slots(totals.slots, count, items, self.backlog.first_bits >= 8)
        cdef bint has_prefix = self.prefix.size
        self.out.enter(partition)
        for i in range(count):
            if i + 2 * AHEAD < count:
                prefetch(totals.slots + (items[i + 2 * AHEAD] & mask))
                slot = totals.slots + (items[i + AHEAD] & mask)
                prefetch(text_of(slot))
                prefetch(text_of(slot) + length_of(slot))
            slot = totals.slots + (items[i] & mask)
            record = Record(text_of(slot), length_of(slot), slot.count, 0)
            if self.with_docs:
                presence = totals.presences + (slot - totals.slots)
                record.docs = presence.docs << 2
                record.docs |= IN_FIRST_DOC * (presence.first == self.first_doc)
                record.docs |= IN_LAST_DOC * (presence.last == self.last_doc)
            if add_prefixed(self, &record) if has_prefix else add_record(self.out.block, &record):
                self.out.flush()
        return 0

    cdef int end_spill(self) except -1 nogil:
        return self.out.end(self.first_doc, self.last_doc)


cdef inline int add_prefixed(SpillingTable self, const Record* record) except -1 nogil:
    cdef size_t length = self.prefix.size + record.length
    cdef uint8_t* key = put_varint(room_in(self.out.block, length + RECORD_OVERHEAD), length)
    copy_padded(key, self.prefix.data, self.prefix.size)
    copy_padded(key + self.prefix.size, record.key, record.length)
    self.total += record.value
    return end_record(self.out.block, key + length, record.value, record.docs)


cdef int drain_unsorted(SpillingTable self, size_t bucket, const Totals* totals) except -1 nogil:
    cdef const Slot* slot
    cdef Record record
    cdef size_t i, first = 0
    self.out.enter(bucket * self.partitions // self.buckets)
    for i in range(totals.count):
        slot = totals.slots + i
        record = Record(text_of(slot), length_of(slot), slot.count, 0)
        if add_record(self.unsorted, &record) or i + 1 == totals.count:
            if add_to_bucket(self.out.block, bucket, self.buckets, self.unsorted, i + 1 - first):
                self.out.flush()
            first = i + 1
    return 0
