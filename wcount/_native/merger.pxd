from libc.stdint cimport uint8_t

from .blocks cimport BlockBuilder
from .memory cimport Region
from .records cimport Record, get_record
from .timsort cimport Item

# The part of one run that is in memory: its bytes, and items for the first of its records.
cdef struct Cursor:
    size_t size
    size_t capacity
    size_t decoded
    Item* items
    size_t first
    size_t last
    bint ended


cdef class Merger:
    cdef list runs
    cdef size_t run_count, share
    cdef int layout
    cdef bint by_count
    cdef Region memory
    cdef Cursor* cursors
    cdef uint8_t** buffers
    cdef Item* window
    cdef size_t at, filled
    cdef BlockBuilder block

    cdef int emit(self) except -1 nogil


cdef inline const uint8_t* read_item(
    Merger merger, const Item* item, Record* record
) noexcept nogil:
    """Decode the item's record, and return where it ends."""
    cdef const uint8_t* buffer = merger.buffers[item.buffer]
    cdef const uint8_t* end = buffer + merger.cursors[item.buffer].size
    return get_record(buffer + item.offset, end, merger.layout, record)
