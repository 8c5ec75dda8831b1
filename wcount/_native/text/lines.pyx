"""This gathers a stream of UTF-8 into whole lines, for the tokenizers that work line by line.

The buffer holds a line feed, the unfinished line, and padding. A subclass finds words in the lines,
and passes their edges to a Tokenizer, which applies the word rules.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy, memmove, memset

from ..core.keys cimport PADDING
from ..core.memory cimport release, reserve
from ..inputs.spans cimport find_feeds
from .line_ends cimport LineEnds, is_line_end, line_ends, next_line_end
from .rules cimport WORD_LIMIT
from .tokenizer cimport Tokenizer
from .utf8 cimport is_continuation

cdef enum:
    BLOCK_SIZE = 1 << 15
    WINDOW = 4096  # The line ends of so many bytes are found at once.


cdef class LineCutter:
    """It feeds a sink. A subclass overrides `take`, and `shorten` for lines of over `longest`."""

    def __init__(self, Tokenizer sink not None, size_t longest):
        self.sink = sink
        sink.pieces_are_words = True
        self.longest = longest
        reserve(&self.memory, longest + BLOCK_SIZE + 3 * PADDING, False)
        self.buffer = self.memory.data + PADDING
        self.memory.data[PADDING - 1] = 10

    def __dealloc__(self):
        release(&self.memory)

    def feed(self, const uint8_t[::1] data):
        """Take more of the text, cut anywhere."""
        cdef size_t at = 0, size = data.shape[0], length, end
        with nogil:
            while at < size:
                length = min(size - at, <size_t>BLOCK_SIZE)
                memcpy(self.buffer + self.held, &data[at], length)
                at += length
                end = self.held + length
                while end > self.held and not is_line_end(self.buffer[end - 1]):
                    end -= 1
                if end > self.held:
                    take_lines(self, self.buffer, end)
                    self.held = self.held + length - end
                    memmove(self.buffer, self.buffer + end, self.held)
                else:
                    self.held += length
                if self.held > self.longest:
                    with gil:
                        self.shorten()

    def end_text(self):
        """Take the last line, even if it has no line end."""
        cdef bint by_line = self.sink.by_line
        if self.held:
            self.buffer[self.held] = 10
            self.sink.by_line = False  # The line end is not the text's own.
            with nogil:
                take_lines(self, self.buffer, self.held + 1)
            self.sink.by_line = by_line
        self.held = 0

    cdef int take(self, const uint8_t* text, size_t size) except -1 nogil:
        """Find the words in whole lines. A line end stands before the text, and padding after."""
        with gil:
            raise NotImplementedError

    cdef int shorten(self) except -1:
        raise NotImplementedError


cdef int take_lines(LineCutter self, const uint8_t* text, size_t size) except -1 nogil:
    cdef size_t start = 0, end
    cdef LineEnds ends
    if self.ends_lines or not self.sink.by_line:
        return self.take(text, size)
    ends = line_ends(text, size)
    while start < size:
        end = next_line_end(&ends, start) + 1
        self.take(text + start, end - start)
        self.sink.end_line()
        start = end
    return 0


@cython.final
cdef class WholeLines(LineCutter):
    """Each line that is not empty is a word."""

    def __init__(self, Tokenizer sink):
        LineCutter.__init__(self, sink, 2 * WORD_LIMIT)

    cdef int take(self, const uint8_t* text, size_t size) except -1 nogil:
        cdef uint16_t ends[WINDOW + 1]
        cdef size_t i, end, start = 0, window = 0
        while window < size:
            for i in range(find_feeds(text + window, min(size - window, <size_t>WINDOW), 13, ends)):
                end = window + ends[i]
                if end > start:
                    add_word(self, text, start, end)
                start = end + 1
            window += WINDOW
        return pass_on(self, text)

    cdef int shorten(self) except -1:
        """The line will be left out. Keep only its last character, and that it is too long."""
        cdef size_t last = self.held - 1
        while last > self.held - 4 and is_continuation(self.buffer[last]):
            last -= 1
        memset(self.buffer, b"x", WORD_LIMIT + 1)
        memmove(self.buffer + WORD_LIMIT + 1, self.buffer + last, self.held - last)
        self.held = WORD_LIMIT + 1 + self.held - last
        return 0
