"""Merge sorted runs with timsort, a window at a time, so that their length costs no memory."""

from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memmove

from .blocks cimport BlockBuilder, refuse_block
from .keys cimport KEEP_FIRST, PADDING, byte_swapped, compare_text, load, sort_prefix
from .memory cimport Region, release, reserve
from .records cimport BLOBS, Record, get_record
from .timsort cimport Buffers, Item, gallop, less, timsort

cdef enum:
    WINDOW = 8192  # items; with their scratch they fit a core's own cache
    SMALLEST_SHARE = 128


cdef class Merger:
    """Iterates over blocks of the records of all runs: by key, or by falling value and then key.

    A run is an iterable of blocks. Equal records come in the order of their runs.
    """

    def __init__(self, runs, int layout, bint by_count, size_t block_size):
        cdef size_t i
        self.runs = [iter(run) for run in runs]
        cdef size_t count = len(self.runs)
        self.layout = layout
        self.by_count = by_count
        self.block = BlockBuilder(layout, block_size)
        self.share = max(WINDOW // max(count, <size_t>1), <size_t>SMALLEST_SHARE)
        cdef size_t items = count * self.share
        reserve(
            &self.memory, 3 * items * sizeof(Item) + count * (sizeof(Cursor) + sizeof(void*)), False
        )
        self.window = <Item*>self.memory.data
        self.cursors = <Cursor*>(self.window + 3 * items)
        self.buffers = <uint8_t**>(self.cursors + count)
        self.run_count = count
        for i in range(count):
            self.cursors[i].items = self.window + 2 * items + i * self.share

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.run_count):
            free(self.buffers[i])
        release(&self.memory)

    def __iter__(self):
        return self

    def __next__(self):
        with nogil:
            while (self.at < self.filled or fill_window(self)) and not self.emit():
                pass
        if not self.block.size:
            raise StopIteration
        return self.block.take()

    cdef int emit(self) except -1 nogil:
        """Move records from the window to the block, and return 1 if that fills it."""
        cdef const Item* item
        cdef const uint8_t* start
        cdef Record record
        while self.at < self.filled:
            item = self.window + self.at
            self.at += 1
            start = self.buffers[item.buffer] + item.offset
            if self.block.add_encoded(start, read_item(self, item, &record) - start):
                return 1
        return 0


cdef inline Item item_for(
    const Record* record, bint by_count, uint32_t buffer, uint32_t offset
) noexcept nogil:
    if by_count:
        return Item(~record.value, sort_prefix(record.key, record.length), buffer, offset)
    # The first eight bytes, then seven more and what is left of the length. Below eight bytes a
    # key that ends in NULs would equal its stem, so those carry their length in the spare bits.
    cdef size_t first = min(record.length, <size_t>8)
    cdef uint64_t high = byte_swapped(load(record.key) & load(&KEEP_FIRST[32] - first))
    cdef uint64_t low = sort_prefix(record.key + 8, record.length - first)
    return Item(high, low | first << 4, buffer, offset)


cdef Py_ssize_t fill_window(Merger merger) except -1 nogil:
    """Sort the records that nothing still unread can come before, and return how many."""
    cdef Buffers buffers = <Buffers>merger.buffers
    cdef const Item* limit = NULL
    cdef Cursor* cursor
    cdef size_t run, count, filled = 0
    cdef bint or_equal
    for run in range(merger.run_count):
        top_up(merger, run)
        cursor = merger.cursors + run
        if not cursor.ended and (
            limit == NULL or less(cursor.items + cursor.last - 1, limit, buffers)
        ):
            limit = cursor.items + cursor.last - 1
    for run in range(merger.run_count):
        cursor = merger.cursors + run
        count = cursor.last - cursor.first
        if limit != NULL:
            # A key has one count in a run, but may have more blobs, which come before the next's.
            or_equal = merger.layout != BLOBS or run <= limit.buffer
            count = gallop(cursor.items + cursor.first, count, limit, or_equal, buffers)
        memcpy(merger.window + filled, cursor.items + cursor.first, count * sizeof(Item))
        cursor.first += count
        filled += count
    timsort(merger.window, filled, merger.window + filled, buffers)
    merger.at, merger.filled = 0, filled
    return filled


