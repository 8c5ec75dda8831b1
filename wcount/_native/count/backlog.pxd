# The backlog holds the words that a Table has yet to add up. One large hash table would miss the
# processor's caches, so the words wait in *chains* of chunks, whose own tables are small. There is
# a chain for each partition and each range of a word's first two bytes.
#
# An entry is a record of the COUNTS layout and, if documents are counted, a Presence in varints.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..core.chunks cimport Chunk, staggered
from ..core.keys cimport (
    PADDING, Key, hash_padded, hash_short, likely, partition_seed, prefetch, scaled, unlikely
)
from ..core.records cimport put_varint
from ..text.scanner cimport CELLS_AT_ONCE, Cell, CacheEntry

cdef enum:
    # An entry needs this beside its key, for five varints and a wide copy's excess.
    ENTRY_ROOM = 96
    CELL_ROOM = 32
    FIRST_CHUNK = 320
    RANGE_BITS = 12
    AHEAD = 8

# This counts the documents that hold a word. `first` and `last` are their numbers, or 0 if unknown.
cdef struct Presence:
    uint64_t docs
    uint64_t first
    uint64_t last

# A chain is a chunk list with offsets for pointers, so that thousands of them fit in the cache.
cdef struct Chain:
    uint32_t at
    uint32_t limit
    uint32_t entries
    uint32_t last_chunk

cdef struct Backlog:
    Chain* chains
    uint32_t* first_chunks
    uint32_t partitions
    uint32_t first_bits  # This many bits of a key choose among its partition's chains.
    const uint8_t* ranges  # This has each second byte's range: after ASCII, and then otherwise.
    uint8_t* pool
    size_t used
    size_t capacity
    size_t largest_chunk
    size_t most_entries  # No chain had more entries than this when it last began a chunk.


cdef inline void clear_backlog(Backlog* backlog) noexcept nogil:
    memset(backlog.chains, 0, (backlog.partitions << backlog.first_bits) * sizeof(Chain))
    backlog.used = backlog.most_entries = 0


cdef inline Chain* chain_for(const Backlog* backlog, uint64_t hash, uint64_t start) noexcept nogil:
    """Choose a key's chain. `start` holds the key's first bytes, filled up with zeros."""
    cdef size_t place = scaled(hash, backlog.partitions) << 8 | start & 255
    place = place << 4 | backlog.ranges[start >> 8 & 255 | (start & 128) << 1]
    return backlog.chains + (place >> RANGE_BITS - backlog.first_bits)


cdef inline Chain* chain_of(
    const Backlog* backlog, const uint8_t* padded, size_t length
) noexcept nogil:
    cdef Key seed = partition_seed()
    return chain_for(
        backlog, hash_padded(padded, length, &seed), padded[0] | (padded[1] << 8) * (length > 1)
    )


cdef inline Py_ssize_t append_entry(
    Backlog* backlog, const uint8_t* padded, size_t length, uint64_t count, const Presence* presence
) except -1 nogil:
    return append_to(backlog, chain_of(backlog, padded, length), padded, length, count, presence)


cdef inline Py_ssize_t append_to(
    Backlog* backlog, Chain* chain, const uint8_t* padded, size_t length, uint64_t count,
    const Presence* presence
) except -1 nogil:
    """Return the offset of the key's copy in the pool."""
    if unlikely(chain.at + length + ENTRY_ROOM > chain.limit):
        add_chunk(backlog, chain, length + ENTRY_ROOM)
    cdef uint8_t* pool = backlog.pool
    cdef uint8_t* key = put_varint(pool + chain.at, length)
    prefetch(key + 128)
    if length <= sizeof(Cell):
        memcpy(key, padded, sizeof(Cell))
    elif likely(length <= PADDING):  # A test for 32 bytes would often be mispredicted.
        memcpy(key, padded, PADDING)
    else:
        memcpy(key, padded, length)
    cdef uint8_t* out = put_varint(key + length, count)
    if presence != NULL:
        out = put_varint(put_varint(out, presence.docs), presence.first)
        out = put_varint(out, presence.last - presence.first)
    chain.at = out - pool
    chain.entries += 1
    return key - pool


cdef inline int append_cells(Backlog* backlog, CacheEntry* evicted, size_t count) except -1 nogil:
    """Append up to 2 * CELLS_AT_ONCE evicted words. Two short loops overlap better than one."""
    cdef Chain* chains[2 * CELLS_AT_ONCE + AHEAD]
    cdef Backlog own = backlog[0]
    cdef Key key, seed = partition_seed()
    cdef CacheEntry* victim
    cdef Chain* chain
    cdef uint8_t* out
    cdef size_t i, length
    cdef uint64_t times
    for i in range(count):
        victim = evicted + i
        key = Key(victim.cell.low, victim.cell.high << 8 >> 8, victim.cell.high >> 56 << 56)
        chains[i] = chain_for(&own, hash_short(&key, &seed), key.a)
        prefetch(chains[i])
    for i in range(<size_t>AHEAD):
        chains[count + i] = own.chains
    for i in range(count):
        out = own.pool + chains[i + AHEAD].at
        prefetch(out)
        prefetch(out + 64)
        victim = evicted + i
        chain, length, times = chains[i], victim.cell.high >> 56, victim.count
        if unlikely(not times):  # The cache entry was empty.
            continue
        if unlikely(chain.at + CELL_ROOM > chain.limit):
            add_chunk(backlog, chain, CELL_ROOM)
        out = own.pool + chain.at
        out[0] = length
        memcpy(out + 1, &victim.cell, sizeof(Cell))
        chain.at = put_varint(out + 1 + length, times) - own.pool
        chain.entries += 1
    return 0


cdef inline int add_chunk(Backlog* backlog, Chain* chain, size_t room) except -1 nogil:
    """Add a chunk. A chain's chunks grow with it, because most chains stay short.

    Each takes about a quarter as many entries as the chain has, if they are as long as this one.
    """
    cdef size_t each = max(room, <size_t>ENTRY_ROOM + 16) - ENTRY_ROOM
    cdef size_t size = min(FIRST_CHUNK + (chain.entries + 8) * each // 4, backlog.largest_chunk)
    size = staggered(max(size, sizeof(Chunk) + room))
    cdef Chunk* chunk = <Chunk*>(backlog.pool + backlog.used)
    if backlog.used + size + PADDING > backlog.capacity:
        with gil:
            raise MemoryError()
    if chain.at:
        (<Chunk*>(backlog.pool + chain.last_chunk))[0] = Chunk(chunk, backlog.pool + chain.at)
    else:
        backlog.first_chunks[chain - backlog.chains] = backlog.used
    chain.last_chunk = backlog.used
    chain.at, chain.limit = backlog.used + sizeof(Chunk), backlog.used + size
    prefetch(<uint8_t*>chunk + 64)
    backlog.used += size
    backlog.most_entries = max(backlog.most_entries, <size_t>chain.entries)
    return 0


cdef inline const Chunk* close_chain(const Backlog* backlog, size_t number) noexcept nogil:
    """Close a chain that has entries for reading, and return its first chunk."""
    cdef const Chain* chain = backlog.chains + number
    (<Chunk*>(backlog.pool + chain.last_chunk))[0] = Chunk(NULL, backlog.pool + chain.at)
    return <const Chunk*>(backlog.pool + backlog.first_chunks[number])
