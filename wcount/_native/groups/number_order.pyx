"""Sort groups by value where the names of a key are all numbers, so that 2 comes before 10.

Only the list of all groups shows that they are, so map tasks sort every label as text. The list,
and then each partition's sums, are sorted again here, under labels whose numeric levels have an
*order key* before the name:

    the number's class, from minus infinity up; then the place of its point, in two bytes, its
    significant digits and an end mark, all complemented if the number is negative

group_records.pxd describes labels, sums and entries.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from ..core.blocks cimport BlockBuilder, append_bytes, put_bytes, refuse_block, room_in
from ..core.records cimport Record, get_record, put_varint
from ..core.slots cimport Slot, length_of, long_key, text_of
from ..count.aggregator cimport SpillBuilder
from ..sort.text_sort cimport sort_slots
from .group_records cimport LABEL_SHIFT, NEXT_LEVEL

cdef enum:
    LONGEST_NUMBER = 400
    ORDER_KEY_EXTRA = 4  # An order key has at most this many bytes more than its number.
    MOST_EXPONENT_DIGITS = 3
    POINT_BIAS = 5000
    LOWEST = 2  # A label has no lesser byte within a level.

cdef enum:
    MINUS_INFINITY = LOWEST
    NEGATIVE
    ZERO
    POSITIVE
    INFINITY


cdef inline char char_at(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return at[0] - LABEL_SHIFT if at < end else 0


cdef inline const uint8_t* after_digits(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while b"0" <= char_at(at, end) <= b"9":
        at += 1
    return at


cdef inline const uint8_t* level_end(const uint8_t* at, const uint8_t* end) noexcept nogil:
    while at < end and at[0] > NEXT_LEVEL:
        at += 1
    return at


cdef uint8_t* put_order_key(uint8_t* out, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """Return the end of the level's order key, or NULL if the level is not a number."""
    cdef bint is_negative = char_at(at, end) == b"-"
    at += is_negative or char_at(at, end) == b"+"
    if end - at == 3 and not memcmp(at, b"kph", 3):  # This is "inf" in a label's bytes.
        out[0] = MINUS_INFINITY if is_negative else INFINITY
        return out + 1
    cdef const uint8_t* point = after_digits(at, end)
    cdef const uint8_t* last = after_digits(point + (char_at(point, end) == b"."), end)
    cdef int exponent = 0
    if end - at > LONGEST_NUMBER or last - at == (point < last):
        return NULL
    if last < end and not read_exponent(last, end, &exponent):
        return NULL
    while at < last and char_at(at, end) in b"0.":
        at += 1
    while at < last and char_at(last - 1, end) in b"0.":
        last -= 1
    if at == last:
        out[0] = ZERO
        return out + 1
    cdef uint8_t* start = out
    exponent += POINT_BIAS + (point - at) + (point < at)
    out[0] = NEGATIVE if is_negative else POSITIVE
    out[1], out[2] = LOWEST + exponent // 100, LOWEST + exponent % 100
    out += 3
    while at < last:
        out[0] = at[0]
        out += at != point
        at += 1
    out[0] = LOWEST
    while is_negative and start < out:
        start += 1
        start[0] = 255 - start[0]
    return out + 1


cdef bint read_exponent(const uint8_t* at, const uint8_t* end, int* exponent) noexcept nogil:
    cdef char sign = char_at(at + 1, end)
    if char_at(at, end) not in b"eE":
        return False
    at += 2 if sign in b"+-" else 1
    if not 0 < end - at <= MOST_EXPONENT_DIGITS or after_digits(at, end) < end:
        return False
    while at < end:
        exponent[0] = 10 * exponent[0] + char_at(at, end) - c"0"
        at += 1
    exponent[0] *= -1 if sign == b"-" else 1
    return True


