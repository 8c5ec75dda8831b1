"""This aggregator stands before a GroupTable in a count for dp, and spares it most documents.

Of a word in a document, dp needs only its count there and the document's size. So all cases with
the same two numbers share one label, called a *pool*, where each document would have its own. A
document that is too long to wait for gets a label that no other has. group_records.pxd describes
both kinds.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from ..core.blocks cimport BlockBuilder, put_bytes, room_in
from ..core.keys cimport Key, copy_padded, hash_padded, random_seed, scaled, unlikely
from ..core.slots cimport Slot, length_of, text_of
from ..groups.group_records cimport LARGEST_POOLED, LONG_DOCUMENT, NEXT_LEVEL, POOL_SUFFIX, put_pool
from ..groups.grouper cimport Grouper
from ..rows.cells cimport LONGEST_NUMBER, put_number
from .aggregator cimport Aggregator, KeyBatch

from os import urandom

cdef enum:
    ENOUGH_KEYS = 1024  # So many go to the table at once.
    MOST_KEYS = ENOUGH_KEYS + LARGEST_POOLED
    PLACES_EACH = 4
    MEMOS = 1 << 12
    UNIQUE_SIZE = 25

cdef struct Memo:
    uint64_t pool  # This has the group's number, the size and the count.
    uint32_t number


@cython.final
cdef class Pools(Aggregator):
    """Keys come in the groups of `grouper`, and go to `table` in those of its own `labels`."""

    cdef Aggregator table
    cdef Grouper grouper, labels
    cdef Key seed
    cdef uint8_t unique[UNIQUE_SIZE]  # With a serial number, this names a long document.
    cdef BlockBuilder text, label
    cdef size_t room
    # The keys from `start` on are those of the open document. Those before `sent` have gone.
    cdef uint32_t edges[2 * MOST_KEYS]
    cdef uint32_t numbers[MOST_KEYS]
    cdef uint64_t visits[MOST_KEYS]
    cdef size_t sent, start, count
    cdef uint64_t document, serial
    cdef uint32_t group
    cdef bint has_name, is_pooled
    cdef Memo memos[MEMOS]
    # This hash table finds a document's repeated keys. It holds their places, from 1.
    cdef uint16_t index[PLACES_EACH * LARGEST_POOLED]

    def __init__(
        self, Grouper grouper not None, Grouper labels not None, Aggregator table not None,
        size_t room
    ):
        """A document waits only while the text that is held takes no more than `room`."""
        self.grouper, self.labels, self.table, self.room = grouper, labels, table, room
        self.text, self.label = BlockBuilder(0, room), BlockBuilder(0, 0)
        self.seed = random_seed()
        cdef bytes unique = bytes([LONG_DOCUMENT]) + urandom(UNIQUE_SIZE // 2).hex().encode()
        put_bytes(self.unique, unique, UNIQUE_SIZE)

    cdef int take(self, const KeyBatch* batch) except -1 nogil:
        cdef size_t end, start = 0
        while start < batch.count:
            if batch.docs[start] != self.document:
                self.pool_keys()
                self.open_document(batch.docs[start], batch.groups[start])
            end = batch.count if batch.docs[batch.count - 1] == self.document else start + 1
            while end < batch.count and batch.docs[end] == self.document:
                end += 1
            if not (self.is_pooled and self.hold(batch.text, batch.edges + 2 * start, end - start)):
                self.pass_on(self.text.data, &self.edges[2 * self.start], self.count - self.start)
                self.count, self.is_pooled = self.start, False
                self.pass_on(batch.text, batch.edges + 2 * start, end - start)
            start = end
        return 0

    cdef int spill(self) except -1 nogil:
        """It must be called only between documents, unless their names tell them apart."""
        self.pool_keys()
        self.send()
        self.sent = self.start = self.count = self.text.size = self.document = 0
        return self.forget_labels()

    cdef inline int open_document(self, uint64_t document, uint32_t group) except -1 nogil:
        cdef const Slot* slot = self.grouper.labels.slots + group
        if self.count >= ENOUGH_KEYS or 2 * self.text.size > self.room:
            self.send()
            self.sent = self.start = self.count = self.text.size = 0
        self.document, self.group, self.serial = document, group, self.serial + 1
        self.has_name = text_of(slot)[length_of(slot) - 1] != NEXT_LEVEL
        self.is_pooled = not self.has_name
        return 0

    cdef int hold(self, const uint8_t* text, const uint32_t* edges, size_t n) except -1 nogil:
        """Copy more of the open document's keys, or return 0 if they make it too long."""
        cdef uint32_t* own = &self.edges[2 * self.count]
        cdef size_t i, at = self.text.size, size = 0
        for i in range(n):
            size += edges[2 * i + 1] - edges[2 * i]
        if self.count - self.start + n > LARGEST_POOLED or at + size > self.room:
            return 0
        cdef uint8_t* out = room_in(self.text, size) - at
        for i in range(n):
            copy_padded(out + at, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
            own[2 * i], own[2 * i + 1] = at, at + edges[2 * i + 1] - edges[2 * i]
            at = own[2 * i + 1]
        self.count, self.text.size = self.count + n, at
        return 1

    cdef int pass_on(self, const uint8_t* text, const uint32_t* edges, size_t n) except -1 nogil:
        """Give the table some keys of a document that is in no pool."""
        if not n:
            return 0
        cdef uint8_t* end = self.begin_label()
        if not self.has_name:
            end = put_number(put_bytes(end, self.unique, UNIQUE_SIZE), self.serial)
        cdef uint32_t number = self.number_label(end)
        cdef uint32_t* numbers = &self.numbers[self.start]
        cdef uint64_t* visits = &self.visits[self.start]
        cdef KeyBatch batch = KeyBatch(text, edges, n, NULL, visits, numbers)
        cdef size_t i
        for i in range(n):
            numbers[i], visits[i] = number, 1
        self.labels.add_words(number, n)
        return self.table.take(&batch)

    cdef int pool_keys(self) except -1 nogil:
        """Give each key of the document that has ended its pool."""
        cdef size_t size = self.count - self.start
        if not size:
            return 0
        cdef uint16_t firsts[LARGEST_POOLED]  # Each key has the place of its first occurrence.
        cdef uint16_t times[LARGEST_POOLED]
        cdef const uint32_t* edges = self.edges + 2 * self.start
        cdef const uint8_t* text = self.text.data
        cdef size_t i, place, other, length, places = PLACES_EACH * size
        cdef uint64_t pool
        cdef Memo* memo
        self.grouper.add_words(self.group, size)
        memset(self.index, 0, places * sizeof(uint16_t))
        for i in range(size):
            length = edges[2 * i + 1] - edges[2 * i]
            place = scaled(hash_padded(text + edges[2 * i], length, &self.seed), places)
            while self.index[place]:
                other = self.index[place] - 1
                if edges[2 * other + 1] - edges[2 * other] == length and not memcmp(
                    text + edges[2 * other], text + edges[2 * i], length
                ):
                    break
                place = place + 1 if place + 1 < places else 0
            else:
                self.index[place], other = i + 1, i
            firsts[i], times[i] = other, 0
            times[other] += 1
        for i in range(size):
            pool = <uint64_t>self.group << 32 | size << 16 | times[firsts[i]]
            memo = self.memos + scaled(pool * 0x9E3779B97F4A7C15ULL, MEMOS)
            if unlikely(memo.pool != pool):
                memo.number = self.number_label(put_pool(self.begin_label(), size, pool & 0xFFFF))
                memo.pool = pool
            self.numbers[self.start] = memo.number
            self.start += 1
        return 0

    cdef uint8_t* begin_label(self) except NULL nogil:
        cdef const Slot* group = self.grouper.labels.slots + self.group
        cdef size_t room = length_of(group) + POOL_SUFFIX + UNIQUE_SIZE + LONGEST_NUMBER
        return put_bytes(room_in(self.label, room), text_of(group), length_of(group))

    cdef uint32_t number_label(self, const uint8_t* end) except 0 nogil:
        if not self.labels.has_room_for(end - self.label.data):
            self.send()
            self.forget_labels()
        return self.labels.number_label(self.label.data, end - self.label.data)

    cdef int send(self) except -1 nogil:
        """Pass on the keys that have their labels."""
        cdef size_t i, first = self.sent
        cdef uint64_t visit = 1
        for i in range(first, self.start):
            visit += i > first and self.numbers[i] != self.numbers[i - 1]
            self.visits[i] = visit
        cdef KeyBatch batch = KeyBatch(
            self.text.data, &self.edges[2 * first], self.start - first, NULL, &self.visits[first],
            &self.numbers[first]
        )
        self.sent = self.start
        return self.table.take(&batch)

    cdef int forget_labels(self) except -1 nogil:
        self.table.spill()
        memset(self.memos, 0, sizeof(self.memos))
        with gil:
            self.labels.finish()
        return 0
