from libc.stdint cimport uint8_t, uint32_t

from ..rows.index cimport Index
from ..core.memory cimport Region
from ..core.keys cimport Key

cdef enum:
    WORD_LIMIT = 1 << 16
    OVERLONG = -2

cdef struct Text:
    const uint8_t* data
    size_t size


cdef class Memo:
    cdef object function
    cdef bint is_binary
    cdef Region memory
    cdef size_t size, places, used, count
    cdef Key seed
    cdef bytes last

    cdef bint find(self, const uint8_t* text, size_t size, Text* answer) noexcept nogil
    cdef void store(self, const uint8_t* text, size_t size, Text answer) noexcept nogil
    cdef int recall(self, const uint8_t* text, size_t size, Text* answer) except -1 nogil


cdef class Splitter:
    cdef Memo memo
    cdef object classify
    cdef Region class_memory
    cdef str what
    cdef bytes marker_bytes
    cdef const char* markers

    cdef Py_ssize_t part_size(self, const uint8_t* text, size_t size, bint* special) except -1 nogil


cdef class Normalizer:
    cdef readonly str case
    cdef bint cleans, composes
    cdef object respell
    cdef uint8_t ascii_forms[256]
    cdef Region form_memory

    cpdef str normalize(self, str word)


cdef class Rules:
    cdef readonly bint unicode_words
    cdef public bint marks_unlisted  # A word outside the vocabulary becomes the byte UNLISTED.
    cdef public bint marks_stopwords  # A stop word is kept, and ends in the byte STOP_MARK.
    cdef bint marks_spellings  # A word that the steps change starts with its marked spelling.
    cdef bint filters, verbatim, keeps_small_letters, trims, drops_numbers
    cdef Normalizer normalizer, as_written, accents
    cdef Splitter splitter
    cdef Memo dictionary, steps
    cdef Index stopwords, vocabulary
    cdef size_t min_length
    cdef const uint8_t* ascii_forms

    cdef Py_ssize_t apply(self, const uint8_t* word, size_t length, uint8_t* out) except -1 nogil
