# A dictionary gives each distinct text a number, from 1, in the order in which they first come.
# Groups, pairs and joins use it so that they can work with numbers in place of text.
#
# Slot n holds text n. The index is a hash table of those numbers, with linear probing.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from ..sort.text_sort cimport sort_slots
from .keys cimport (
    PADDING, SHORT_LIMIT, Key, hash_long, hash_short, likely, prefetch, short_key, unlikely
)
from .memory cimport Region, release, reserve_growing
from .slots cimport Slot, is_long, long_key

cdef enum:
    PROBE_BATCH = 64  # The index entries of this many texts are prefetched together.
    FIRST_INDEX_SIZE = 1024
    MOST_ENTRIES_EACH = 8
    # A text costs its slot, its entries in the index, and its items while it is sorted.
    TEXT_COST = 32 + 4 * MOST_ENTRIES_EACH + 16

cdef struct Dictionary:
    Region slot_memory, index_memory, text_memory
    Slot* slots
    uint32_t* index
    size_t count, mask, text_size, text_room
    Key seed


cdef inline int open_dictionary(
    Dictionary* dictionary, size_t most, size_t text_room, size_t budget
) except -1 nogil:
    """Start again with fresh pages, for up to `most` texts. The owner sets the seed."""
    close_dictionary(dictionary)
    most += PROBE_BATCH
    cdef size_t index_size = 4 * (FIRST_INDEX_SIZE + most * MOST_ENTRIES_EACH)
    reserve_growing(&dictionary.slot_memory, (most + 2) * sizeof(Slot), budget)
    reserve_growing(&dictionary.index_memory, index_size, budget)
    reserve_growing(&dictionary.text_memory, text_room + PADDING, budget)
    dictionary.slots = <Slot*>dictionary.slot_memory.data
    dictionary.index = <uint32_t*>dictionary.index_memory.data
    dictionary.count = dictionary.text_size = 0
    dictionary.mask, dictionary.text_room = FIRST_INDEX_SIZE - 1, text_room
    return 0


cdef inline void close_dictionary(Dictionary* dictionary) noexcept nogil:
    release(&dictionary.slot_memory)
    release(&dictionary.index_memory)
    release(&dictionary.text_memory)


cdef inline size_t memory_of(const Dictionary* dictionary, size_t more_each) noexcept nogil:
    return dictionary.count * (TEXT_COST + more_each) + dictionary.text_size


cdef inline int number_texts(
    Dictionary* dictionary, const uint8_t* text, const uint32_t* edges, size_t count,
    uint32_t* numbers, bint adds
) except -1 nogil:
    """Number at most PROBE_BATCH padded texts. Unless it `adds` them, a new text gets 0."""
    cdef Key keys[PROBE_BATCH]
    cdef size_t homes[PROBE_BATCH]
    cdef size_t i, length, place, number
    cdef uint64_t hash, differs
    if adds and unlikely(4 * (dictionary.count + PROBE_BATCH) > dictionary.mask):
        grow(dictionary)
    cdef uint32_t* index = dictionary.index
    cdef Slot* slots = dictionary.slots
    cdef size_t mask = dictionary.mask
    cdef const Key* key
    for i in range(count):
        length = edges[2 * i + 1] - edges[2 * i]
        if likely(length <= SHORT_LIMIT):
            keys[i] = short_key(text + edges[2 * i], length)
            hash = hash_short(keys + i, &dictionary.seed)
        else:
            hash = hash_long(text + edges[2 * i], length, &dictionary.seed)
            keys[i] = long_key(text + edges[2 * i], length, hash)
        homes[i] = hash >> 32 & mask
        prefetch(index + homes[i])
    for i in range(count):
        prefetch(slots + index[homes[i]])
    for i in range(count):
        key, place = keys + i, homes[i]
        while True:
            number = index[place]
            if unlikely(not number):
                if adds:
                    number = index[place] = add_text(dictionary, key)
                break
            differs = (slots[number].key.a ^ key.a) | (slots[number].key.c ^ key.c)
            if likely(not is_long(key)):
                differs |= slots[number].key.b ^ key.b
            elif not differs:
                differs = memcmp(<void*>slots[number].key.b, <void*>key.b, <uint32_t>key.c) != 0
            if likely(not differs):
                break
            place = place + 1 & mask
        numbers[i] = number
    return 0


cdef inline size_t number_text(
    Dictionary* dictionary, const uint8_t* padded, size_t length
) except 0 nogil:
    cdef uint32_t edges[2]
    cdef uint32_t number
    edges[0], edges[1] = 0, length
    number_texts(dictionary, padded, edges, 1, &number, True)
    return number


cdef inline size_t add_text(Dictionary* dictionary, const Key* key) except 0 nogil:
    cdef uint8_t* copy = dictionary.text_memory.data + dictionary.text_size
    dictionary.count += 1
    dictionary.slots[dictionary.count].key = key[0]
    if is_long(key):
        dictionary.text_size += <uint32_t>key.c
        if dictionary.text_size > dictionary.text_room:
            with gil:
                raise MemoryError()
        memcpy(copy, <const void*>key.b, <uint32_t>key.c)
        dictionary.slots[dictionary.count].key.b = <uint64_t>copy
    return dictionary.count


cdef inline void grow(Dictionary* dictionary) noexcept nogil:
    cdef uint32_t* index = dictionary.index
    cdef size_t number, place, mask = 2 * dictionary.mask + 1
    memset(index, 0, (dictionary.mask + 1) * sizeof(uint32_t))
    dictionary.mask = mask
    for number in range(1, dictionary.count + 1):
        if number + 16 <= dictionary.count:
            prefetch(index + home_of(dictionary, number + 16))
        place = home_of(dictionary, number)
        while index[place]:
            place = place + 1 & mask
        index[place] = number


cdef inline size_t home_of(const Dictionary* dictionary, size_t number) noexcept nogil:
    cdef const Key* key = &dictionary.slots[number].key
    return (key.a if is_long(key) else hash_short(key, &dictionary.seed)) >> 32 & dictionary.mask


cdef inline void sort_numbers(const Dictionary* dictionary, uint64_t* numbers) noexcept nogil:
    """List the numbers in their texts' byte order. `numbers` needs room for 2 * count + 2."""
    cdef uint64_t mask = sort_slots(dictionary.slots + 1, dictionary.count, numbers, 0)
    cdef size_t i
    for i in range(dictionary.count):
        numbers[i] = (numbers[i] & mask) + 1
