"""This hash table adds up the figures of batches by key, for the operators that sum and join.

The dictionary numbers the keys, and key n has its figures side by side at place n of one array.
Where groups are kept apart, the group's number stands before each key, big-endian.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from ..core.blocks cimport BlockBuilder, room_in
from ..core.dictionary cimport (
    PROBE_BATCH, TEXT_COST, Dictionary, close_dictionary, memory_of, number_texts, open_dictionary,
    sort_numbers
)
from ..core.keys cimport PADDING, copy_padded, prefetch, random_seed
from ..core.memory cimport HUGE_PAGE, Region, release, reserve
from ..core.records cimport add_checked
from ..core.slots cimport Slot, length_of, text_of
from .batch cimport Batch, BatchBuilder, View, add_key
from .row_layout cimport big_endian, put_big_endian

cdef enum:
    GROUP_WIDTH = 5
    LARGEST_BUDGET_BITS = 34
    LARGEST_BATCH = 1 << 18  # There is address space for this many keys beyond the budget.
    OVERSHOOT = 32 << 20  # There is address space for this many bytes of those keys.
    AHEAD = 12


@cython.final
cdef class KeyTable:
    cdef Dictionary keys
    cdef Region figure_memory, order_memory
    cdef uint64_t* values
    cdef tuple figures
    cdef size_t width, prefix, budget, most
    cdef BlockBuilder prefixed

    def __cinit__(self, figures, bint by_group, size_t budget):
        self.figures, self.width, self.prefix = tuple(figures), len(figures), GROUP_WIDTH * by_group
        self.budget = budget = min(budget, <size_t>1 << LARGEST_BUDGET_BITS)
        self.most = budget // TEXT_COST + LARGEST_BATCH
        self.keys.seed, self.prefixed = random_seed(), BlockBuilder(0, 0)
        open_dictionary(&self.keys, self.most, budget + OVERSHOOT, budget)
        reserve(&self.figure_memory, 8 * self.width * (self.most + 1), budget >= 32 * HUGE_PAGE)
        self.values = <uint64_t*>self.figure_memory.data

    def __dealloc__(self):
        close_dictionary(&self.keys)
        release(&self.figure_memory)
        release(&self.order_memory)

    def __len__(self):
        return self.keys.count

    @property
    def is_full(self):
        return memory_of(&self.keys, 8 * self.width) > self.budget

    def add(self, Batch batch not None):
        """Return the numbers that the rows' keys have here, as uint32."""
        cdef View view
        cdef bytes column = PyBytes_FromStringAndSize(NULL, 4 * batch.count)
        cdef uint32_t* numbers = <uint32_t*><char*>column
        cdef size_t i, j, some, done = 0
        batch.view(&view, self.figures)
        if self.keys.count + view.count > self.most:
            raise MemoryError()
        with nogil:
            while done < view.count:
                some = self.number(&view, done, numbers + done, True)
                for i in range(done, done + some):
                    for j in range(self.width):
                        add_checked(self.values + numbers[i] * self.width + j, view.figures[j][i])
                done += some
        return column

    def figures_at(self, bytes column):
        """Do as `look_up` does, for the numbers that `add` has returned."""
        cdef const uint32_t* numbers = <const uint32_t*><const char*>column
        cdef size_t i, j, count = len(column) // 4
        cdef BatchBuilder out = BatchBuilder(count, 0, self.width)
        for i in range(count):
            if numbers[i] > self.keys.count:
                raise IndexError("no key has this number")
        with nogil:
            for j in range(self.width):
                for i in range(count):
                    out.figures[j][i] = self.values[numbers[i] * self.width + j]
        return out.buffers[3:]

    def look_up(self, Batch batch not None, list earlier=None):
        """Return a column for each figure, added to any `earlier` one. An absent key has zeros."""
        cdef View view
        cdef uint32_t numbers[PROBE_BATCH]
        cdef size_t i, j, some, done = 0
        cdef BatchBuilder out = BatchBuilder(batch.count, 0, self.width)
        if earlier is not None:
            batch = batch.replace(figures=dict(zip(self.figures, earlier, strict=True)))
        batch.view(&view, () if earlier is None else self.figures)
        with nogil:
            while done < view.count:
                some = self.number(&view, done, numbers, False)
                for j in range(self.width):
                    for i in range(some):
                        out.figures[j][done + i] = self.values[numbers[i] * self.width + j]
                done += some
            for j in range(view.width):
                for i in range(view.count):
                    out.figures[j][i] += view.figures[j][i]
        return out.buffers[3:]

    def batches(self, size_t size):
        """Yield the sums in the order of their groups and keys, about `size` bytes at a time."""
        cdef size_t done = 0
        release(&self.order_memory)
        reserve(&self.order_memory, 16 * self.keys.count + 16 * AHEAD, False)
        with nogil:
            sort_numbers(&self.keys, <uint64_t*>self.order_memory.data)
        while done < self.keys.count:
            batch = self.batch_from(done, size)
            done += len(batch)
            yield batch

    cdef Batch batch_from(self, size_t first, size_t size):
        cdef const uint64_t* order = <uint64_t*>self.order_memory.data
        cdef const Slot* slot
        cdef const uint8_t* key
        cdef size_t i, j, end = first, text_size = 0, last = self.keys.count - 1
        while end <= last and text_size + 8 * (end - first) <= size:
            prefetch(self.keys.slots + order[min(end + AHEAD, last)])
            prefetch(self.values + order[end] * self.width)
            text_size += length_of(self.keys.slots + order[end])
            end += 1
        cdef BatchBuilder out = BatchBuilder(end - first, text_size, self.width)
        with nogil:
            for i in range(end - first):
                slot = self.keys.slots + order[first + i]
                key = text_of(slot)
                add_key(
                    out, big_endian(key, self.prefix, 0), key + self.prefix,
                    length_of(slot) - self.prefix, key + PADDING
                )
                for j in range(self.width):
                    out.figures[j][i] = self.values[order[first + i] * self.width + j]
        return out.build(self.figures, None)

    cdef Py_ssize_t number(
        self, const View* view, size_t first, uint32_t* numbers, bint adds
    ) except -1 nogil:
        """Number up to PROBE_BATCH rows from `first` on, and return how many."""
        cdef uint32_t edges[2 * PROBE_BATCH]
        cdef size_t i, length, size = 0, count = min(view.count - first, <size_t>PROBE_BATCH)
        cdef const uint8_t* text = view.keys + view.key_ends[first]
        cdef uint8_t* out = NULL
        if self.prefix:
            length = view.key_ends[first + count] - view.key_ends[first]
            text = out = room_in(self.prefixed, length + PROBE_BATCH * GROUP_WIDTH)
        for i in range(count):
            length = view.key_ends[first + i + 1] - view.key_ends[first + i]
            if self.prefix:
                copy_padded(
                    put_big_endian(out + size, view.groups[first + i], GROUP_WIDTH),
                    view.keys + view.key_ends[first + i], length
                )
            edges[2 * i] = size
            size += self.prefix + length
            edges[2 * i + 1] = size
        number_texts(&self.keys, text, edges, count, numbers, adds)
        for i in range(count):
            prefetch(self.values + numbers[i] * self.width)
        return count
