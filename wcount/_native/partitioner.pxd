from .blocks cimport BlockBuilder
from .table cimport Table


cdef class SpillingTable(Table):
    cdef object sink
    cdef BlockBuilder block
    cdef bint is_spilling
