"""This turns blocks of records into text for the writers, and into columns or tuples for Python.

A block is a plain list (records.pxd) or labelled rows (row_layout.pxd). A row of text is its cells,
with a fixed *mark* before each and after the last, which is how TSV, CSV and JSON differ.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memcpy, memset

from ..core.blocks cimport refuse_block
from ..core.keys cimport load, trailing_zeros
from ..core.records cimport BLOBS, COUNTS, DOCS, RECORD_OVERHEAD, Record, get_record, put_record
from . cimport row_layout as labelled
from .cells cimport (
    LONGEST_ESCAPE, LONGEST_NUMBER, breaks_tsv, put_csv_word, put_json_word, put_number, put_rate,
    put_real, put_tsv_word
)

from wcount.errors import StorageError

cdef enum Spelling:
    TSV
    CSV
    JSON

cdef enum Source:
    GROUP  # These five are read from the record.
    WORD
    COUNT
    DOCUMENTS
    RATE
    TEXT  # These three are read from a column that is given beside the block.
    WHOLE
    REAL

cdef enum:
    WIDE_COPY = 16  # Most words fit, and a copy of fixed size has no branch to mispredict.
    MOST_CELLS = 32
    LANES = 16
    STRETCH = 128 * LANES

cdef struct Cell:
    Source source
    const char* mark  # This stands before the cell, and has WIDE_COPY bytes of padding.
    size_t mark_size
    const uint8_t* data
    const int64_t* offsets

SPELLINGS = {"tsv": TSV, "csv": CSV, "json": JSON}
SOURCES = {
    "group": GROUP, "word": WORD, "count": COUNT, "docs": DOCUMENTS, "rate": RATE,
    "text": TEXT, "whole": WHOLE, "real": REAL,
}
WIDER_ROWS = ["word", "count"], ["word", "count", "docs"]


cdef int fail_damaged() except -1 with gil:
    raise StorageError("a block of rows is damaged")


@cython.final
cdef class Formatter:
    """It formats blocks for one thread. `marks` stand before each cell, and after a row's last."""

    cdef Spelling spelling
    cdef Cell cells[MOST_CELLS + 1]
    cdef size_t width, frame, capacity
    cdef size_t keys  # This many cells hold the parts of a group's name.
    cdef list padded_marks
    cdef int layout
    cdef bint is_labelled
    # Rows of a word, a tab and a count are the usual ones, and have their own loop.
    cdef bint is_bare
    cdef bint is_wider  # So do those rows with a group or documents added.
    cdef uint64_t total
    cdef uint8_t* text

    def __cinit__(self, str spelling, list marks, list sources, int layout, uint64_t total):
        if not len(marks) - 1 == len(sources) <= MOST_CELLS:
            raise ValueError("a row has too many cells, or not a mark around each")
        self.spelling = SPELLINGS[spelling]
        self.layout = layout
        self.total = total
        self.width = len(sources)
        self.frame = sum(map(len, marks)) + self.width * LONGEST_NUMBER + WIDE_COPY
        self.keys = sources.count("group")
        self.is_labelled = layout == BLOBS and "word" in sources
        if self.spelling == TSV and marks == [b"", *[b"\t"] * (len(sources) - 1), b"\n"]:
            self.is_bare = layout == COUNTS and sources == ["word", "count"]
            self.is_wider = layout != COUNTS and sources[self.keys:] in WIDER_ROWS
        self.padded_marks = [mark + bytes(WIDE_COPY) for mark in marks]
        for i in range(self.width + 1):
            self.cells[i].mark = self.padded_marks[i]
            self.cells[i].mark_size = len(marks[i])
        for i in range(self.width):
            self.cells[i].source = SOURCES[sources[i]]

    def __dealloc__(self):
        free(self.text)

    def format(self, bytes block, list values=None):
        """Return the text. `values` has a column for each cell that the records do not hold."""
        cdef size_t size = self.fill(block, values)
        return PyBytes_FromStringAndSize(<char*>self.text, size)

    def size(self, bytes block, list values=None):
        """Return the length of what `format` gives."""
        cdef const uint8_t* start = block
        cdef const uint8_t* end = start + len(block)
        cdef Py_ssize_t size = 0
        if self.is_bare:
            with nogil:
                size = bare_size(start, end)
        return size or self.fill(block, values)

    cdef Py_ssize_t fill(self, bytes block, list values) except -1:
        cdef const uint8_t* start = block
        cdef const uint8_t* end = start + len(block)
        cdef size_t i, rows = <size_t>-1
        cdef Py_ssize_t size = 0
        cdef bytes data, offsets
        if values is not None and <size_t>len(values) != self.width:
            raise ValueError("there are not as many columns as cells in a row")
        for i in range(self.width):
            if self.cells[i].source == TEXT:
                offsets, data = values[i]
                self.cells[i].offsets = <const int64_t*><const char*>offsets
                self.cells[i].data = data
                rows = min(rows, <size_t>len(offsets) // 8 - 1)
            elif self.cells[i].source > TEXT:
                data = values[i]
                self.cells[i].data = data
                rows = min(rows, <size_t>len(data) // 8)
        with nogil:
            if self.is_bare:
                size = self.put_bare_rows(start, end)
            elif self.is_wider:
                size = self.put_wider_rows(start, end)
            if not size:
                size = self.put_rows(start, end, rows)
        return size

    cdef Py_ssize_t put_bare_rows(self, const uint8_t* at, const uint8_t* end) except -1 nogil:
        """Write words and counts, and return their size, or 0 if a word needs an escape."""
        # A record's text is at most three times its size, as a byte of a count makes three digits.
        cdef uint8_t* out = self.room(0, 3 * (end - at) + 2 * WIDE_COPY)
        cdef size_t rows = 0
        cdef Record record
        while at < end:
            at = next_count(at, end, &record)
            out = put_number(put_bare_cell(out, record.key, record.length, end), record.value)
            out[0] = 10
            out += 1
            rows += 1
        return out - self.text if count_breaks(self.text, out) == 2 * rows else 0

    cdef Py_ssize_t put_wider_rows(self, const uint8_t* at, const uint8_t* end) except -1 nogil:
        """Do as `put_bare_rows` does, for rows with a group, documents or both."""
        cdef uint8_t* out = self.room(0, 3 * (end - at) + 2 * WIDE_COPY)
        cdef const uint8_t* name
        cdef const uint8_t* following
        cdef bint has_docs = self.cells[self.width - 1].source == DOCUMENTS
        cdef size_t rows = 0
        cdef Record record
        cdef size_t i
        while at < end:
            following = next_short_row(at, end, &record, &name) if self.is_labelled else NULL
            at = self.next_row(at, end, &record, &name) if following == NULL else following
            if self.keys:
                out = put_bare_cell(out, name, at - name, end)
                for i in range(2, <size_t>(at - name + 2) * (self.keys > 1)):
                    if (out - i)[0] == labelled.KEY_SEPARATOR:
                        (out - i)[0] = 9
            out = put_number(put_bare_cell(out, record.key, record.length, end), record.value)
            if has_docs:
                out[0] = 9
                out = put_number(out + 1, record.docs >> 2)
            out[0] = 10
            out += 1
            rows += 1
        return out - self.text if count_breaks(self.text, out) == self.width * rows else 0

    cdef inline const uint8_t* next_row(
        self, const uint8_t* at, const uint8_t* end, Record* record, const uint8_t** name
    ) except NULL nogil:
        """Read any row as a plain list's record. Its group's name reaches to the row's end."""
        cdef uint64_t figures[labelled.MOST_FIGURES]
        cdef labelled.Row row
        if not self.is_labelled:
            name[0] = next_record(at, end, self.layout, record)
            return name[0]
        at = labelled.get_row(at, end, &row)
        name[0] = labelled.get_figures(&row, figures)
        if row.blob[0] <= labelled.DOCS_OF_WORD:
            refuse_block()
        record.key, record.length = row.word, row.word_length
        record.value = figures[<size_t>labelled.COUNT]
        record.docs = figures[<size_t>labelled.DOCS_OF_WORD] << 2
        return at

    cdef Py_ssize_t put_rows(
        self, const uint8_t* at, const uint8_t* end, size_t rows
    ) except -1 nogil:
        cdef uint8_t* out = self.room(0, self.frame)
        cdef const Cell* cell
        cdef const int64_t* ends
        cdef const uint8_t* stop
        cdef const uint8_t* name
        cdef size_t i, row = 0
        cdef Record record
        while at < end:
            at = self.next_row(at, end, &record, &name)
            if row == rows:
                fail_damaged()
            out = self.room(out - self.text, self.frame)
            for i in range(self.width):
                cell = self.cells + i
                out = put_mark(out, cell)
                if cell.source == WORD:
                    out = self.put_word(out, record.key, record.length)
                elif cell.source == COUNT:
                    out = put_number(out, record.value)
                elif cell.source == GROUP:
                    stop = NULL
                    if self.keys > 1:
                        stop = <const uint8_t*>memchr(name, labelled.KEY_SEPARATOR, at - name)
                    out = self.put_word(out, name, (at if stop == NULL else stop) - name)
                    name = at if stop == NULL else stop + 1
                elif cell.source == DOCUMENTS:
                    out = put_number(out, record.docs >> 2)
                elif cell.source == RATE:
                    out = put_rate(out, record.value, self.total)
                elif cell.source == TEXT:
                    ends = cell.offsets + row
                    out = self.put_word(out, cell.data + ends[0], ends[1] - ends[0])
                elif cell.source == WHOLE:
                    out = put_number(out, (<const uint64_t*>cell.data)[row])
                else:
                    out = put_real(out, (<const double*>cell.data)[row])
            out = put_mark(out, self.cells + self.width)
            row += 1
        return out - self.text

    cdef inline uint8_t* put_word(
        self, uint8_t* out, const uint8_t* word, size_t length
    ) except NULL nogil:
        out = self.room(out - self.text, length * LONGEST_ESCAPE + self.frame)
        if self.spelling == TSV:
            if length >= WIDE_COPY and not has_breaks(word, length):  # Paths take this short cut.
                memcpy(out, word, length)
                return out + length
            return put_tsv_word(out, word, length)
        if self.spelling == CSV:
            return put_csv_word(out, word, length)
        return put_json_word(out, word, length)

    cdef inline uint8_t* room(self, size_t used, size_t more) except NULL nogil:
        cdef uint8_t* text = self.text
        if used + more > self.capacity:
            text = <uint8_t*>realloc(text, 2 * used + more)
            if text == NULL:
                with gil:
                    raise MemoryError
            self.text, self.capacity = text, 2 * used + more
        return text + used


cdef inline uint8_t* put_mark(uint8_t* out, const Cell* cell) noexcept nogil:
    if cell.mark_size <= WIDE_COPY:
        memcpy(out, cell.mark, WIDE_COPY)
    else:
        memcpy(out, cell.mark, cell.mark_size)
    return out + cell.mark_size


cdef inline uint8_t* put_bare_cell(
    uint8_t* out, const uint8_t* text, size_t length, const uint8_t* end
) noexcept nogil:
    """Copy a text from a block with no escapes, and add a tab."""
    if length <= 2 * WIDE_COPY and end - text >= 2 * WIDE_COPY:
        memcpy(out, text, 2 * WIDE_COPY)
    else:
        memcpy(out, text, length)
    out[length] = 9
    return out + length + 1


cdef inline bint has_breaks(const uint8_t* text, size_t length) noexcept nogil:
    """Tell whether a text of at least WIDE_COPY bytes holds a tab or a line end."""
    cdef uint8_t found = 0
    cdef const uint8_t* stretch
    cdef size_t i, start = 0
    while start < length:
        stretch = text + min(start, length - WIDE_COPY)
        for i in range(<size_t>WIDE_COPY):
            found |= breaks_tsv(stretch[i])
        start += WIDE_COPY
    return found


cdef size_t count_breaks(const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Count tabs and line ends. Each lane sums in a byte, which compilers turn into vector code."""
    cdef uint8_t sums[LANES]
    cdef const uint8_t* stop
    cdef size_t breaks = 0, i
    while end - at >= LANES:
        memset(sums, 0, LANES)
        stop = at + min(<size_t>(end - at) // LANES * LANES, <size_t>STRETCH)
        while at < stop:
            for i in range(<size_t>LANES):
                sums[i] += breaks_tsv(at[i])
            at += LANES
        for i in range(<size_t>LANES):
            breaks += sums[i]
    for i in range(<size_t>(end - at)):
        breaks += breaks_tsv(at[i])
    return breaks


cdef Py_ssize_t bare_size(const uint8_t* at, const uint8_t* end) except -1 nogil:
    """Return the size of the rows' text, in which each escape adds one byte.

    Only the last byte of a varint can be mistaken for a tab or a line end.
    """
    cdef size_t size = count_breaks(at, end)
    cdef Record record
    while at < end:
        at = next_count(at, end, &record)
        size += record.length + 3 - breaks_tsv((record.key - 1)[0]) - breaks_tsv((at - 1)[0])
        while record.value >= 10:
            record.value //= 10
            size += 1
    return size


cdef inline const uint8_t* next_count(
    const uint8_t* at, const uint8_t* end, Record* record
) except NULL nogil:
    """Read a record, with a short cut for the usual one: a short word and a small count."""
    cdef size_t length = at[0]
    if length < 128 and length + 1 < <size_t>(end - at) and at[length + 1] < 128:
        record.key, record.length, record.value = at + 1, length, at[length + 1]
        return at + length + 2
    return next_record(at, end, COUNTS, record)


cdef inline const uint8_t* next_short_row(
    const uint8_t* at, const uint8_t* end, Record* record, const uint8_t** name
) noexcept nogil:
    """Do as `next_row` does for the usual row, a short one with small counts, or give NULL."""
    cdef size_t length = at[0], start, ends
    if length >= 128 or length + 16 >= <size_t>(end - at):
        return NULL
    cdef const uint8_t* blob = at + length + 2
    cdef size_t size = (blob - 1)[0]
    # A bit marks the last byte of each figure. The third figure, the group's size, is passed over.
    ends = ~load(blob + 3) & 0x8080808080808080ULL
    start = 2 + at[1]
    if (
        start > length or at[start] <= 255 - labelled.SMALL_RANK or blob[0] != 3 or not ends
        or size | blob[1] | blob[2] >= 128 or size > <size_t>(end - blob)
        or <size_t>trailing_zeros(ends) // 8 + 4 > size
    ):
        return NULL
    record.key, record.length = at + start + 1, length - start
    record.value, record.docs = blob[1], blob[2] << 2
    name[0] = blob + 4 + trailing_zeros(ends) // 8
    return blob + size


cdef inline const uint8_t* next_record(
    const uint8_t* at, const uint8_t* end, int layout, Record* record
) except NULL nogil:
    at = get_record(at, end, layout, record)
    if at == NULL:
        fail_damaged()
    return at


def decode(bytes block, bint docs):
    """Return the rows of a block as (word, count) or (word, count, docs)."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef Record record
    cdef list rows = []
    while at < end:
        at = next_record(at, end, DOCS if docs else COUNTS, &record)
        word = PyUnicode_DecodeUTF8(<const char*>record.key, record.length, NULL)
        rows.append((word, record.value, record.docs >> 2) if docs else (word, record.value))
    return rows


def encode_rows(rows, bint docs):
    """Return the block that `decode` turns into these rows."""
    cdef bytearray block = bytearray()
    cdef size_t used = 0
    cdef bytes word
    cdef uint8_t* start
    cdef Record record
    for row in rows:
        word = row[0].encode()
        record.key = word
        record.length = len(word)
        record.value = row[1]
        record.docs = row[2] << 2 if docs else 0
        if used + record.length + RECORD_OVERHEAD > <size_t>len(block):
            block += bytes(used + record.length + RECORD_OVERHEAD)
        start = block
        used = put_record(start + used, DOCS if docs else COUNTS, &record) - start
    return bytes(block[:used])


def without_docs(bytes block):
    """Return the same rows without their numbers of documents."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef bytearray result = bytearray(len(block))
    cdef uint8_t* start = result
    cdef uint8_t* out = start
    cdef Record record
    while at < end:
        at = next_record(at, end, DOCS, &record)
        out = put_record(out, COUNTS, &record)
    return start[:out - start]


def boundary(bytes block, int layout, size_t position):
    """Return the start of the first record at or after `position`, or else the block's end."""
    cdef const uint8_t* start = block
    cdef const uint8_t* end = start + len(block)
    cdef const uint8_t* at = start
    cdef Record record
    with nogil:
        while at < end and <size_t>(at - start) < position:
            at = next_record(at, end, layout, &record)
    return at - start


def columns(bytes block, bint docs):
    """Return buffers for Arrow and numpy: int64 offsets, the words, and uint64 counts and docs."""
    cdef const uint8_t* start = block
    cdef const uint8_t* at = start
    cdef const uint8_t* end = at + len(block)
    cdef Record record
    cdef size_t rows = 0, size = 0, row
    with nogil:
        while at < end:
            at = next_record(at, end, DOCS if docs else COUNTS, &record)
            rows += 1
            size += record.length
    offset_buffer = PyBytes_FromStringAndSize(NULL, 8 * (rows + 1))
    word_buffer = PyBytes_FromStringAndSize(NULL, size)
    count_buffer = PyBytes_FromStringAndSize(NULL, 8 * rows)
    docs_buffer = PyBytes_FromStringAndSize(NULL, 8 * rows if docs else 0)
    cdef int64_t* offsets = <int64_t*>PyBytes_AS_STRING(offset_buffer)
    cdef char* words = PyBytes_AS_STRING(word_buffer)
    cdef uint64_t* counts = <uint64_t*>PyBytes_AS_STRING(count_buffer)
    cdef uint64_t* documents = <uint64_t*>PyBytes_AS_STRING(docs_buffer)
    with nogil:
        at = start
        offsets[0] = 0
        for row in range(rows):
            at = next_record(at, end, DOCS if docs else COUNTS, &record)
            memcpy(words + offsets[row], record.key, record.length)
            offsets[row + 1] = offsets[row] + record.length
            counts[row] = record.value
            if docs:
                documents[row] = record.docs >> 2
    return offset_buffer, word_buffer, count_buffer, docs_buffer if docs else None
