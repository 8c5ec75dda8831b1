from libc.stdint cimport uint8_t

from .growing cimport Buffer


cdef int put_key(Buffer* out, key) except -1
cdef object get_key(const uint8_t* at, size_t size)
