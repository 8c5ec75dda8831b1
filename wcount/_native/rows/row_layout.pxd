# This is how a row lies in a run, for every result but the plain list.
#
# A row is a record of the layout BLOBS. Its key is the number of its group, its rank and its text,
# spelled so that the order of their bytes is the order of the list:
#
#   the width of the group's number, and that number, big-endian
#   255 less the rank; or for a large rank, 15 less its width, and its complement, big-endian
#   the text
#
# Its blob is the number of its figures, those as varints, and the name of its group. A name with
# several keys has KEY_SEPARATOR between them.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from ..core.blocks cimport refuse_block
from ..core.keys cimport byte_swapped, leading_zeros, unlikely
from ..core.records cimport BLOBS, Record, get_record, get_varint

cdef enum:
    SMALL_RANK = 240
    MOST_FIGURES = 12
    ROW_OVERHEAD = 64 + 10 * MOST_FIGURES
    KEY_SEPARATOR = 255

cdef enum:  # The rows of a word list start with these figures.
    COUNT
    DOCS_OF_WORD

cdef struct Row:
    uint64_t group
    uint64_t rank
    const uint8_t* word
    size_t word_length
    const uint8_t* blob
    size_t blob_size


cdef inline size_t width_of(uint64_t value) noexcept nogil:
    return 8 - leading_zeros(value | 1) // 8


cdef inline uint8_t* put_big_endian(uint8_t* out, uint64_t value, size_t width) noexcept nogil:
    """It writes 8 bytes, of which the caller keeps `width`."""
    value = byte_swapped(value << (64 - 8 * width & 63))
    memcpy(out, &value, 8)
    return out + width


cdef inline uint64_t big_endian(const uint8_t* at, size_t width, uint8_t flip) noexcept nogil:
    cdef uint64_t value = 0
    cdef size_t i
    for i in range(width):
        value = value << 8 | <uint8_t>(at[i] ^ flip)
    return value


cdef inline const uint8_t* get_row(
    const uint8_t* at, const uint8_t* end, Row* row
) except NULL nogil:
    cdef Record record
    cdef size_t width
    end = get_record(at, end, BLOBS, &record)
    if end == NULL or record.length < 3 or not record.value or record.key[0] + 2u > record.length:
        refuse_block()
    at = record.key + 1 + record.key[0]
    row.group = big_endian(record.key + 1, record.key[0], 0)
    row.rank = 255 - at[0]
    at += 1
    if unlikely(row.rank >= SMALL_RANK):
        width = row.rank - SMALL_RANK
        if width > <size_t>(record.key + record.length - at):
            refuse_block()
        row.rank = big_endian(at, width, 255)
        at += width
    row.word, row.word_length = at, record.key + record.length - at
    row.blob, row.blob_size = end - record.value, record.value
    return end


cdef inline const uint8_t* get_figures(const Row* row, uint64_t* figures) except NULL nogil:
    """Return where the name starts."""
    cdef const uint8_t* at = row.blob + 1
    cdef size_t i
    if row.blob[0] > MOST_FIGURES:
        refuse_block()
    for i in range(<size_t>row.blob[0]):
        at = get_varint(at, row.blob + row.blob_size, figures + i)
        if at == NULL:
            refuse_block()
    return at