@cython.final
cdef class LevelSurvey:
    """It is shown all labels, and finds the levels whose numbers their text puts out of order."""

    cdef size_t depth
    cdef uint64_t texts, uneven  # These have a bit for each level.
    cdef size_t widths[64]

    def __init__(self, size_t depth):
        self.depth = min(depth, <size_t>64)

    def add(self, tuple labels):
        cdef const uint64_t* offsets = <const uint64_t*><const char*>labels[0]
        cdef const uint8_t* text = labels[1]
        cdef const uint8_t* at
        cdef const uint8_t* stop
        cdef size_t i, level
        for i in range(<size_t>len(labels[0]) // 8 - 1):
            at = text + offsets[i]
            for level in range(self.depth):
                stop = level_end(at, text + offsets[i + 1])
                if at < stop and not self.texts >> level & 1:
                    self.see(level, at, stop)
                at = min(stop + 1, text + offsets[i + 1])

    cdef void see(self, size_t level, const uint8_t* at, const uint8_t* end) noexcept nogil:
        cdef uint8_t key[LONGEST_NUMBER + ORDER_KEY_EXTRA]
        self.widths[level] = self.widths[level] or end - at
        if put_order_key(key, at, end) == NULL:
            self.texts |= <uint64_t>1 << level
        # Digits of one width, as years have, are in order already.
        if after_digits(at, end) < end or self.widths[level] != <size_t>(end - at):
            self.uneven |= <uint64_t>1 << level

    @property
    def levels(self):
        """This has a bit for each such level. An empty name is ignored, and stays first."""
        return self.uneven & ~self.texts


@cython.final
cdef class NumberSorter:
    """It takes sums or entries in the order of their labels, and gives the sink sorted runs.

    The records of one label stay together, so only labels are sorted. `held` has each label's new
    form and then its records, and the slot of that label says where those end.
    """

    cdef SpillBuilder out
    cdef BlockBuilder held, slots, order, label
    cdef uint64_t levels
    cdef size_t budget

    def __init__(self, sink, uint64_t levels, int layout, size_t budget, size_t block_size):
        self.out = SpillBuilder(sink, 1, layout, block_size)
        self.held, self.slots = BlockBuilder(0, 0), BlockBuilder(0, 0)
        self.order, self.label = BlockBuilder(0, 0), BlockBuilder(0, 0)
        self.levels, self.budget = levels, budget

    def add(self, bytes block):
        cdef const uint8_t* at = block
        cdef const uint8_t* end = at + len(block)
        cdef const uint8_t* following
        cdef size_t length
        cdef Record record
        with nogil:
            while at < end:
                following = get_record(at, end, self.out.block.layout, &record)
                if following == NULL:
                    refuse_block()
                length = 0
                while length < record.length and record.key[length]:
                    length += 1
                if not self.slots.size or length != self.label.size or (
                    memcmp(record.key, self.label.data, length)
                ):
                    self.begin_label(record.key, length)
                self.hold(record.key + length, record.length - length, following)
                at = following
        # The buffers may be half as large again as what they hold.
        if 2 * (self.held.size + 2 * self.slots.size) > self.budget:
            self.finish()

    def finish(self):
        """Write what is held as a run."""
        cdef Slot* slots = <Slot*>self.slots.data
        cdef size_t i, count = self.slots.size // sizeof(Slot)
        cdef uint64_t* order = <uint64_t*>room_in(self.order, 16 * count + 16)
        cdef uint64_t mask
        with nogil:
            for i in range(count):
                slots[i].key.b += <uint64_t>self.held.data
            mask = sort_slots(slots, count, order, 0)
            for i in range(count):
                self.write_label(slots + (order[i] & mask))
            self.out.end(0, 0)
        self.held.size = self.slots.size = 0

    cdef int begin_label(self, const uint8_t* at, size_t length) except -1 nogil:
        cdef const uint8_t* end = at + length
        cdef const uint8_t* stop
        cdef uint64_t levels = self.levels
        cdef uint8_t* start = room_in(self.held, 2 * length + 64 * ORDER_KEY_EXTRA)
        cdef uint8_t* out = start
        self.label.size = 0
        append_bytes(self.label, at, length)
        while at < end:
            stop = level_end(at, end)
            if levels & 1 and at < stop:
                out = put_order_key(out, at, stop)
                if out == NULL:
                    refuse_block()
            stop = min(stop + 1, end)
            out, at, levels = put_bytes(out, at, stop - at), stop, levels >> 1
        # Until the buffer has stopped growing, the slot has an offset in place of an address.
        (<Slot*>room_in(self.slots, sizeof(Slot))).key = long_key(
            <const uint8_t*>self.held.size, out - start, 0
        )
        self.slots.size += sizeof(Slot)
        self.held.size += out - start
        return 0

    cdef int hold(self, const uint8_t* rest, uint32_t in_key, const uint8_t* end) except -1 nogil:
        """Keep a record from the end of its label on, as one with that rest as its key."""
        cdef uint8_t* out = put_varint(room_in(self.held, end - rest + 10), in_key)
        self.held.size = put_bytes(out, rest, end - rest) - self.held.data
        (<Slot*>(self.slots.data + self.slots.size) - 1).count = self.held.size
        return 0

    cdef int write_label(self, const Slot* slot) except -1 nogil:
        cdef size_t length = length_of(slot)
        cdef const uint8_t* at = text_of(slot) + length
        cdef const uint8_t* end = self.held.data + slot.count
        cdef uint8_t* out
        cdef Record record
        while at < end:
            at = get_record(at, end, self.out.block.layout, &record)
            out = room_in(self.out.block, length + (at - record.key) + 10)
            out = put_bytes(put_varint(out, length + record.length), text_of(slot), length)
            self.out.block.size = put_bytes(out, record.key, at - record.key) - self.out.block.data
            if self.out.block.size >= self.out.block.target:
                self.out.flush()
        return 0
