"""A batch holds some thousands of rows column by column. Every operator takes and gives batches.

A row has the number of its group, a key, named figures and a rank. A column of numbers is bytes
with a uint64 for each row, so numpy can read it as it is. A column of texts is int64 offsets and
padded UTF-8, as in Arrow. Names are kept once for each stretch of one group's rows: as a column
of those groups' numbers, and a column of texts.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memset

from ..core.blocks cimport BlockBuilder, add_record, append_bytes, refuse_block, room_in
from ..core.keys cimport PADDING, Key, hash_padded, partition_seed, scaled
from ..core.records cimport BLOBS, COUNTS, DOCS, Record, add_checked, get_record
from .row_layout cimport KEY_SEPARATOR, MOST_FIGURES, Row, get_figures, get_row

cdef tuple NO_NAMES = (bytes(8), bytes(16), bytes(PADDING))


cdef inline bytes unfilled(size_t size):
    return PyBytes_FromStringAndSize(NULL, size)


cdef inline uint64_t* numbers_in(bytes column) noexcept:
    return <uint64_t*>PyBytes_AS_STRING(column)


cdef bytes checked_numbers(bytes column, size_t count):
    if <size_t>len(column) != 8 * count:
        raise ValueError("a column has not one number for each row")
    return column


cdef tuple checked_texts(bytes offsets, bytes text, size_t count):
    cdef const int64_t* ends = <const int64_t*>numbers_in(checked_numbers(offsets, count + 1))
    cdef size_t i
    cdef bint falls = ends[0] < 0
    for i in range(count):
        falls |= ends[i + 1] < ends[i]
    if falls or ends[count] > len(text):
        raise ValueError("the offsets lie outside the texts")
    return offsets, text if ends[count] + PADDING <= len(text) else text + bytes(PADDING)


@cython.final
cdef class Batch:
    """A batch never changes. With no `keys`, every key is empty."""

    def __init__(self, bytes groups, keys, dict figures, names=None, bytes ranks=None):
        self.groups, self.count = groups, len(groups) // 8
        keys = keys or (bytes(len(groups) + 8), b"")
        self.keys = checked_texts(keys[0], keys[1], self.count)
        self.figures = {name: checked_numbers(each, self.count) for name, each in figures.items()}
        self.ranks = ranks if ranks is None else checked_numbers(ranks, self.count)
        if names is not None and names[0]:
            self.names = (names[0], *checked_texts(names[1], names[2], len(names[0]) // 8))

    def __len__(self):
        return self.count

    def replace(self, **columns):
        own = {"groups": self.groups, "keys": self.keys, "figures": self.figures}
        return Batch(**{**own, "names": self.names, "ranks": self.ranks, **columns})

    def with_figures(self, **figures):
        return self.replace(figures=self.figures | figures)

    def encode(self, figures):
        """Return a block of the rows with these figures, as row_layout.pxd describes it."""
        cdef View view
        cdef BlockBuilder block = BlockBuilder(BLOBS, 16 * self.count + len(self.keys[1]))
        cdef size_t i
        self.view(&view, figures)
        with nogil:
            for i in range(view.count):
                block.size = put_row(room_in(block, row_room(&view, i)), &view, i) - block.data
        return block.take()

    def packed(self, bint docs):
        """Return the rows as a block of a plain list."""
        cdef View view
        cdef BlockBuilder block = BlockBuilder(DOCS if docs else COUNTS, 32 * self.count)
        cdef Record record
        cdef size_t i
        self.view(&view, ("count", "docs" if docs else "count"))
        block.target += len(self.keys[1])
        for i in range(view.count):
            record = Record(view.keys + view.key_ends[i], key_length(&view, i), 0, 0)
            record.value, record.docs = view.figures[0][i], view.figures[1][i] << 2
            add_record(block, &record)
        return block.take()

    def where(self, const uint8_t[::1] mask):
        """Keep the rows whose byte in `mask` is not 0."""
        cdef View view
        cdef size_t i, j, row, count = 0, size = 0
        self.view(&view, self.figures)
        if <size_t>mask.shape[0] != view.count:
            raise ValueError("the mask has not one byte for each row")
        for i in range(view.count):
            count += mask[i] != 0
            size += key_length(&view, i) * (mask[i] != 0)
        if count == view.count:
            return self
        cdef BatchBuilder out = BatchBuilder(count, size, view.width)
        ranks = None if view.ranks == NULL else unfilled(8 * count)
        cdef uint64_t* kept_ranks = NULL if view.ranks == NULL else numbers_in(ranks)
        with nogil:
            for i in range(view.count):
                if mask[i]:
                    row = copy_key(out, &view, i)
                    for j in range(view.width):
                        out.figures[j][row] = view.figures[j][i]
                    if kept_ranks != NULL:
                        kept_ranks[row] = view.ranks[i]
        batch = out.build(self.figures, ranks)
        batch.names = self.names
        return batch

    def between(self, size_t start, size_t end):
        """Keep the rows from the place `start` up to `end`."""
        cdef size_t i, last = 8 * end
        cdef const int64_t* ends = <const int64_t*>numbers_in(self.keys[0])
        if not start <= end <= self.count:
            raise IndexError("there are no such rows")
        offsets = unfilled(8 * (end - start + 1))
        for i in range(start, end + 1):
            numbers_in(offsets)[i - start] = ends[i] - ends[start]
        return Batch(
            self.groups[8 * start:last], (offsets, self.keys[1][ends[start]:ends[end]]),
            {name: each[8 * start:last] for name, each in self.figures.items()}, self.names,
            self.ranks and self.ranks[8 * start:last]
        )

    def at_least(self, str figure, uint64_t least):
        cdef const uint64_t* values = numbers_in(self.figures[figure])
        cdef bytearray mask = bytearray(self.count)
        cdef char* out = mask
        cdef size_t i
        for i in range(self.count):
            out[i] = values[i] >= least
        return self.where(mask)

    def encode_by_partition(self, figures, uint32_t partitions):
        """Return a block for each partition, with the rows whose keys belong there."""
        cdef size_t size = (16 * self.count + len(self.keys[1])) // partitions
        cdef list blocks = [BlockBuilder(BLOBS, size) for _ in range(partitions)]
        cdef View view
        cdef Key seed = partition_seed()
        cdef BlockBuilder block
        cdef uint64_t hash
        cdef size_t i
        self.view(&view, figures)
        for i in range(view.count):
            hash = hash_padded(view.keys + view.key_ends[i], key_length(&view, i), &seed)
            block = blocks[scaled(hash, partitions)]
            block.size = put_row(room_in(block, row_room(&view, i)), &view, i) - block.data
        return [block.take() for block in blocks]

    def first_of_each(self, uint64_t top, uint64_t group, uint64_t taken):
        """Keep `top` rows of each group, where `group` has had `taken`. Return both updated too."""
        cdef const uint64_t* groups = numbers_in(self.groups)
        cdef bytearray mask = bytearray(self.count)
        cdef char* out = mask
        cdef size_t i
        for i in range(self.count):
            taken = taken * (groups[i] == group) + 1
            out[i], group = taken <= top, groups[i]
        return self.where(mask), group, taken

    def added_up(self, Batch held=None):
        """Make one row of neighbours with one group and key, starting from the row in `held`.

        The last row may go on in the next batch, so it is returned apart from the others.
        """
        cdef View[2] views
        cdef View* view
        cdef size_t i, j, side, row = 0, size = len(self.keys[1])
        views[0].count = 0
        if held is not None:
            held.view(&views[0], self.figures)
            size += len(held.keys[1])
        self.view(&views[1], self.figures)
        cdef BatchBuilder out = BatchBuilder(views[0].count + self.count, size, views[1].width)
        with nogil:
            for side in range(2):
                view = &views[side]
                for i in range(view.count):
                    if not (out.count and is_same(out, row, view, i)):
                        row_room(view, i)
                        out.add_name(
                            view.groups[i], view.names + view.name_ends[0],
                            view.name_ends[1] - view.name_ends[0]
                        )
                        row = copy_key(out, view, i)
                        for j in range(view.width):
                            out.figures[j][row] = 0
                    for j in range(view.width):
                        add_checked(out.figures[j] + row, view.figures[j][i])
        batch = out.build(self.figures, None)
        is_last = bytes(row) + b"\1" * (out.count > 0)
        return batch.where(is_last.translate(b"\1" + bytes(255))), batch.where(is_last)

    def halves(self):
        """Return the keys' parts before and after their first space, as two columns of texts."""
        cdef View view
        cdef const uint8_t* key
        cdef const uint8_t* end
        cdef const uint8_t* space
        cdef size_t i
        self.view(&view, ())
        cdef BatchBuilder first = BatchBuilder(view.count, len(self.keys[1]), 0)
        cdef BatchBuilder second = BatchBuilder(view.count, len(self.keys[1]), 0)
        with nogil:
            for i in range(view.count):
                key, end = view.keys + view.key_ends[i], view.keys + view.key_ends[i + 1]
                space = <const uint8_t*>memchr(key, 32, end - key)
                if space == NULL:
                    refuse_block()
                add_key(first, 0, key, space - key, end + PADDING)
                add_key(second, 0, space + 1, end - space - 1, end + PADDING)
        return first.build((), None).keys, second.build((), None).keys

    def name_columns(self, size_t keys):
        """Return a column of texts for each of the keys that name the rows' groups."""
        cdef View view
        cdef const uint8_t* name
        cdef const uint8_t* end
        cdef const uint8_t* stop
        cdef size_t i, key, _, size = 0
        cdef BatchBuilder out
        self.view(&view, ())
        for i in range(view.count):
            row_room(&view, i)
            size += view.name_ends[1] - view.name_ends[0]
        columns = []
        for key in range(keys):
            self.view(&view, ())
            out = BatchBuilder(view.count, size, 0)
            for i in range(view.count):
                row_room(&view, i)
                name, end = view.names + view.name_ends[0], view.names + view.name_ends[1]
                stop = end if keys == 1 else key_end(name, end)
                for _ in range(key):
                    name = min(stop + 1, end)
                    stop = key_end(name, end)
                add_key(out, 0, name, stop - name, end + PADDING)
            columns.append(out.build((), None).keys)
        return columns

    cdef int view(self, View* view, figures) except -1:
        cdef tuple names = self.names or NO_NAMES
        if len(figures) > MOST_FIGURES:
            raise ValueError("a row has too many figures")
        view.count, view.width, view.groups = self.count, 0, numbers_in(self.groups)
        view.ranks = NULL if self.ranks is None else numbers_in(self.ranks)
        view.key_ends, view.keys = <const int64_t*>numbers_in(self.keys[0]), <bytes>self.keys[1]
        view.name_count, view.named = len(names[0]) // 8, numbers_in(names[0])
        view.name_ends, view.names = <const int64_t*>numbers_in(names[1]), <bytes>names[2]
        for name in figures:
            view.figures[view.width] = numbers_in(self.figures[name])
            view.width += 1
        return 0


