from libc.stdint cimport uint32_t, uint64_t

from .aggregator cimport Aggregator, KeyBatch
from .backlog cimport Backlog, Presence
from .frequent cimport Frequent
from .recent cimport Recent
from .wide cimport Wide
from ..core.keys cimport Key
from ..core.memory cimport Region
from ..core.slots cimport Slot
from ..text.scanner cimport Scanner

# This holds a chain's distinct keys, with 32 bytes of scratch for each.
cdef struct Totals:
    Slot* slots
    const Presence* presences
    size_t count
    void* scratch


cdef class Table(Aggregator):
    cdef const Scanner* scanner
    cdef Region memory, frequent_memory
    cdef Frequent frequent
    cdef Wide wide
    cdef Recent recent
    cdef Backlog backlog
    cdef Key seed
    cdef size_t room, most_room, entry_cost
    cdef uint32_t longest
    cdef bint with_docs
    cdef uint64_t first_doc, last_doc

    cdef int add(self, const KeyBatch* batch) except -1 nogil
    cdef bint is_full(self) noexcept nogil
    cdef int drain(self, size_t partition, Totals* totals) except -1 nogil
    cdef int end_spill(self) except -1 nogil
