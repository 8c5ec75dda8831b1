"""This adds up the buckets of buckets.pxd, and drops the keys that cannot be rows.

A bucket holds all the records of its keys, and is small enough to be added up in the CPU's cache.
One that outgrows the memory is passed on as it is.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..core.blocks cimport BlockBuilder, add_record, append_bytes, put_bytes, refuse_block, room_in
from ..core.chunks cimport Chunk
from ..core.keys cimport Key, compare_text, random_seed, unlikely
from ..core.records cimport BLOBS, COUNTS, Record, add_checked, get_record, get_varint
from ..core.slots cimport Slot, length_of, text_of
from ..sort.unspaced cimport is_unspaced
from .buckets cimport BUCKET_KEY
from .chain_sums cimport INDEX_ENTRIES_EACH, SumTable, add_up_chain

cdef enum:
    BOUND_SIZE = 256  # Only this many bytes of a key decide whether it may be a row.
    INDEX_COST = 4 * INDEX_ENTRIES_EACH
    ENTRY_COST = 32 + INDEX_COST


@cython.final
cdef class BucketFilter:
    """It keeps the keys that reach `min_count` and, unless `top` is 0, may be among so many first.

    `words`, `distinct` and `unspaced` are the tallies of the keys that it has dropped.
    """

    cdef BlockBuilder held, scratch, kept
    cdef Key seed
    cdef size_t room, buckets, bucket, entries
    cdef bint is_too_large
    cdef Py_ssize_t top
    cdef list best  # These are the leading keys so far, each after its negated count.
    # A key needs a count above `least`, or that count and a text that is not after `bound`.
    cdef uint64_t least
    cdef uint8_t bound[BOUND_SIZE]
    cdef size_t bound_size
    cdef readonly uint64_t words, distinct, unspaced

    def __cinit__(self, uint64_t min_count, Py_ssize_t top, size_t room):
        self.held, self.scratch = BlockBuilder(COUNTS, 0), BlockBuilder(COUNTS, 0)
        self.kept = BlockBuilder(COUNTS, 1 << 16)
        self.least, self.top, self.room, self.best = min_count, top, room, []
        self.seed = random_seed()
        self.held.size = sizeof(Chunk)

    def add(self, bytes block):
        """Take records in the order of their buckets, and return a block of the kept keys."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* records
        cdef uint64_t count = 0
        cdef size_t bucket, last
        cdef Record record
        while at < end:
            at = get_record(at, end, BLOBS, &record)
            records = at and get_varint(at - record.value, at, &count)
            if records == NULL or record.length != BUCKET_KEY:
                refuse_block()
            bucket, last = record.key[0] << 8 | record.key[1], record.key[2] << 8 | record.key[3]
            self.buckets = self.buckets or last + 1
            if self.buckets != last + 1:
                raise ValueError("the runs differ in their numbers of buckets")
            if bucket != self.bucket:
                self.close_bucket()
                self.bucket = bucket
            self.hold(records, at - records, count)
        return self.kept.take()

    def finish(self):
        """Return the kept keys of the last bucket."""
        self.close_bucket()
        return self.kept.take()

    cdef int hold(self, const uint8_t* records, size_t size, uint64_t count) except -1:
        self.entries += count
        if not self.is_too_large and 2 * self.held.size + self.entries * ENTRY_COST > self.room:
            self.is_too_large = True
            if self.held.size > sizeof(Chunk):
                append_bytes(
                    self.kept, self.held.data + sizeof(Chunk), self.held.size - sizeof(Chunk)
                )
            self.held.size = sizeof(Chunk)
        return append_bytes(self.kept if self.is_too_large else self.held, records, size)

    cdef int close_bucket(self) except -1:
        cdef size_t most = self.entries + 2  # Slot 0 is blank, and one more must stay vacant.
        cdef SumTable sums
        if self.held.size > sizeof(Chunk):
            sums.index = <uint32_t*>room_in(self.scratch, most * ENTRY_COST)
            sums.index_size, sums.presences = most * INDEX_ENTRIES_EACH, NULL
            sums.slots = <Slot*>(self.scratch.data + most * INDEX_COST)
            (<Chunk*>self.held.data)[0] = Chunk(NULL, self.held.data + self.held.size)
            with nogil:
                add_up_chain(&sums, <Chunk*>self.held.data, &self.seed)
                self.choose(sums.slots + 1, sums.count)
        self.held.size, self.entries, self.is_too_large = sizeof(Chunk), 0, False
        return 0

    cdef int choose(self, const Slot* slots, size_t count) except -1 nogil:
        cdef uint64_t words = self.words, kept = 0
        cdef const Slot* slot
        cdef size_t i
        for i in range(count):
            slot = slots + i
            if unlikely(slot.count >= self.least) and self.may_be_row(slot):
                self.keep(slot)
                kept += 1
                continue
            add_checked(&words, slot.count)
            if unlikely(text_of(slot)[0] >= 0xE0) and is_unspaced(text_of(slot)):
                self.unspaced += slot.count
        self.words = words
        self.distinct += count - kept
        return 0

    cdef inline bint may_be_row(self, const Slot* slot) noexcept nogil:
        return slot.count > self.least or not self.bound_size or compare_text(
            text_of(slot), min(length_of(slot), <size_t>BOUND_SIZE), self.bound, self.bound_size
        ) <= 0

    cdef int keep(self, const Slot* slot) except -1 nogil:
        cdef Record record = Record(text_of(slot), length_of(slot), slot.count, 0)
        add_record(self.kept, &record)
        if self.top:
            with gil:
                self.raise_bar(slot.count, record.key[:min(record.length, <size_t>BOUND_SIZE)])
        return 0

    cdef int raise_bar(self, count, bytes key) except -1:
        self.best.append((-count, key))
        if len(self.best) >= 2 * self.top:
            self.best.sort()
            del self.best[self.top:]
            count, key = self.best[self.top - 1]
            self.least, self.bound_size = -count, len(key)
            put_bytes(self.bound, key, len(key))
        return 0
