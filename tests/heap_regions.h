/* Included in every extension of the sanitizer build. AddressSanitizer does not watch mmap, so
 * the tables come from the heap here, where overruns, use after release and leaks all show. */
#define _GNU_SOURCE 1
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static inline void *heap_map(size_t size) {
    void *memory = calloc(size, 1);
    return memory ? memory : MAP_FAILED;
}

static inline int heap_advise(void *address, size_t size, int advice) {
    if (advice == MADV_DONTNEED) memset(address, 0, size);
    return 0;
}

#define mmap(address, size, protection, flags, file, offset) heap_map(size)
#define munmap(address, size) (free(address), 0)
#define madvise heap_advise
