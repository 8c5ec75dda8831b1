from libc.stdint cimport uint8_t

from .records cimport Record


cdef class BlockBuilder:
    cdef uint8_t* data
    cdef size_t size, capacity, target
    cdef int layout

    cdef int add(self, const Record* record) except -1 nogil
    cdef int add_encoded(self, const uint8_t* record, size_t size) except -1 nogil
    cdef int _make_room(self, size_t size) except -1 nogil
    cdef bytes take(self)


cdef int refuse_block() except -1 nogil
