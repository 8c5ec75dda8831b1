from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from .keys cimport copy_padded, unlikely
from .records cimport DOCS, RECORD_OVERHEAD, Record, put_varint


cdef class BlockBuilder:
    cdef uint8_t* data
    cdef size_t size, capacity, target
    cdef int layout

    cdef int _make_room(self, size_t size) except -1 nogil
    cdef bytes take(self)


cdef int refuse_block() except -1 nogil


cdef inline int add_record(BlockBuilder block, const Record* record) except -1 nogil:
    cdef const uint8_t* key = start_record(block, record.key, record.length)
    return end_record(block, key + record.length, record.value, record.docs)


cdef inline const uint8_t* start_record(
    BlockBuilder block, const uint8_t* key, size_t length
) except NULL nogil:
    """Begin a record, and return its key's copy.

    The block keeps it only if `end_record` follows.
    """
    if unlikely(block.size + length + RECORD_OVERHEAD > block.capacity):
        block._make_room(length + RECORD_OVERHEAD)
    cdef uint8_t* out = put_varint(block.data + block.size, length)
    copy_padded(out, key, length)
    return out


cdef inline bint end_record(
    BlockBuilder block, const uint8_t* key_end, uint64_t value, uint64_t docs
) noexcept nogil:
    cdef uint8_t* out = put_varint(<uint8_t*>key_end, value)
    if block.layout == DOCS:
        out = put_varint(out, docs)
    block.size = out - block.data
    return block.size >= block.target


cdef inline int add_encoded(BlockBuilder block, const uint8_t* record, size_t size) except -1 nogil:
    cdef size_t used = block.size
    if unlikely(used + size > block.capacity):
        block._make_room(size)
    copy_padded(block.data + used, record, size)
    block.size = used + size
    return block.size >= block.target


cdef inline uint8_t* room_in(BlockBuilder block, size_t size) except NULL nogil:
    """Return where `size` more bytes may be written, with padding after them."""
    if unlikely(block.size + size >= block.capacity):
        block._make_room(size + block.size // 2 + 1)
    return block.data + block.size


cdef inline uint8_t* put_bytes(uint8_t* out, const uint8_t* data, size_t size) noexcept nogil:
    memcpy(out, data, size)
    return out + size


cdef inline int append_bytes(BlockBuilder block, const uint8_t* data, size_t size) except -1 nogil:
    block.size = put_bytes(room_in(block, size), data, size) - block.data
    return 0
