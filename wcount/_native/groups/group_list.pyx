"""This builds the list of all groups and reads it beside the sums, for operators/group_list.py.

group_records.pxd describes entries and sums. The list is sorted by label, as each partition's sums
are, so a reducer walks along both at once and never holds the list.
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from ..core.blocks cimport BlockBuilder, refuse_block, room_in
from ..core.keys cimport unlikely
from ..core.records cimport BLOBS, COUNTS, DOCS, Record, add_checked, get_record
from ..rows.batch cimport Batch, BatchBuilder, View, add_key, count_records
from ..rows.cells cimport put_number
from ..rows.row_layout cimport KEY_SEPARATOR
from .group_records cimport (
    FILES, FIRST_FILE, LABEL_SHIFT, LAST_FILE, NEXT_LEVEL, WORDS, Entry, add_entry, get_entry,
    get_pool
)

TALLY_NAMES = ("words", "documents", "lines", "bytes", "files")


@cython.final
cdef class EntryAdder:
    """It adds up the entries of each group. They come by label, and then in the order of the input.

    `levels` has a letter for each part of a label that tells groups apart. Later parts are cut off.

        k  is a key, which is a part of the name.
        h  is a key that only orders the groups.
        d  is a document: a path, and on the next level a part's offset and a place in that part.
           `bases` says by (path, offset) how many documents stand before the part.
    """

    cdef BlockBuilder block, label, name
    cdef Entry open
    cdef bint is_open
    cdef bytes levels, part
    cdef size_t depth
    cdef dict bases
    cdef uint64_t base

    def __init__(self, str levels, dict bases, size_t block_size):
        self.block = BlockBuilder(BLOBS, block_size)
        self.label, self.name = BlockBuilder(BLOBS, 0), BlockBuilder(BLOBS, 0)
        self.levels, self.depth = levels.encode(), len(levels) + levels.count("d")
        self.bases, self.part = bases, b""

    def add(self, bytes block):
        """Return the entries that are complete. An empty block says that no more will come."""
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* level
        cdef const uint8_t* label_end
        cdef size_t _
        cdef Entry entry
        while at < end:
            at = get_entry(at, end, &entry)
            level, label_end = entry.label - 1, entry.label + entry.label_length
            for _ in range(self.depth):
                level = level_end(min(level + 1, label_end), label_end)
            entry.label_length = level - entry.label
            if (
                self.is_open
                and entry.label_length == self.open.label_length
                and not memcmp(entry.label, self.open.label, entry.label_length)
            ):
                add_tallies(self.open.tallies, entry.tallies)
            else:
                self.close()
                self.open, self.is_open = entry, True
                self.open.label = room_in(self.label, entry.label_length + 1)
                memcpy(self.label.data, entry.label, entry.label_length)
        if not block:
            self.close()
        return self.block.take()

    cdef int close(self) except -1:
        if not self.is_open:
            return 0
        cdef const uint8_t* label = self.open.label
        cdef const uint8_t* end = label + self.open.label_length
        cdef const uint8_t* stop
        cdef uint8_t* out = room_in(self.name, self.open.label_length + 32 * self.depth)
        cdef size_t i
        cdef char level
        for level in self.levels:
            stop = level_end(label, end)
            if level != b"h":
                for i in range(<size_t>(stop - label)):
                    out[i] = label[i] - LABEL_SHIFT
                out += stop - label
                if level == b"d":
                    out = self.put_document(out, label, stop, end)
                    stop = level_end(stop + 1, end)
                out[0] = KEY_SEPARATOR
                out += 1
            label = min(stop + 1, end)
        self.open.name, self.open.name_length = self.name.data, max(out - self.name.data - 1, 0)
        self.is_open = False
        return add_entry(self.block, &self.open)

    cdef uint8_t* put_document(
        self, uint8_t* out, const uint8_t* path, const uint8_t* stop, const uint8_t* end
    ) except NULL:
        """Add a colon and the document's number to its path, which the name has up to `out`."""
        cdef uint64_t offset, place
        cdef const uint8_t* part_end = take_number(stop + 1, end, &offset)
        take_number(part_end, end, &place)
        if len(self.part) != part_end - path or memcmp(<char*>self.part, path, part_end - path):
            self.part = path[:part_end - path]
            self.base = self.bases.get(((out - (stop - path))[:stop - path], offset), 0)
        out[0] = b":"
        return put_number(out + 1, self.base + place)


cdef inline const uint8_t* level_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(at, NEXT_LEVEL, end - at)
    return end if found == NULL else found


cdef const uint8_t* take_number(
    const uint8_t* at, const uint8_t* end, uint64_t* number
) except NULL nogil:
    """Read a number of a label, as `labels.numbered` has spelled it."""
    if at >= end or <uint8_t>(at[0] - 48 - LABEL_SHIFT) >= end - at:
        refuse_block()
    cdef size_t i, digits = at[0] - 48 - LABEL_SHIFT
    number[0] = 0
    for i in range(1, digits + 1):
        number[0] = 10 * number[0] + (at[i] - 48 - LABEL_SHIFT)
    return at + 1 + digits


