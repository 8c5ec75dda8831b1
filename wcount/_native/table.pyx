"""The combining hash table: open addressing, within a fixed number of bytes."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from .keys cimport (
    PADDING, SHORT_LIMIT, Key, hash_long, hash_short, likely, prefetch, random_seed, scaled,
    short_key, unlikely
)
from .memory cimport HUGE_PAGE, MADV_DONTNEED, Region, madvise, release, reserve
from .records cimport IN_FIRST_DOC

cdef enum:
    AHEAD = 16  # keys between the prefetch of a slot and its probe
    FIRST_CAPACITY = 2048
    SPARSE_CAPACITY = 1 << 17  # up to here, memory is cheaper than a collision
    LONGEST_KEY = 1 << 20

cdef uint64_t LONG_MARK = <uint64_t>255 << 56

cdef struct Pending:
    Key key
    uint64_t hash


cdef class Table:
    """Counts keys. When it is full it packs its slots, calls `drain`, and starts afresh."""

    def __init__(self, size_t budget, bint with_docs):
        self.budget = budget
        self.with_docs = with_docs
        # Each table has a seed of its own: keys that arrive in hash order would pile up.
        self.seed = random_seed()
        reserve(&self.arena, budget + LONGEST_KEY + PADDING, budget >= 16 * HUGE_PAGE)
        resize(self, min(<size_t>FIRST_CAPACITY, max(budget // slot_cost(self) // 2, <size_t>8)))

    def __dealloc__(self):
        release(&self.slot_memory)
        release(&self.presence_memory)
        release(&self.arena)

    cdef int add(self, const Batch* batch) except -1 nogil:
        if batch.weights == NULL and not self.with_docs:
            return add_each_once(self, batch)
        return add_in_detail(self, batch)

    cdef int empty(self) except -1 nogil:
        if self.used:
            pack(self)
            self.drain()
        return 0

    cdef int drain(self) except -1 nogil:
        """Take slots[:used]. The other slots, at least as many again, are free as scratch."""
        with gil:
            raise NotImplementedError


cdef inline void prepare(
    Pending* pending, const uint8_t* text, const uint32_t* edges, const Key* seed
) noexcept nogil:
    cdef size_t length = edges[1] - edges[0]
    cdef Key key
    text += edges[0]
    if likely(length <= SHORT_LIMIT):
        key = short_key(text, length)
        pending.hash = hash_short(&key, seed)
        pending.key = key
    else:
        pending.hash = hash_long(text, length, seed)
        pending.key = Key(pending.hash, <uint64_t>text, LONG_MARK | length)


cdef inline bint same_words(const Key* a, const Key* b) noexcept nogil:
    return not (a.a ^ b.a) | (a.b ^ b.b) | (a.c ^ b.c)


cdef int add_each_once(Table table, const Batch* batch) except -1 nogil:
    """The hot loop. It keeps what it can in registers, and leaves the rest to `slot_for`."""
    cdef Pending ring[AHEAD]
    cdef Pending* pending
    cdef Slot* slot
    cdef Slot* slots = table.slots
    cdef const uint8_t* text = batch.text
    cdef const uint32_t* edges = batch.edges
    cdef size_t i, count = batch.count
    cdef uint32_t capacity = table.capacity
    for i in range(count + AHEAD):
        pending = &ring[i % AHEAD]
        if likely(i >= AHEAD):
            slot = slots + scaled(pending.hash, capacity)
            if unlikely(not same_words(&slot.key, &pending.key)):
                slot = slot_for(table, pending)
                slots = table.slots
                capacity = table.capacity
            slot.count += 1
        if likely(i < count):
            prepare(pending, text, edges + 2 * i, &table.seed)
            prefetch(slots + scaled(pending.hash, capacity))
    return 0


cdef int add_in_detail(Table table, const Batch* batch) except -1 nogil:
    cdef Pending ring[AHEAD]
    cdef Pending* pending
    cdef Slot* slot
    cdef size_t i, home
    cdef uint64_t weight
    for i in range(batch.count + AHEAD):
        pending = &ring[i % AHEAD]
        if i >= AHEAD:
            slot = table.slots + scaled(pending.hash, table.capacity)
            if not same_words(&slot.key, &pending.key):
                slot = slot_for(table, pending)
            weight = 1 if batch.weights == NULL else batch.weights[i - AHEAD]
            if table.with_docs:
                note_document(table, slot, batch.docs[i - AHEAD], batch.weights != NULL)
            slot.count += weight
            if unlikely(slot.count < weight):
                with gil:
                    raise OverflowError("a count does not fit in 64 bits")
        if i < batch.count:
            prepare(pending, batch.text, batch.edges + 2 * i, &table.seed)
            home = scaled(pending.hash, table.capacity)
            prefetch(table.slots + home)
            if table.with_docs:
                prefetch(table.presences + home)
    return 0


cdef inline void note_document(Table table, Slot* slot, uint64_t doc, bint summed) noexcept nogil:
    cdef Presence* presence = table.presences + (slot - table.slots)
    if summed:
        presence.docs = (presence.docs if slot.count else 0) + (doc << 2)
        presence.last_doc = 0
        return
    if slot.count:
        presence.docs += <uint64_t>(presence.last_doc != doc) << 2
    else:
        if table.used == 1:
            table.first_doc = doc
        presence.docs = 1 << 2 | IN_FIRST_DOC * (doc == table.first_doc)
    presence.last_doc = table.last_doc = doc


cdef inline Slot* slot_for(Table table, const Pending* pending) except NULL nogil:
    """The slot that holds the key, with a count of 0 if it is new."""
    cdef const Key* key = &pending.key
    cdef size_t length = <uint32_t>key.c if key.c >= LONG_MARK else 0
    cdef Slot* slot = table.slots + scaled(pending.hash, table.capacity)
    while slot.key.c:
        if slot.key.a == key.a and slot.key.c == key.c and (
            not memcmp(<void*>slot.key.b, <void*>key.b, length) if length else slot.key.b == key.b
        ):
            return slot
        slot += 1
        if slot == table.slots + table.capacity:
            slot = table.slots
    if unlikely(table.used == table.most_used or length and arena_is_full(table, length)):
        make_room(table)
        slot = vacancy(table.slots, table.capacity, pending.hash)
    slot.key = key[0]
    table.used += 1
    if length:
        slot.key.b = <uint64_t>memcpy(table.arena.data + table.arena_used, <void*>key.b, length)
        table.arena_used += length
    return slot


cdef inline Slot* vacancy(Slot* slots, size_t capacity, uint64_t hash) noexcept nogil:
    cdef size_t at = scaled(hash, capacity)
    while slots[at].key.c:
        at = at + 1 if at + 1 < capacity else 0
    return slots + at


cdef inline size_t slot_cost(Table table) noexcept nogil:
    return sizeof(Slot) + table.with_docs * sizeof(Presence)


cdef inline bint arena_is_full(Table table, size_t more) noexcept nogil:
    return table.used and table.capacity * slot_cost(table) + table.arena_used + more > table.budget


cdef int make_room(Table table) except -1 nogil:
    # The capacity at which the slots and the arena would fill the budget together.
    cdef size_t fitting = table.budget // (slot_cost(table) + table.arena_used // table.used // 2)
    cdef size_t capacity = max(min(fitting, 4 * table.capacity), <size_t>8)
    if table.used == table.most_used and capacity > table.capacity + table.capacity // 4:
        return resize(table, capacity)
    table.empty()
    table.arena_touched = max(table.arena_touched, table.arena_used)
    table.used = table.arena_used = 0
    memset(table.slots, 0, table.capacity * sizeof(Slot))
    if capacity < table.capacity - table.capacity // 4:
        resize(table, capacity)
    table.most_used = table.capacity // 2
    return 0


cdef int resize(Table table, size_t capacity) except -1 nogil:
    cdef Region old_slots = table.slot_memory, old_presences = table.presence_memory
    cdef size_t old_capacity = table.capacity if table.used else 0
    if table.arena_touched > table.arena_used + HUGE_PAGE:
        # Long keys have become rare, and the slots are about to take their share.
        forget(&table.arena, table.arena_used + HUGE_PAGE, table.arena_touched + HUGE_PAGE)
        table.arena_touched = 0
    reserve(&table.slot_memory, capacity * sizeof(Slot) + PADDING, True)
    if table.with_docs:
        reserve(&table.presence_memory, capacity * sizeof(Presence), True)
    table.slots = <Slot*>table.slot_memory.data
    table.presences = <Presence*>table.presence_memory.data
    table.capacity = capacity
    table.most_used = capacity // (4 if FIRST_CAPACITY <= capacity <= SPARSE_CAPACITY else 2)
    rehash(table, &old_slots, &old_presences, old_capacity)
    release(&old_slots)
    release(&old_presences)
    return 0


cdef void rehash(Table table, Region* slots, Region* presences, size_t count) noexcept nogil:
    """Slots lie in hash order, so the old memory can go as fast as the new is touched."""
    cdef size_t i, step = HUGE_PAGE // sizeof(Presence)
    cdef Slot* old
    cdef Slot* slot
    cdef uint64_t hash
    for i in range(count):
        old = <Slot*>slots.data + i
        if i and i % step == 0:
            forget(slots, (i - step) * sizeof(Slot), i * sizeof(Slot))
            forget(presences, (i - step) * sizeof(Presence), i * sizeof(Presence))
        if old.key.c:
            hash = old.key.a if is_long(old) else hash_short(&old.key, &table.seed)
            slot = vacancy(table.slots, table.capacity, hash)
            slot[0] = old[0]
            if table.with_docs:
                table.presences[slot - table.slots] = (<Presence*>presences.data)[i]


cdef void forget(Region* region, size_t start, size_t end) noexcept nogil:
    start -= start % HUGE_PAGE
    if region.data != NULL:
        end = min(end, region.mapped - <size_t>(region.data - <uint8_t*>region.mapping))
        if start < end:
            madvise(region.data + start, end - start, MADV_DONTNEED)


cdef void pack(Table table) noexcept nogil:
    cdef size_t i, kept = 0
    cdef Slot* slots = table.slots
    cdef bint with_docs = table.with_docs, taken
    for i in range(table.capacity):
        taken = slots[i].key.c != 0
        slots[kept] = slots[i]
        if with_docs:
            table.presences[kept] = table.presences[i]
        kept += taken
