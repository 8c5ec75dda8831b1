# A visit is a stretch of the input that lies in one group. Aggregators keep their data in the
# order of the input, note where each visit starts, and sort the visits by group when they spill.

from libc.stdint cimport uint32_t, uint64_t

from ..core.memory cimport Region, release, reserve, reserve_growing
from .grouper cimport Grouper

cdef enum:
    VISIT_COST = 12

cdef struct Visit:
    uint32_t group
    uint32_t start

cdef struct Visits:
    Region memory, order_memory
    Visit* items  # The next visit's start is a visit's end.
    size_t count
    # After `sort_visits`, `order` lists the visits group by group, each group's in input order.
    uint32_t* order


cdef inline int open_visits(Visits* visits, size_t size) except -1 nogil:
    close_visits(visits)
    reserve_growing(&visits.memory, size, size)
    visits.items, visits.count = <Visit*>visits.memory.data, 0
    return 0


cdef inline void close_visits(Visits* visits) noexcept nogil:
    release(&visits.memory)
    release(&visits.order_memory)


cdef inline void add_visit(Visits* visits, uint32_t group, size_t start) noexcept nogil:
    visits.items[visits.count] = Visit(group, start)
    visits.count += 1


cdef inline int sort_visits(Visits* visits, Grouper grouper, size_t end) except -1 nogil:
    """`end` is where the last visit ends. With no grouper, the order stays as it is."""
    cdef size_t i, size, total = 0, groups = 0 if grouper is None else grouper.labels.count
    cdef const uint64_t* in_order = NULL
    if groups:
        in_order = grouper.in_order()
    visits.items[visits.count] = Visit(0, end)
    reserve(&visits.order_memory, 4 * (visits.count + groups + 64), False)
    visits.order = <uint32_t*>visits.order_memory.data
    cdef uint32_t* starts = visits.order + visits.count + 32
    for i in range(visits.count if groups else 0):
        starts[visits.items[i].group] += 1
    for i in range(groups):
        size, starts[in_order[i]] = starts[in_order[i]], total
        total += size
    for i in range(visits.count):
        visits.order[starts[visits.items[i].group]] = i
        starts[visits.items[i].group] += 1
    return 0


cdef inline size_t group_end(const Visits* visits, size_t first) noexcept nogil:
    """Return the place in `order` after the visits to the group of `order[first]`."""
    cdef uint32_t group = visits.items[visits.order[first]].group
    while first < visits.count and visits.items[visits.order[first]].group == group:
        first += 1
    return first