cdef inline size_t key_length(const View* view, size_t i) noexcept nogil:
    return view.key_ends[i + 1] - view.key_ends[i]


cdef inline size_t copy_key(BatchBuilder out, const View* view, size_t i) noexcept nogil:
    cdef const uint8_t* key = view.keys + view.key_ends[i]
    return add_key(out, view.groups[i], key, key_length(view, i), key + PADDING)


cdef inline bint is_same(BatchBuilder out, size_t row, const View* view, size_t i) noexcept nogil:
    return (
        out.groups[row] == view.groups[i]
        and <size_t>(out.key_ends[row + 1] - out.key_ends[row]) == key_length(view, i)
        and not memcmp(
            out.keys + out.key_ends[row], view.keys + view.key_ends[i], key_length(view, i)
        )
    )


cdef inline const uint8_t* key_end(const uint8_t* name, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(name, KEY_SEPARATOR, end - name)
    return end if found == NULL else found


@cython.final
cdef class BatchBuilder:
    """It has room for `rows` rows with `width` figures, whose keys have `size` bytes in all."""

    def __cinit__(self, size_t rows, size_t size, size_t width):
        cdef size_t i
        if width > MOST_FIGURES:
            raise ValueError("a row has too many figures")
        self.buffers = [unfilled(8 * rows + 8), unfilled(size + PADDING)]
        self.buffers += [unfilled(8 * rows) for _ in range(width + 1)]
        self.key_ends = <int64_t*>numbers_in(self.buffers[0])
        self.keys, self.groups = <uint8_t*>numbers_in(self.buffers[1]), numbers_in(self.buffers[2])
        for i in range(width):
            self.figures[i] = numbers_in(self.buffers[3 + i])
        self.key_ends[0] = 0
        self.named, self.name_ends = BlockBuilder(0, 0), BlockBuilder(0, 0)
        self.names = BlockBuilder(0, 0)

    cdef int add_name(self, uint64_t group, const uint8_t* name, size_t length) except -1 nogil:
        """Name the group of the next row, unless it is that of the row before."""
        if self.named.size and (<uint64_t*>(self.named.data + self.named.size - 8))[0] == group:
            return 0
        append_bytes(self.names, name, length)
        (<uint64_t*>room_in(self.named, 8))[0] = group
        (<int64_t*>room_in(self.name_ends, 8))[0] = self.names.size
        self.named.size += 8
        self.name_ends.size += 8
        return 0

    cdef tuple built_names(self):
        if not self.names.size:
            return None
        ends = bytes(8) + self.name_ends.take()
        return self.named.take(), ends, self.names.take() + bytes(PADDING)

    cdef Batch build(self, figures, bytes ranks):
        cdef Batch batch = Batch.__new__(Batch)
        cdef size_t size = self.key_ends[self.count]
        memset(self.keys + size, 0, PADDING)
        batch.count, batch.ranks, batch.names = self.count, ranks, self.built_names()
        batch.keys = self.buffers[0][:8 * self.count + 8], self.buffers[1][:size + PADDING]
        columns = [column[:8 * self.count] for column in self.buffers[2:]]
        batch.groups, batch.figures = columns[0], dict(zip(figures, columns[1:], strict=True))
        return batch


def decode_rows(bytes block, figures):
    """Undo `Batch.encode`. `figures` names the first figures that the rows have."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef const uint8_t* name
    cdef size_t i, j, size, rows = count_records(block, BLOBS, &size), width = len(figures)
    cdef BatchBuilder out = BatchBuilder(rows, size, width)
    cdef bytes ranks = unfilled(8 * rows)
    cdef uint64_t* each_rank = numbers_in(ranks)
    cdef uint64_t values[MOST_FIGURES]
    cdef Row row
    with nogil:
        for i in range(rows):
            at = get_row(at, end, &row)
            name = get_figures(&row, values)
            if row.blob[0] < width:
                refuse_block()
            if not i or out.groups[i - 1] != row.group:
                out.add_name(row.group, name, at - name)
            add_key(out, row.group, row.word, row.word_length, end)
            each_rank[i] = row.rank
            for j in range(width):
                out.figures[j][i] = values[j]
    return out.build(figures, ranks)


def decode_packed(bytes block, bint docs):
    """Undo `Batch.packed`. The rows are in group 0, and have the figures count and docs."""
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef int layout = DOCS if docs else COUNTS
    cdef size_t i, size, rows = count_records(block, layout, &size)
    cdef BatchBuilder out = BatchBuilder(rows, size, 2)
    cdef Record record
    with nogil:
        for i in range(rows):
            at = get_record(at, end, layout, &record)
            add_key(out, 0, record.key, record.length, end)
            out.figures[0][i], out.figures[1][i] = record.value, record.docs >> 2
    return out.build(("count", "docs"), None)


cdef Py_ssize_t count_records(bytes block, int layout, size_t* key_size) except -1:
    cdef const uint8_t* at = block
    cdef const uint8_t* end = at + len(block)
    cdef size_t rows = 0, size = 0
    cdef Record record
    with nogil:
        while at < end:
            at = get_record(at, end, layout, &record)
            if at == NULL:
                refuse_block()
            rows += 1
            size += record.length
    key_size[0] = size
    return rows


def rates(bytes counts, bytes totals):
    """Return each count per million of its total, as float64."""
    cdef size_t i, rows = len(counts) // 8
    cdef const uint64_t* each = numbers_in(checked_numbers(totals, rows))
    result = unfilled(8 * rows)
    cdef double* out = <double*>numbers_in(result)
    for i in range(rows):
        out[i] = <double>numbers_in(counts)[i] * 1e6 / <double>(each[i] or 1)
    return result


def equal_to(bytes column, uint64_t value):
    """Return a column with 1 where this one has the value, and otherwise 0."""
    result = unfilled(len(column))
    cdef size_t i
    for i in range(<size_t>len(column) // 8):
        numbers_in(result)[i] = numbers_in(column)[i] == value
    return result


def serial_numbers(uint64_t first, size_t count):
    result = unfilled(8 * count)
    cdef size_t i
    for i in range(count):
        numbers_in(result)[i] = first + i
    return result
