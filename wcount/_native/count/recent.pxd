# This index remembers where a Table's backlog last took each word that is too long for its caches,
# so that a repeat adds to that entry instead of making another. Markup and logs repeat such words,
# though mostly not for long. The index is direct-mapped, and a newer word replaces an older.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from .backlog cimport Backlog, Chain, append_to, chain_of
from ..core.keys cimport prefetch, same_bytes, unlikely
from ..text.scanner cimport CELLS_AT_ONCE
from .wide cimport quick_hash

cdef enum:
    COMPARED = 64  # A word of up to so many bytes is compared without a branch.
    LARGEST_COUNT = 127  # A varint holds up to this count in one byte.
    LONGEST_SEEN = 4095  # A tag has room for a length up to this.

cdef struct IndexEntry:
    uint32_t tag  # The tag is the word's length, below some bits of its hash.
    uint32_t key  # The word's copy lies at this offset in the backlog's pool.

cdef struct LongWord:
    const uint8_t* text
    IndexEntry* entry
    Chain* chain
    uint32_t length
    uint32_t tag

cdef struct Recent:
    IndexEntry* index
    size_t size


cdef inline int count_long_words(
    const Recent* recent, Backlog* backlog, const uint8_t* text, const uint32_t* edges,
    const uint32_t* numbers, size_t count, size_t longest
) except -1 nogil:
    """Add long words to the backlog, and return 1 if any were too long for `longest`.

    Each loop prefetches what the next will read. No CPU can predict whether a word was seen, so no
    branch depends on that.
    """
    cdef LongWord words[CELLS_AT_ONCE]
    cdef LongWord* seen[CELLS_AT_ONCE]
    cdef LongWord* unseen[CELLS_AT_ONCE]
    cdef LongWord* word = words
    cdef uint8_t* pool = backlog.pool
    cdef uint8_t* key
    cdef IndexEntry* index = recent.index
    cdef uint64_t hash
    cdef size_t i, length, is_seen, found = 0, left = 0, mask = recent.size - 1
    cdef bint passed_over = False
    for i in range(count):
        length = edges[2 * numbers[i] + 1] - edges[2 * numbers[i]]
        if unlikely(length > longest):
            passed_over = True
            continue
        word.text, word.length = text + edges[2 * numbers[i]], length
        hash = quick_hash(word.text, length)
        word.tag = <uint32_t>hash & ~LONGEST_SEEN | length if length <= LONGEST_SEEN else 1
        word.entry = index + (hash >> 32 & mask)
        prefetch(word.entry)
        word += 1
    count = word - words
    for i in range(count):
        word = words + i
        key = pool + (word.entry.key & -<uint32_t>(word.entry.tag == word.tag))
        prefetch(key)
        prefetch(key + word.length)
    for i in range(count):
        word = words + i
        is_seen = word.entry.tag == word.tag
        key, length = pool + (word.entry.key & -is_seen), word.length
        if unlikely(length > COMPARED):
            is_seen = is_seen and not memcmp(key, word.text, length)
        else:
            is_seen &= are_same(key, word.text, length)
        seen[found], unseen[left] = word, word
        found += is_seen
        left += 1 - is_seen
    # This is a loop of its own, since a store to an entry would hold up the next comparison.
    for i in range(found):
        key = pool + seen[i].entry.key + seen[i].length
        if unlikely(key[0] == LARGEST_COUNT):
            unseen[left] = seen[i]
            left += 1
        else:
            key[0] += 1
    for i in range(left):
        word = unseen[i]
        word.chain = chain_of(backlog, word.text, word.length)
        prefetch(word.chain)
    for i in range(left):
        prefetch(pool + unseen[i].chain.at)
    for i in range(left):
        word = unseen[i]
        if unlikely(word.entry.tag == word.tag):  # The word came twice in this batch.
            key, length = pool + word.entry.key, word.length
            if key[length] < LARGEST_COUNT and not memcmp(key, word.text, length):
                key[length] += 1
                continue
        word.entry.key = append_to(backlog, word.chain, word.text, word.length, 1, NULL)
        word.entry.tag = word.tag if word.length <= LONGEST_SEEN else 0
    return passed_over


cdef inline bint are_same(const uint8_t* a, const uint8_t* b, size_t length) noexcept nogil:
    cdef size_t same = same_bytes(a, b)
    same += same_bytes(a + 32, b + 32) & -(same >> 5)
    return same >= length
