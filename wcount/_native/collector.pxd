from libc.stdint cimport uint8_t, uint32_t

from .growing cimport Buffer
from .keys cimport Key
from .memory cimport Region

# It lies in the arena, followed by its key. Its last values are `repeats` times `number`.
cdef struct Group:
    uint32_t length
    uint32_t repeats
    uint32_t number
    uint32_t stream  # the offset in the arena of its other values
    uint32_t size
    uint32_t capacity

cdef struct Slot:
    uint32_t hash
    uint32_t group  # an offset in the arena; 0 if the slot is free


cdef class Collector:
    cdef readonly unsigned long long pairs
    cdef readonly object text
    cdef object spill, dumps, partitioner
    cdef uint32_t partitions
    cdef size_t budget, block_size, used, groups, mask
    cdef Key seed
    cdef Buffer key, value, block
    cdef Region arena, slots, order

    cpdef int add(self, key, value) except -1
    cdef int add_to_key(self, value) except -1
    cdef int _store(self, uint32_t hash, int number) except -1
    cdef int _grow(self) except -1
    cdef int _sort(self) except -1
    cdef void _clear(self) noexcept


cdef inline uint8_t* key_of(const Group* group) noexcept nogil:
    return <uint8_t*>(group + 1)
