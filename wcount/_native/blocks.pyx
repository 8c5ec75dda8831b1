"""Gather records into blocks."""

cimport cython
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from .keys cimport PADDING
from .records cimport BLOBS, COUNTS, DOCS, RECORD_OVERHEAD, Record, put_varint

LAYOUT_COUNTS, LAYOUT_DOCS, LAYOUT_BLOBS = COUNTS, DOCS, BLOBS


cdef int refuse_block() except -1 nogil:
    with gil:
        raise ValueError("a block holds a malformed record")


cdef inline void copy_padded(uint8_t* out, const uint8_t* padded, size_t size) noexcept nogil:
    # A fixed size compiles to two moves, where a variable one is a call with branches.
    if size <= 32:
        memcpy(out, padded, 32)
    else:
        memcpy(out, padded, size)


@cython.final
cdef class BlockBuilder:
    """Both ways to add need 32 readable bytes at their source, and return 1 once it is full."""

    def __cinit__(self, int layout, size_t target):
        self.layout = layout
        self.target = target

    def __dealloc__(self):
        free(self.data)

    cdef int add(self, const Record* record) except -1 nogil:
        if self.size + record.length + RECORD_OVERHEAD > self.capacity:
            self._make_room(record.length + RECORD_OVERHEAD)
        cdef uint8_t* out = put_varint(self.data + self.size, record.length)
        copy_padded(out, record.key, record.length)
        out = put_varint(out + record.length, record.value)
        if self.layout == DOCS:
            out = put_varint(out, record.docs)
        self.size = out - self.data
        return self.size >= self.target

    cdef int add_encoded(self, const uint8_t* record, size_t size) except -1 nogil:
        if self.size + size > self.capacity:
            self._make_room(size)
        copy_padded(self.data + self.size, record, size)
        self.size += size
        return self.size >= self.target

    cdef int _make_room(self, size_t size) except -1 nogil:
        cdef size_t capacity = max(self.size, self.target) + size
        cdef uint8_t* data = <uint8_t*>realloc(self.data, capacity + PADDING)
        if data == NULL:
            with gil:
                raise MemoryError()
        self.data = data
        self.capacity = capacity
        return 0

    cdef bytes take(self):
        cdef bytes block = self.data[:self.size] if self.size else b""
        self.size = 0
        return block
