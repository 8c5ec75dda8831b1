from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .keys cimport SHORT_LIMIT, Key
from .memory cimport Region

# A short key lies in its slot. A long one has a = its hash, b = its address in the arena, and
# c = 255 << 56 | its length. An empty slot has c = 0.
cdef struct Slot:
    Key key
    uint64_t count

# Beside each slot when documents are counted.
cdef struct Presence:
    uint64_t docs  # as in a record: documents << 2 | IN_FIRST_DOC
    uint64_t last_doc

# Keys to count. Key i is text[edges[2 * i]:edges[2 * i + 1]], and the text is padded.
cdef struct Batch:
    const uint8_t* text
    const uint32_t* edges
    size_t count
    const uint64_t* weights  # NULL for 1 each
    const uint64_t* docs  # the document of each key or, with weights, its number of documents


cdef class Table:
    cdef Region slot_memory, presence_memory, arena
    cdef Slot* slots
    cdef Presence* presences
    cdef size_t capacity, used, most_used, arena_used, arena_touched, budget
    cdef bint with_docs
    cdef uint64_t first_doc, last_doc
    cdef Key seed

    cdef int add(self, const Batch* batch) except -1 nogil
    cdef int empty(self) except -1 nogil
    cdef int drain(self) except -1 nogil


cdef inline bint is_long(const Slot* slot) noexcept nogil:
    return slot.key.c >> 56 > SHORT_LIMIT


cdef inline const uint8_t* text_of(const Slot* slot) noexcept nogil:
    return <const uint8_t*>slot.key.b if is_long(slot) else <const uint8_t*>slot


cdef inline size_t length_of(const Slot* slot) noexcept nogil:
    return <uint32_t>slot.key.c if is_long(slot) else slot.key.c >> 56
