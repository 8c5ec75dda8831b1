# A region is memory straight from the operating system, for the kernels' large tables. It starts
# zeroed, costs nothing until it is touched, and is really given back when it is released.

from libc.stdint cimport uint8_t


cdef extern from "portable.h" nogil:
    void* map_pages(size_t size)
    void unmap_pages(void* pages, size_t size)
    void prefer_huge_pages(void* pages, size_t size)

cdef enum:
    HUGE_PAGE = 2 << 20
    SMALL_START = 256 << 10

cdef struct Region:
    uint8_t* data
    void* mapping
    size_t mapped


cdef inline int reserve(Region* region, size_t size, bint huge) except -1 nogil:
    """Huge pages spare a large table most of its TLB misses, but are touched 2 MiB at a time."""
    huge = huge and size >= HUGE_PAGE
    cdef size_t mapped = size + (HUGE_PAGE if huge else 1)
    cdef void* mapping = map_pages(mapped)
    if mapping == NULL:
        with gil:
            raise MemoryError()
    region[0] = Region(<uint8_t*>mapping, mapping, mapped)
    if huge:
        region.data += -<size_t>mapping & (HUGE_PAGE - 1)
        prefer_huge_pages(region.data, size)
    return 0


cdef inline int reserve_growing(Region* region, size_t size, size_t budget) except -1 nogil:
    """Reserve a region that is filled from its start, and gets huge pages if it grows large."""
    if size < 2 * HUGE_PAGE or budget < 32 * HUGE_PAGE:
        return reserve(region, size, False)
    reserve(region, size + HUGE_PAGE, False)
    region.data += -(<size_t>region.data + SMALL_START) & (HUGE_PAGE - 1)
    prefer_huge_pages(region.data + SMALL_START, size - SMALL_START)
    return 0


cdef inline void release(Region* region) noexcept nogil:
    if region.mapping != NULL:
        unmap_pages(region.mapping, region.mapped)
    region[0] = Region(NULL, NULL, 0)
