"""Take columns and named fields from lines, for `inputs/line_fields.py`.

Each line is a record, and its fields are found as spans of it. A layout says which lines are good
and gives the named fields. Columns lie between blanks, as in awk, or between separators.
`column_builder.pxd` gives the layout of the results.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from ..core.growing cimport Buffer, append, room_for
from ..core.keys cimport trailing_zeros
from ..core.line_feeds cimport line_feeds
from .access_line cimport ACCESS_FIELDS, parse_access
from .column_builder cimport (
    ColumnBuilder, add_line, begin_column, end_value, free_column, has_lines, take_column
)
from .spans cimport (
    LINE_STRIDE, Place, Span, after_blanks, before, bits_of, far_byte, find_feeds, is_blank,
    next_byte, starts_with,
)
from .syslog_line cimport SYSLOG_FIELDS, is_journal_mark, parse_syslog

from array import array

cdef enum Layout:
    COLUMNS, ACCESS, SYSLOG, MARKED

cdef enum:
    FIRST_NAMED = 1 << 30
    EXCERPT = 256
    WINDOW = 4096  # The line feeds of so many bytes are found at once.
    SHORT = 32  # A value of up to so many bytes is copied without a branch.

cdef struct Choice:
    ColumnBuilder column
    const int64_t* numbers
    size_t count

NAMED = FIRST_NAMED


cdef class LineCutter:
    """It makes a column of each of `choices`, whose numbers give the lines of a record's value.

    0 is the whole line, 1 its first column, -1 its last, and NAMED the layout's first field. In the
    layout "marked", a good line begins with the separator. Of the bad lines, the first `listed` are
    kept in `bad`, each with its number from 1.
    """

    cdef readonly size_t lines  # So many have been cut in all.
    cdef readonly size_t bad_lines
    cdef readonly list bad
    cdef size_t listed, first, too_short, count, last_column
    cdef Layout layout
    cdef int named
    cdef bytes separator
    cdef list numbers
    cdef Choice* choices
    cdef Buffer edges, begun, voids

    def __init__(self, str layout, choices, bytes separator=b"", size_t listed=0):
        cdef const int64_t[::1] numbers
        self.layout = <Layout><int>("columns", "access", "syslog", "marked").index(layout)
        self.separator, self.listed, self.bad = separator, listed, []
        self.numbers = [array("q", [*each, 0]) for each in choices]  # None may be empty.
        self.choices = <Choice*>calloc(len(self.numbers) + 1, sizeof(Choice))
        if self.choices == NULL:
            raise MemoryError()
        for numbers in self.numbers:
            self.choices[self.count].numbers = &numbers[0]
            self.choices[self.count].count = numbers.shape[0] - 1
            self.count += 1
            begin_column(&self.choices[self.count - 1].column)
        fields = {"access": ACCESS_FIELDS, "syslog": SYSLOG_FIELDS}.get(layout, 0)
        for number in [number for each in choices for number in each]:
            if number >= NAMED + fields:
                raise ValueError("the layout has no such field")
            if number >= NAMED:
                self.named |= 1 << (number - NAMED)
            elif number > 0 and not separator:
                self.last_column = max(self.last_column, number)
        room_for(&self.voids, 0)

    def __dealloc__(self):
        for i in range(self.count):
            free_column(&self.choices[i].column)
        free(self.choices)
        free(self.edges.data)
        free(self.begun.data)
        free(self.voids.data)

    @property
    def begun_size(self):
        """The line whose end has not come yet has so many bytes."""
        return self.begun.size

    @property
    def size(self):
        """The records that have not been taken need about so many bytes."""
        cdef size_t i, size = (self.lines - self.first) * sizeof(int64_t)
        for i in range(self.count):
            size += self.choices[i].column.text.size + self.choices[i].column.offsets.size
        return size

    def feed(self, const uint8_t[::1] block):
        """Cut the lines that this block completes, and keep the rest."""
        if not block.shape[0]:
            return
        cdef Place window = &block[0], line = window, end = window + block.shape[0], feed
        cdef bint has_returns = self.layout == COLUMNS and far_byte(line, end, 13) < end
        cdef uint16_t feeds[WINDOW + 1]
        cdef size_t i, size
        while window < end:
            size = min(end - window, <Py_ssize_t>WINDOW)
            for i in range(find_feeds(window, size, 10, feeds)):
                feed = window + feeds[i]
                if self.begun.size or end - feed < LINE_STRIDE:  # The buffer has padding.
                    append(&self.begun, line, feed - line)
                    self.cut_begun(False)
                elif has_returns:
                    self.cut_at_returns(line, feed, False)
                else:
                    self.cut(line, feed, False)
                line = feed + 1
            window += size
        append(&self.begun, line, end - line)

    def finish(self):
        """Cut a last line that has no end."""
        if self.begun.size:
            self.cut_begun(True)

    def take(self):
        """Return each column, the places of the blank and bad lines, and how many lack the text.

        A last line without an end is not said to lack it, as it may still be being written.
        """
        columns = [take_column(&self.choices[i].column, array) for i in range(self.count)]
        voids, too_short = array("q", self.voids.data[:self.voids.size]), self.too_short
        self.first, self.voids.size, self.too_short = self.lines, 0, 0
        return columns, voids, too_short

    cdef int cut_begun(self, bint is_open) except -1:
        cdef Place line = self.begun.data, end = line + self.begun.size
        self.begun.size = 0
        if self.layout == COLUMNS:
            return self.cut_at_returns(line, end, is_open)
        return self.cut(line, end, is_open)

    cdef int cut_at_returns(self, Place line, Place end, bint is_open) except -1:
        """A carriage return ends a line of plain text. In a log, it is part of a message."""
        cdef Place stop = next_byte(line, end, 13)
        while end - stop > 1:
            self.cut(line, stop, False)
            line = stop + 1
            stop = next_byte(line, end, 13)
        return self.cut(line, stop, is_open and stop == end)

    cdef inline int cut(self, Place line, Place end, bint is_open) except -1:
        cdef Span fields[<int>ACCESS_FIELDS]
        cdef Span span
        cdef size_t i, j, found = 0
        cdef int64_t number
        cdef Choice* choice
        cdef bint is_good = True
        self.lines += 1
        if self.layout == MARKED:
            is_good = starts_with(line, end, self.separator, len(self.separator))
            line += len(self.separator) if is_good else 0
        elif self.layout == COLUMNS:
            is_good = after_blanks(line, end) < end
        else:
            while line < end and before(end, 1) == 13:
                end -= 1
            line = after_filler(line, end)
            if self.layout == ACCESS:
                is_good = parse_access(line, end, self.named, fields)
            else:
                is_good = parse_syslog(line, end, fields)
        if not is_good:
            return self.add_void(line, end)
        if self.last_column:
            found = min(2 * self.last_column, <size_t>(end - line)) + LINE_STRIDE
            room_for(&self.edges, found * sizeof(size_t))
            found = find_columns(line, end, self.last_column, <size_t*>self.edges.data)
        for i in range(self.count):
            choice = &self.choices[i]
            for j in range(choice.count):
                number = choice.numbers[j]
                if number >= FIRST_NAMED:
                    span = fields[number - FIRST_NAMED]
                else:
                    span = self.column(line, end, number, found)
                if span.start != NULL:
                    add_span(&choice.column, span)
            is_good = has_lines(&choice.column)
            end_value(&choice.column, not is_good)
            self.too_short += i == 0 and not is_good and not is_open
        return 0

    cdef inline Span column(self, Place line, Place end, int64_t number, size_t found) noexcept:
        cdef size_t* edges = <size_t*>self.edges.data
        if 0 < number <= <int64_t>found:
            return Span(line + edges[2 * number - 2], line + edges[2 * number - 1])
        if not number:
            return Span(line, end)
        if len(self.separator):
            return between(line, end, self.separator, len(self.separator), number)
        return from_the_end(line, end, -number) if number < 0 else Span(NULL, NULL)

    cdef int add_void(self, Place line, Place end) except -1:
        """A line that is no record keeps its place, so that a record's number is its line's."""
        cdef int64_t place = self.lines - 1 - self.first
        append(&self.voids, &place, sizeof(int64_t))
        for i in range(self.count):
            end_value(&self.choices[i].column, True)
        if after_blanks(line, end) == end or (self.layout == SYSLOG and is_journal_mark(line, end)):
            return 0
        if self.bad_lines < self.listed:
            self.bad.append((self.lines, line[:min(end - line, <Py_ssize_t>EXCERPT)]))
        self.bad_lines += 1
        return 0


def count_lines(const uint8_t[::1] text):
    """Count the line feeds."""
    return line_feeds(&text[0], text.shape[0]) if text.shape[0] else 0


cdef inline int add_span(ColumnBuilder* column, Span span) except -1:
    cdef size_t size = span.end - span.start
    if size > SHORT:
        return add_line(column, span.start, size)
    cdef uint8_t* out = room_for(&column.text, SHORT + 1)
    memcpy(out, span.start, SHORT)
    out[size] = 10
    column.text.size += size + 1
    return 0


cdef inline Place after_filler(Place line, Place end) noexcept:
    """A crash leaves NULs before a line, and joining files a byte-order mark."""
    while line < end and line[0] == 0:
        line += 1
    return line + 3 if starts_with(line, end, b"\xef\xbb\xbf", 3) else line


cdef inline size_t find_columns(Place line, Place end, size_t wanted, size_t* edges) noexcept:
    """Store where each column starts and ends, and return how many there are, up to `wanted`."""
    cdef uint64_t filled, changes, was_filled = 0
    cdef size_t at = 0, found = 0, size = end - line
    while at <= size and found < 2 * wanted:
        filled = ~bits_of(line + at, b" ", b"\t")
        if size - at < LINE_STRIDE:
            filled &= (<uint64_t>1 << (size - at)) - 1
        changes, was_filled = filled ^ (filled << 1 | was_filled), filled >> 63
        while changes and found < 2 * wanted:
            edges[found] = at + trailing_zeros(changes)
            changes &= changes - 1
            found += 1
        at += LINE_STRIDE
    return found // 2


cdef Span from_the_end(Place line, Place end, int64_t number) noexcept:
    """Find the column between blanks that is so many from the end."""
    cdef Place start = end
    for _ in range(number):
        end = start
        while end > line and is_blank(before(end, 1)):
            end -= 1
        if end == line:
            return Span(NULL, NULL)
        start = end
        while start > line and not is_blank(before(start, 1)):
            start -= 1
    return Span(start, end)


cdef Span between(
    Place line, Place end, const char* separator, Py_ssize_t size, int64_t number
) noexcept:
    """Find a column between separators. One with a number below 0 is counted from the end."""
    cdef Place stop = next_separator(line, end, separator, size), at = stop
    if number < 0:
        number += 2
        while at < end:
            number += 1
            at = next_separator(at + size, end, separator, size)
    while number > 1 and stop < end:
        line = stop + size
        stop = next_separator(line, end, separator, size)
        number -= 1
    return Span(line, stop) if number == 1 else Span(NULL, NULL)


cdef inline Place next_separator(
    Place at, Place end, const char* separator, Py_ssize_t size
) noexcept:
    at = next_byte(at, end, separator[0])
    while size > 1 and at < end and not starts_with(at, end, separator, size):
        at = next_byte(at + 1, end, separator[0])
    return at
