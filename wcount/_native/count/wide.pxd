# This cache counts a Table's frequent words of 16 to 48 bytes, as frequent.pxd does the shorter
# ones, and by the same rule. Where a letter takes two or three bytes, many words are so long.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .backlog cimport Backlog, Chain, append_entry, append_to, chain_of
from ..core.keys cimport folded_product, load, prefetch
from ..text.scanner cimport CELLS_AT_ONCE

cdef enum:
    WIDE_SIZE = 48  # The hash and the comparison cover so many bytes, from the ends and the middle.

# An entry fills one cache line. Any bytes follow its word.
cdef struct WideEntry:
    uint8_t text[WIDE_SIZE]
    uint32_t length
    uint32_t count_at_miss  # These were the count's low bits when another word last missed here.
    uint64_t count

cdef struct WideWord:
    const uint8_t* text
    WideEntry* entry
    size_t length

cdef struct Wide:
    WideEntry* cache
    size_t size


cdef inline Py_ssize_t count_wide_words(
    const Wide* wide, Backlog* backlog, const uint8_t* text, const uint32_t* edges,
    uint32_t* numbers, size_t count
) except -1 nogil:
    """Count those of the long words that fit. Keep the others in `numbers`, and return how many.

    Each loop prefetches what the next will read, and none branches on whether a word is cached.
    """
    cdef WideWord words[CELLS_AT_ONCE]
    cdef WideWord* word = words
    cdef WideEntry* cache = wide.cache
    cdef size_t i, number, fits, hit, longer = 0, missed = 0, mask = wide.size - 1
    for i in range(count):
        number = numbers[i]
        word.text, word.length = text + edges[2 * number], edges[2 * number + 1] - edges[2 * number]
        word.entry = cache + (quick_hash(word.text, word.length) >> 32 & mask)
        fits = word.length <= WIDE_SIZE
        prefetch(<uint8_t*>cache + (<uint8_t*>word.entry - <uint8_t*>cache & -fits))
        numbers[longer] = number
        longer += 1 - fits
        word += fits
    for i in range(count - longer):
        word = words + i
        hit = is_same(word.entry, word.text, word.length)
        word.entry.count += hit
        words[missed] = word[0]
        missed += 1 - hit
    handle_wide_misses(backlog, words, missed)
    return longer


cdef inline int handle_wide_misses(
    Backlog* backlog, const WideWord* words, size_t count
) except -1 nogil:
    cdef WideEntry evicted[CELLS_AT_ONCE + 2]  # The last two are padding.
    cdef Chain* chains[CELLS_AT_ONCE]
    cdef WideEntry* sides[2]
    cdef WideEntry new
    cdef WideEntry* entry
    cdef size_t i, wins, found = 0
    sides[0], new.count = &new, 1
    for i in range(count):
        sides[1] = entry = words[i].entry
        memcpy(new.text, words[i].text, WIDE_SIZE)
        new.length, wins = words[i].length, <uint32_t>entry.count == entry.count_at_miss
        evicted[found] = sides[wins][0]
        found += evicted[found].count != 0
        entry[0] = sides[1 - wins][0]
        entry.count_at_miss = entry.count
    for i in range(found):
        chains[i] = chain_of(backlog, evicted[i].text, evicted[i].length)
        prefetch(chains[i])
    for i in range(found):
        prefetch(backlog.pool + chains[i].at)
    for i in range(found):
        append_to(backlog, chains[i], evicted[i].text, evicted[i].length, evicted[i].count, NULL)
    return 0


cdef inline int evict_wide_words(const Wide* wide, Backlog* backlog) except -1 nogil:
    """Move all counts to the backlog. Padding must follow the cache."""
    cdef WideEntry* entry
    cdef size_t i
    for i in range(wide.size):
        entry = wide.cache + i
        if entry.count:
            append_entry(backlog, entry.text, entry.length, entry.count, NULL)
            entry.count = entry.count_at_miss = 0
    return 0


cdef inline uint64_t quick_hash(const uint8_t* word, size_t length) noexcept nogil:
    """Hash a sample, with no loop whose length could be mispredicted. Collisions are harmless."""
    cdef const uint8_t* middle = word + (length - 16) // 2
    cdef const uint8_t* last = word + length - 16
    return (
        folded_product(load(word), load(word + 8) ^ 0x9E3779B97F4A7C15ULL)
        + folded_product(load(middle), load(middle + 8) ^ 0xBF58476D1CE4E5B9ULL)
        + folded_product(load(last) + length, load(last + 8) ^ 0x94D049BB133111EBULL)
    )


cdef inline bint is_same(const WideEntry* entry, const uint8_t* word, size_t length) noexcept nogil:
    return not (
        entry.length ^ length | difference(entry.text, word, 0)
        | difference(entry.text, word, (length - 16) // 2)
        | difference(entry.text, word, length - 16)
    )


cdef inline uint64_t difference(const uint8_t* a, const uint8_t* b, size_t at) noexcept nogil:
    return (load(a + at) ^ load(b + at)) | (load(a + at + 8) ^ load(b + at + 8))
