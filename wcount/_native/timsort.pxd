# Timsort for records: it finds the sorted runs that are already there and merges them stably,
# galloping where one run keeps winning.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from .keys cimport compare_text, pair_less, unlikely
from .records cimport get_varint

cdef enum:
    TIES_GO_ON = 8  # set in `low` when equal prefixes do not mean equal keys
    SHORTEST_RUN = 16
    GALLOP_AFTER = 8

# A record's place in the order as 128 bits, and where to find it: buffers[buffer] + offset.
cdef struct Item:
    uint64_t high
    uint64_t low
    uint32_t buffer
    uint32_t offset

ctypedef const uint8_t* const* Buffers


cdef inline int compare_keys(const Item* a, const Item* b, Buffers buffers) noexcept nogil:
    cdef uint64_t a_length, b_length
    cdef const uint8_t* a_key = buffers[a.buffer] + a.offset
    cdef const uint8_t* b_key = buffers[b.buffer] + b.offset
    a_key = get_varint(a_key, a_key + 10, &a_length)
    b_key = get_varint(b_key, b_key + 10, &b_length)
    return compare_text(a_key, a_length, b_key, b_length)


cdef inline bint less(const Item* a, const Item* b, Buffers buffers) noexcept nogil:
    # One test that is seldom true, so that the usual comparison has no branch to mispredict.
    if unlikely(not (a.high ^ b.high) | (a.low ^ b.low) | (~a.low & TIES_GO_ON)):
        return compare_keys(a, b, buffers) < 0
    return pair_less(a.high, a.low, b.high, b.low)


cdef inline size_t gallop(
    const Item* items, size_t count, const Item* limit, bint or_equal, Buffers buffers
) noexcept nogil:
    """How many of the sorted items are less than the limit: doubling steps, then bisection."""
    cdef size_t low = 0, high = count, probe = 0
    cdef bint doubling = True
    while low < high:
        if not doubling or probe >= high:
            probe = (low + high) // 2
        if (
            not less(limit, items + probe, buffers) if or_equal
            else less(items + probe, limit, buffers)
        ):
            low = probe + 1
            probe = 2 * probe + 1
        else:
            high = probe
            doubling = False
    return low


cdef inline size_t take_run(Item* items, size_t count, Buffers buffers) noexcept nogil:
    """Make a sorted run of the first items, as long as comes naturally, and return its length."""
    cdef size_t i, length = 1
    cdef Item item
    if count > 1 and less(items + 1, items, buffers):
        # Only a strictly descending run can be reversed without swapping equal items.
        while length < count and less(items + length, items + length - 1, buffers):
            length += 1
        for i in range(length // 2):
            items[i], items[length - 1 - i] = items[length - 1 - i], items[i]
    else:
        while length < count and not less(items + length, items + length - 1, buffers):
            length += 1
    while length < min(count, <size_t>SHORTEST_RUN):
        item = items[length]
        i = gallop(items, length, &item, True, buffers)
        memmove(items + i + 1, items + i, (length - i) * sizeof(Item))
        items[i] = item
        length += 1
    return length


cdef inline void merge_runs(
    Item* out, Item* right, Item* right_end, Item* scratch, Buffers buffers
) noexcept nogil:
    """Merge the adjoining runs [out, right) and [right, right_end)."""
    cdef size_t _, stretch, from_right
    cdef Item* left = scratch
    cdef Item* before
    out += gallop(out, right - out, right, True, buffers)
    cdef Item* left_end = left + (right - out)
    memcpy(left, out, (right - out) * sizeof(Item))
    while left < left_end and right < right_end:
        stretch = min(<size_t>GALLOP_AFTER, <size_t>min(left_end - left, right_end - right))
        before = left
        for _ in range(stretch):
            from_right = less(right, left, buffers)
            out[0] = (<Item*>(<size_t>left ^ (<size_t>left ^ <size_t>right) & -from_right))[0]
            out += 1
            right += from_right
            left += 1 - from_right
        if left == before:
            stretch = gallop(right, right_end - right, left, False, buffers)
            memmove(out, right, stretch * sizeof(Item))
            out += stretch
            right += stretch
        elif left == before + stretch:
            stretch = gallop(left, left_end - left, right, True, buffers)
            memcpy(out, left, stretch * sizeof(Item))
            out += stretch
            left += stretch
    memcpy(out, left, (left_end - left) * sizeof(Item))


cdef inline int boundary_depth(
    size_t start, size_t middle, size_t end, size_t count
) noexcept nogil:
    """Powersort's merge policy: how many halvings of the array part two runs' midpoints."""
    cdef size_t a = start + middle, b = middle + end
    cdef int depth = 0
    while (a >= count) == (b >= count):
        if a >= count:
            a -= count
            b -= count
        a, b, depth = 2 * a, 2 * b, depth + 1
    return depth


cdef inline void timsort(Item* items, size_t count, Item* scratch, Buffers buffers) noexcept nogil:
    """Sort in place. `scratch` has room for as many items."""
    cdef size_t starts[64]
    cdef int depths[64]
    cdef size_t waiting = 0, start = 0, following
    cdef size_t end = take_run(items, count, buffers) if count else 0
    cdef int depth
    while end < count or waiting:
        following, depth = end, -1
        if end < count:
            following += take_run(items + end, count - end, buffers)
            depth = boundary_depth(start, end, following, count)
        while waiting and depths[waiting - 1] > depth:
            waiting -= 1
            merge_runs(items + starts[waiting], items + start, items + end, scratch, buffers)
            start = starts[waiting]
        if end < count:
            starts[waiting], depths[waiting] = start, depth
            waiting += 1
            start, end = end, following