cdef int add_tallies(uint64_t* sums, const uint64_t* more) except -1:
    cdef size_t i
    for i in range(<size_t>FIRST_FILE):
        add_checked(sums + i, more[i])
    if more[<size_t>FILES]:
        sums[<size_t>FILES] -= sums[<size_t>LAST_FILE] == more[<size_t>FIRST_FILE]
        sums[<size_t>FIRST_FILE] = sums[<size_t>FIRST_FILE] or more[<size_t>FIRST_FILE]
        sums[<size_t>LAST_FILE] = more[<size_t>LAST_FILE]
    return 0


def decode_entries(bytes block, uint64_t first):
    """Return a row for each group, numbered from `first`: its label as key, and its tallies."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef size_t i, j, size, rows = count_records(block, BLOBS, &size)
    cdef BatchBuilder out = BatchBuilder(rows, size, FILES + 1)
    cdef Entry entry
    with nogil:
        for i in range(rows):
            at = get_entry(at, end, &entry)
            out.add_name(first + i, entry.name, entry.name_length)
            add_key(out, first + i, entry.label, entry.label_length, end)
            for j in range(<size_t>FILES + 1):
                out.figures[j][i] = entry.tallies[j]
    return out.build(TALLY_NAMES, None)


@cython.final
cdef class GroupCursor:
    """It walks forward through the list. A group's words become the figure `total` of its rows.

    In a list `of_documents`, a row's `docs` say how many documents of that `total` it stands for.
    """

    cdef object blocks
    cdef bytes held
    cdef const uint8_t* start  # This is the current entry, and `at` the next.
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef Record record
    cdef uint64_t passed, total
    cdef bint of_documents
    cdef uint64_t each  # In a pool, each document has the word so often. Otherwise it is 0.

    def __init__(self, blocks, bint of_documents=False):
        self.blocks, self.of_documents = iter(blocks), of_documents

    def decode_sums(self, bytes sums, bint docs):
        """Return the sums as rows. A sum's label may have more levels than that of its group."""
        cdef const uint8_t* at = sums
        cdef const uint8_t* end = at + len(sums)
        cdef const uint8_t* word
        cdef int layout = DOCS if docs else COUNTS
        cdef size_t i, size, rows = count_records(sums, layout, &size)
        cdef BatchBuilder out = BatchBuilder(rows, size, 3)
        cdef Record sum
        with nogil:
            for i in range(rows):
                at = get_record(at, end, layout, &sum)
                if unlikely(not i or not self.holds(&sum)):
                    while not self.holds(&sum):
                        self.advance()
                    self.enter(out)
                word = sum.key + self.record.length
                if unlikely(word[0]):
                    word = <const uint8_t*>memchr(word, 0, sum.key + sum.length - word)
                    if word == NULL:
                        refuse_block()
                add_key(out, self.passed - 1, word + 1, sum.key + sum.length - word - 1, end)
                out.figures[0][i], out.figures[1][i] = sum.value, sum.docs >> 2
                out.figures[2][i] = self.total
                if self.of_documents:
                    out.figures[1][i] = sum.value // self.each if self.each else 1
        return out.build(("count", "docs", "total"), None)

    def described(self, Batch batch not None):
        """Return the rows with the names and totals of their groups."""
        cdef View view
        cdef BatchBuilder out = BatchBuilder(batch.count, 0, 1)
        cdef size_t i
        batch.view(&view, ())
        with nogil:
            for i in range(view.count):
                if not i or view.groups[i] != self.passed - 1:
                    while self.passed <= view.groups[i]:
                        self.advance()
                    self.enter(out)
                out.figures[0][i] = self.total
        figures = batch.figures | {"total": out.buffers[3]}
        return batch.replace(figures=figures, names=out.built_names())

    cdef inline bint holds(self, const Record* sum) noexcept nogil:
        cdef size_t length = self.record.length
        return (
            self.passed and sum.length > length and sum.key[length] <= NEXT_LEVEL
            and not memcmp(sum.key, self.record.key, length)
        )

    cdef int enter(self, BatchBuilder out) except -1 nogil:
        cdef Entry entry
        get_entry(self.start, self.end, &entry)
        self.total, self.each = entry.tallies[<size_t>WORDS], 0
        if self.of_documents:
            get_pool(&entry, &self.total, &self.each)
        return out.add_name(self.passed - 1, entry.name, entry.name_length)

    cdef inline int advance(self) except -1 nogil:
        if self.at == self.end:
            with gil:
                self.held = next(self.blocks, b"")  # A sum with no group is then refused.
                self.at = self.held
                self.end = self.at + len(self.held)
        self.start, self.at = self.at, get_record(self.at, self.end, BLOBS, &self.record)
        if self.at == NULL:
            self.at = self.end
            refuse_block()
        self.passed += 1
        return 0
