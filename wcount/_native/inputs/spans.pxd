# A span is a stretch of a line, and these are the searches that the parsers of lines share.
#
# A search looks from `at` up to `end`, and returns `end` if it finds nothing.

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memcmp

from ..core.keys cimport load, trailing_zeros

ctypedef const uint8_t* Place

cdef struct Span:
    Place start  # This is NULL if the line lacks the field.
    Place end


cdef extern from "line_searches.h" nogil:
    enum:
        LINE_STRIDE  # So many bytes after a line must be readable.
    Place next_byte(Place at, Place end, uint8_t byte)
    Place far_byte(Place at, Place end, uint8_t byte)  # This one reads nothing past `end`.
    uint64_t bits_of(Place text, uint8_t one, uint8_t other)
    size_t find_feeds(Place text, size_t size, uint8_t other, uint16_t* places)


cdef inline uint8_t before(Place at, int distance) noexcept nogil:
    return (at - distance)[0]


cdef inline bint starts_with(Place at, Place end, const char* text, Py_ssize_t size) noexcept nogil:
    return end - at >= size and memcmp(at, text, size) == 0


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - 48) < 10


cdef inline bint is_capital(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - 65) < 26


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return is_capital(byte & ~32)


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == 32 or byte == 9


cdef inline Place after_digits(Place at, Place end) noexcept nogil:
    while at < end and is_digit(at[0]):
        at += 1
    return at


cdef inline Place after_number(Place at, Place end) noexcept nogil:
    """Do the same with no branch on the number of digits, where there are under eight."""
    cdef uint64_t word = load(at) ^ 0x3030303030303030ULL
    cdef uint64_t others = (word | word + 0x7676767676767676ULL) & 0x8080808080808080ULL
    return min(at + trailing_zeros(others) // 8, end) if others else after_digits(at, end)


cdef inline Place after_blanks(Place at, Place end) noexcept nogil:
    while at < end and is_blank(at[0]):
        at += 1
    return at
