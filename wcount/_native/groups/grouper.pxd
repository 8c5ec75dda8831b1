from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..core.blocks cimport BlockBuilder
from ..core.dictionary cimport Dictionary
from ..core.memory cimport Region
from ..count.aggregator cimport SpillBuilder

# A group's words are tallied in its label's slot, and the rest here.
cdef struct Tallies:
    uint64_t documents, lines, bytes, files, first_file, last_file


cdef class Grouper:
    cdef Dictionary labels
    cdef Region tally_memory, order_memory
    cdef Tallies* tallies
    cdef size_t budget, capacity, ordered
    cdef SpillBuilder entries
    cdef BlockBuilder shifted, number_buffer
    cdef uint32_t* numbers  # These are the groups of the documents that are expected.
    cdef size_t expected
    cdef uint64_t first_document

    cdef size_t memory(self) noexcept nogil
    cdef bint has_room_for(self, size_t length) noexcept nogil
    cdef uint32_t number_label(self, const uint8_t* padded, size_t length) except 0 nogil
    cdef const uint64_t* in_order(self) except NULL nogil
    cdef int add_words(self, uint32_t group, uint64_t words) except -1 nogil


cdef inline uint32_t group_of(Grouper grouper, uint64_t document) noexcept nogil:
    return grouper.numbers[min(document - grouper.first_document, grouper.expected - 1)]
