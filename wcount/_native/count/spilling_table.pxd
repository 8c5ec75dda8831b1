from libc.stdint cimport uint32_t, uint64_t

from ..core.blocks cimport BlockBuilder
from .aggregator cimport SpillBuilder
from .word_table cimport Table


cdef class SpillingTable(Table):
    cdef SpillBuilder out
    cdef uint32_t partitions, buckets
    cdef BlockBuilder unsorted
    cdef BlockBuilder prefix  # Unless this is empty, it stands before each key that is spilled.
    cdef uint64_t total  # The keys that were spilled with a prefix came so often.
