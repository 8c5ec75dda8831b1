from libc.stdint cimport uint32_t

from ..core.blocks cimport BlockBuilder
from .aggregator cimport SpillBuilder
from .word_table cimport Table


cdef class SpillingTable(Table):
    cdef SpillBuilder out
    cdef uint32_t partitions, buckets
    cdef BlockBuilder unsorted
