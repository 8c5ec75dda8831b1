"""A Table adds up keys within a fixed number of bytes. It is the base of SpillingTable.

Frequent keys are counted at once, in two caches (frequent.pxd, wide.pxd). The rest wait in a
backlog (backlog.pxd), where a very long key finds its earlier entry through an index (recent.pxd).
A spill adds the backlog up, one chain at a time (chain_sums.pxd).
"""

from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .aggregator cimport Aggregator, KeyBatch
from .backlog cimport (
    RANGE_BITS, Chain, Presence, append_cells, append_entry, clear_backlog, close_chain
)
from .frequent cimport handle_miss, count_in_detail, evict
from .chain_sums cimport INDEX_ENTRIES_EACH, SumTable, add_up_chain
from .recent cimport IndexEntry, count_long_words
from .wide cimport WideEntry, count_wide_words, evict_wide_words
from ..core.keys cimport PADDING, random_seed, unlikely
from ..core.memory cimport HUGE_PAGE, release, reserve
from ..core.slots cimport Slot
from ..text.scanner cimport CELL_SIZE, CELLS_AT_ONCE, Cells, CacheEntry, scanner_named

cdef enum:
    MOST_FREQUENT = 1 << 16
    MOST_CHAINS = 1 << 13
    LARGEST_CHUNK = 16 << 10
    CHAIN_ROOM = 4 << 10
    SCRATCH = 32
    ENOUGH_EVICTED = 128
    FIRST_ROOM = 128 << 20
    LARGEST_BUDGET = 1 << 30
    OVERSHOOT = 48 << 20  # This is address space for the batch that fills the table.

