# These are the records that map tasks write in a count by group.
#
# A group's *label* is its name in UTF-8, with 2 added to each byte. That keeps the order and frees
# two bytes: 0 ends a label, and 1, which was 255, separates its *levels*. Each key of --by is a
# level, and so is the document where a measure needs that.
#
#   a sum      has the layout COUNTS or DOCS. Its key is the label, a 0, and the word. The word
#              alone chooses the partition, so one reducer sees a word in all groups.
#   an entry   has the layout BLOBS, and describes a group. Its key is the label, and its blob is
#              TALLIES varints and then the name. A group's number is its place in the sorted list
#              of all entries.
#
# Where count/pools.pyx is to tell documents apart, their level is announced empty. It then becomes
# POOL and two numbers, a document's size and a word's count in it; or LONG_DOCUMENT and a name.

from libc.stdint cimport uint8_t, uint64_t

from ..core.blocks cimport BlockBuilder, put_bytes, refuse_block, room_in
from ..core.records cimport BLOBS, Record, get_record, get_varint, put_varint

cdef enum:
    LABEL_SHIFT = 2
    NEXT_LEVEL = 1
    NAME_LIMIT = 1 << 16
    POOL = 2
    LONG_DOCUMENT = 3
    POOL_SUFFIX = 5  # Each of the numbers takes two digits of base 128, shifted as a name is.
    LARGEST_POOLED = 1 << 13

cdef enum:
    WORDS
    DOCUMENTS
    LINES
    BYTES
    FILES
    # The format has room for two more tallies here, which are always 0.
    FIRST_FILE = FILES + 3  # These digests name the only files that a neighbouring spill can share.
    LAST_FILE
    TALLIES

cdef struct Entry:
    const uint8_t* label
    size_t label_length
    uint64_t tallies[TALLIES]
    const uint8_t* name
    size_t name_length


cdef inline uint8_t* put_pool(uint8_t* out, size_t size, size_t count) noexcept nogil:
    out[0] = POOL
    out[1], out[2] = LABEL_SHIFT + (size >> 7), LABEL_SHIFT + (size & 127)
    out[3], out[4] = LABEL_SHIFT + (count >> 7), LABEL_SHIFT + (count & 127)
    return out + POOL_SUFFIX


cdef inline void get_pool(const Entry* entry, uint64_t* size, uint64_t* count) noexcept nogil:
    """Store the two numbers if the entry, from a list of documents, is that of a pool."""
    cdef const uint8_t* at = entry.label + entry.label_length - POOL_SUFFIX
    if entry.label_length > POOL_SUFFIX and (at - 1)[0] == NEXT_LEVEL and at[0] == POOL:
        size[0] = (at[1] - LABEL_SHIFT << 7) + at[2] - LABEL_SHIFT
        count[0] = (at[3] - LABEL_SHIFT << 7) + at[4] - LABEL_SHIFT


cdef inline const uint8_t* get_entry(
    const uint8_t* at, const uint8_t* end, Entry* entry
) except NULL nogil:
    cdef Record record
    cdef size_t i
    end = get_record(at, end, BLOBS, &record)
    if end == NULL:
        refuse_block()
    entry.label, entry.label_length = record.key, record.length
    at = end - record.value
    for i in range(<size_t>TALLIES):
        at = get_varint(at, end, entry.tallies + i)
        if at == NULL:
            refuse_block()
    entry.name, entry.name_length = at, end - at
    return end


cdef inline int add_entry(BlockBuilder block, const Entry* entry) except -1 nogil:
    """Return 1 once the block is full."""
    cdef uint8_t tallies[10 * TALLIES]
    cdef uint8_t* out = tallies
    cdef size_t i
    for i in range(<size_t>TALLIES):
        out = put_varint(out, entry.tallies[i])
    cdef size_t size = out - &tallies[0]
    out = room_in(block, entry.label_length + size + entry.name_length + 20)
    out = put_bytes(put_varint(out, entry.label_length), entry.label, entry.label_length)
    out = put_bytes(put_varint(out, size + entry.name_length), tallies, size)
    block.size = put_bytes(out, entry.name, entry.name_length) - block.data
    return block.size >= block.target