cdef int top_up(Merger merger, size_t run) except -1 nogil:
    cdef Cursor* cursor = merger.cursors + run
    cdef size_t live = cursor.last - cursor.first
    if cursor.ended or live > merger.share // 2:
        return 0
    memmove(cursor.items, cursor.items + cursor.first, live * sizeof(Item))
    cursor.first, cursor.last = 0, live
    decode(merger, run)
    while not cursor.ended and cursor.last <= merger.share // 2 and (
        not cursor.last or cursor.size - cursor.items[0].offset < merger.block.target // 2
    ):
        with gil:
            append_block(merger, run, next(merger.runs[run], None))
        decode(merger, run)
    return 0


cdef int decode(Merger merger, size_t run) except -1 nogil:
    cdef Cursor* cursor = merger.cursors + run
    cdef const uint8_t* buffer = merger.buffers[run]
    cdef size_t offset = cursor.decoded, size = cursor.size, last = cursor.last
    cdef size_t share = merger.share
    cdef int layout = merger.layout
    cdef bint by_count = merger.by_count
    cdef const uint8_t* following
    cdef Record record
    while offset < size and last < share:
        following = get_record(buffer + offset, buffer + size, layout, &record)
        if following == NULL:
            refuse_block()
        cursor.items[last] = item_for(&record, by_count, run, offset)
        last += 1
        offset = following - buffer
    cursor.decoded, cursor.last = offset, last
    return 0


cdef int append_block(Merger merger, size_t run, block) except -1:
    cdef Cursor* cursor = merger.cursors + run
    if block is None:
        cursor.ended = True
        return 0
    cdef const uint8_t[::1] data = block
    cdef uint8_t* buffer = merger.buffers[run]
    cdef size_t i, used_up = cursor.items[0].offset if cursor.last else cursor.size
    cdef size_t kept = cursor.size - used_up, size = kept + data.shape[0]
    if size > UINT32_MAX:
        refuse_block()
    if size >= cursor.capacity:
        buffer = <uint8_t*>realloc(buffer, size + PADDING)
        if buffer == NULL:
            raise MemoryError()
        merger.buffers[run], cursor.capacity = buffer, size
    memmove(buffer, buffer + used_up, kept)
    if size > kept:
        memcpy(buffer + kept, &data[0], size - kept)
    for i in range(cursor.last):
        cursor.items[i].offset -= used_up
    cursor.size, cursor.decoded = size, kept
    return 0


def sort_block(bytes block, int layout, bint by_count):
    """Sort the records of one block, stably."""
    cdef bytes padded = block + bytes(PADDING)
    cdef const uint8_t* buffer = padded
    cdef const uint8_t* at = buffer
    cdef const uint8_t* end = buffer + <uint32_t><object>len(block)
    cdef const uint8_t* following
    cdef BlockBuilder result = BlockBuilder(layout, len(block))
    cdef Record record
    cdef Region memory
    cdef size_t i, count = 0
    reserve(&memory, len(block) * sizeof(Item), False)  # a record has two bytes or more
    cdef Item* items = <Item*>memory.data
    try:
        while at < end:
            following = get_record(at, end, layout, &record)
            if following == NULL:
                refuse_block()
            items[count] = item_for(&record, by_count, 0, at - buffer)
            count += 1
            at = following
        timsort(items, count, items + count, &buffer)
        for i in range(count):
            at = buffer + items[i].offset
            result.add_encoded(at, get_record(at, end, layout, &record) - at)
    finally:
        release(&memory)
    return result.take()


def first_record(const uint8_t[::1] block, int layout):
    """The key and the value of a block's first record."""
    cdef Record record
    if get_record(&block[0], &block[0] + block.shape[0], layout, &record) == NULL:
        refuse_block()
    return record.key[:record.length], record.value


def cut_block(const uint8_t[::1] block, int layout, size_t most, tuple limit=None):
    """The size and number of the first records: at most `most`, and all before `limit`.

    A limit is (-value, key) in a block by falling value, and (0, key) in a block by key.
    """
    cdef const uint8_t* at = &block[0]
    cdef const uint8_t* end = at + block.shape[0]
    cdef const uint8_t* following
    cdef uint64_t value = -limit[0] if limit else 0
    cdef bytes key = limit[1] if limit else b""
    cdef Record record
    cdef size_t count = 0
    while at < end and count < most:
        following = get_record(at, end, layout, &record)
        if following == NULL:
            refuse_block()
        if limit and (
            record.value < value if value and record.value != value
            else compare_text(record.key, record.length, key, len(key)) >= 0
        ):
            break
        at = following
        count += 1
    return at - &block[0], count