# A word's second byte falls in one of sixteen ranges. After ASCII, the ranges mostly divide the
# small letters. After any other byte, they divide UTF-8's continuation bytes.
cdef uint8_t RANGES[512]
cdef int byte
for byte in range(256):
    RANGES[byte] = (RANGES[byte - 1] if byte else 0) + (byte in b"0AMabefilnopsu\x80")
    RANGES[256 + byte] = min(max(byte - 0x80, 0) // 4, 15)


cdef class Table(Aggregator):
    """A spill calls `drain` for each chain in order, and then `end_spill`."""

    def __init__(
        self, uint32_t partitions, size_t budget, bint with_docs, str scanner, bint is_sorted=True
    ):
        """Unless the keys are to be sorted, each partition has just one chain."""
        budget = min(budget, <size_t>LARGEST_BUDGET)
        self.scanner = scanner_named(scanner)
        self.with_docs = with_docs
        self.longest = UINT32_MAX
        # The seed is random, so that no text can be made to collide.
        self.seed = random_seed()
        self.entry_cost = sizeof(Slot) + SCRATCH + with_docs * sizeof(Presence)
        cdef size_t held = set_up_frequent(self, budget // 16)
        # Each frequent word becomes one more entry at a spill.
        held += held + (self.frequent.size + self.wide.size) // partitions * self.entry_cost
        self.most_room = budget - min(held, budget // 2)
        # A new page costs more than a word that is spilled twice, so the room grows only with
        # spills.
        self.room = min(self.most_room, <size_t>FIRST_ROOM)

        cdef size_t chains = partitions, most = min(budget // CHAIN_ROOM, <size_t>MOST_CHAINS)
        while is_sorted and 2 * chains <= most and self.backlog.first_bits < RANGE_BITS:
            chains *= 2
            self.backlog.first_bits += 1
        # What every batch touches lies before the pool, to share its huge pages.
        cdef size_t evicted = (ENOUGH_EVICTED + CELLS_AT_ONCE) * sizeof(CacheEntry)
        cdef size_t heads = evicted + self.recent.size * sizeof(IndexEntry)
        heads = (heads + chains * (sizeof(Chain) + sizeof(uint32_t)) + 63) // 64 * 64
        reserve(&self.memory, heads + budget + OVERSHOOT, budget >= 16 * HUGE_PAGE)
        self.frequent.evicted = <CacheEntry*>self.memory.data
        self.recent.index = <IndexEntry*>(self.memory.data + evicted)
        self.backlog.chains = <Chain*>(self.recent.index + self.recent.size)
        self.backlog.first_chunks = <uint32_t*>(self.backlog.chains + chains)
        self.backlog.partitions = partitions
        self.backlog.pool = self.memory.data + heads
        self.backlog.capacity = budget + OVERSHOOT
        self.backlog.ranges = RANGES
        self.backlog.largest_chunk = min(budget // 4096, <size_t>LARGEST_CHUNK)

    def __dealloc__(self):
        release(&self.memory)
        release(&self.frequent_memory)

    cdef int take(self, const KeyBatch* batch) except -1 nogil:
        self.add(batch)
        return self.spill() if self.is_full() else 0

    cdef int add(self, const KeyBatch* batch) except -1 nogil:
        """Return 1 if it passed over words longer than `longest`."""
        cdef KeyBatch part = batch[0]
        cdef size_t left = batch.count
        cdef int passed_over = 0
        if self.with_docs and left:
            self.first_doc = self.first_doc or batch.docs[0]
            self.last_doc = batch.docs[left - 1]
        while left:
            part.count = min(left, <size_t>CELLS_AT_ONCE)
            passed_over |= add_part(self, &part)
            left -= part.count
            part.edges += 2 * part.count
            if part.weights != NULL:
                part.weights += part.count
            if part.docs != NULL:
                part.docs += part.count
        return passed_over

    cdef bint is_full(self) noexcept nogil:
        return self.backlog.used + self.backlog.most_entries * self.entry_cost > self.room

    cdef int spill(self) except -1 nogil:
        cdef size_t place, chain
        flush_evicted(self)
        for place in range(self.frequent.size):
            evict(&self.frequent, &self.backlog, place)
        evict_wide_words(&self.wide, &self.backlog)
        for chain in range(self.backlog.partitions << self.backlog.first_bits):
            if self.backlog.chains[chain].entries:
                drain_chain(self, chain)
        self.end_spill()
        clear_backlog(&self.backlog)
        memset(self.recent.index, 0, self.recent.size * sizeof(IndexEntry))
        self.first_doc = 0
        self.room = min(self.room + self.room // 4, self.most_room)
        return 0

    cdef int drain(self, size_t partition, Totals* totals) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef int end_spill(self) except -1 nogil:
        with gil:
            raise NotImplementedError


cdef size_t set_up_frequent(Table table, size_t budget) except 0:
    cdef size_t cost = sizeof(CacheEntry) + table.with_docs * sizeof(Presence), size = MOST_FREQUENT
    while size > 4 and size * cost > budget:
        size //= 2
    table.wide.size = table.recent.size = 0 if table.with_docs else size // 2
    cdef size_t held = size * cost + table.wide.size * sizeof(WideEntry)
    reserve(&table.frequent_memory, held + PADDING, True)
    table.frequent.size = size
    table.frequent.cache = <CacheEntry*>table.frequent_memory.data
    if table.with_docs:
        table.frequent.presences = <Presence*>(table.frequent.cache + size)
    else:
        table.wide.cache = <WideEntry*>(table.frequent.cache + size)
    return held + table.recent.size * sizeof(IndexEntry)


cdef int add_part(Table table, const KeyBatch* batch) except -1 nogil:
    cdef Cells cells
    cdef Frequent* frequent = &table.frequent
    cdef uint32_t mask = (frequent.size - 1) * sizeof(CacheEntry)
    if batch.weights != NULL or table.with_docs:
        table.scanner.load_cells(
            &cells, batch.text, batch.edges, batch.count, frequent.cache, mask
        )
        return add_in_detail(table, batch, &cells)
    frequent.evicted_count += table.scanner.count_words(
        &cells, batch.text, batch.edges, batch.count, frequent.cache, mask,
        frequent.evicted + frequent.evicted_count
    )
    if frequent.evicted_count >= ENOUGH_EVICTED:
        flush_evicted(table)
    cdef size_t longer = cells.long_count and count_wide_words(
        &table.wide, &table.backlog, batch.text, batch.edges, cells.long_words, cells.long_count
    )
    return longer and count_long_words(
        &table.recent, &table.backlog, batch.text, batch.edges, cells.long_words, longer,
        table.longest
    )


cdef int flush_evicted(Table table) except -1 nogil:
    cdef size_t count = table.frequent.evicted_count
    table.frequent.evicted_count = 0
    return append_cells(&table.backlog, table.frequent.evicted, count)


cdef int add_in_detail(Table table, const KeyBatch* batch, Cells* cells) except -1 nogil:
    cdef const uint32_t* edges = batch.edges
    cdef Presence doc
    cdef const Presence* presence = &doc if table.with_docs else NULL
    cdef size_t miss, i, length
    cdef uint64_t count
    cdef int passed_over = 0
    for miss in range(
        count_in_detail(&table.frequent, cells, batch.count, batch.weights, batch.docs)
    ):
        i = cells.misses[miss]
        length = edges[2 * i + 1] - edges[2 * i]
        count = 1 if batch.weights == NULL else batch.weights[i]
        if presence != NULL:
            doc = Presence(1, batch.docs[i], batch.docs[i])
        if unlikely(length > table.longest):
            passed_over = 1
        elif length >= CELL_SIZE:
            append_entry(&table.backlog, batch.text + edges[2 * i], length, count, presence)
        elif length:
            handle_miss(
                &table.frequent, &table.backlog, cells.cells + i,
                cells.places[i] // sizeof(CacheEntry), count, presence
            )
    return passed_over


cdef int drain_chain(Table table, size_t number) except -1 nogil:
    """Add up one chain and drain it, in the part of the pool that the chunks have left free."""
    # Slot 0 is blank, and one more must stay vacant.
    cdef size_t most = table.backlog.chains[number].entries + 2
    cdef SumTable sums
    if table.backlog.used + most * table.entry_cost + PADDING > table.backlog.capacity:
        with gil:
            raise MemoryError()
    cdef uint8_t* scratch = table.backlog.pool + table.backlog.used
    sums.index, sums.index_size = <uint32_t*>scratch, most * INDEX_ENTRIES_EACH
    sums.slots = <Slot*>(scratch + most * SCRATCH)
    sums.presences = <Presence*>(sums.slots + most) if table.with_docs else NULL
    add_up_chain(&sums, close_chain(&table.backlog, number), &table.seed)
    cdef Totals totals = Totals(sums.slots + 1, NULL, sums.count, scratch)
    if table.with_docs:
        totals.presences = sums.presences + 1
    return table.drain(number >> table.backlog.first_bits, &totals)
