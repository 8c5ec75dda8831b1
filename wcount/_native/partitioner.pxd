from libc.stdint cimport uint32_t

from .blocks cimport BlockBuilder
from .radix cimport Keyed
from .table cimport Table


cdef class SpillingTable(Table):
    cdef object sink
    cdef uint32_t partitions
    cdef BlockBuilder block

    cdef int _write_run(
        self, size_t partition, const Keyed* items, size_t count
    ) except -1 nogil
