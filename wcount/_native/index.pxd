from libc.stdint cimport uint8_t, uint32_t

from .keys cimport Key
from .memory cimport Region
from .records cimport Record


cdef class Index:
    cdef const uint8_t[::1] records
    cdef int layout
    cdef Region memory
    cdef uint32_t capacity
    cdef Key seed

    cdef bint find(self, const uint8_t* key, size_t length, Record* record) noexcept nogil
