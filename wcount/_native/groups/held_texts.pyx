"""This holds the texts of a few groups, each group's together, for jobs/count/large_groups.py.

Names and texts come packed: as one buffer with a line feed after each, and int64 offsets.
"""

cimport cython
from cpython cimport array
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from ..core.blocks cimport BlockBuilder, append_bytes, put_bytes, room_in
from ..core.chunks cimport Chunk, ChunkList, append_chunk, bytes_of, first_chunk
from ..core.dictionary cimport Dictionary, close_dictionary, number_texts, open_dictionary
from ..core.keys cimport random_seed
from ..core.memory cimport HUGE_PAGE, Region, release, reserve
from ..core.slots cimport Slot, length_of, text_of
from .group_records cimport NAME_LIMIT

import array

cdef enum:
    MOST_GROUPS = 256
    # The word rules refuse only far longer stretches, so no error has to name a held text's file.
    LONGEST_TEXT = 4 << 20
    SMALLEST_CHUNK = 64
    LARGEST_CHUNK = 32 << 10


@cython.final
cdef class HeldTexts:
    """It takes the first groups that it meets, for as long as it has room."""

    cdef Dictionary names  # A slot's count is the size of the group's text.
    cdef ChunkList texts[MOST_GROUPS + 1]
    cdef Region memory
    cdef BlockBuilder scratch
    cdef size_t room, used, offered, chunk_size

    def __cinit__(self, size_t room):
        self.room, self.scratch = room, BlockBuilder(0, 0)
        self.chunk_size = min(SMALLEST_CHUNK + room // MOST_GROUPS, <size_t>LARGEST_CHUNK) & ~15
        self.names.seed = random_seed()
        open_dictionary(&self.names, MOST_GROUPS, MOST_GROUPS * NAME_LIMIT, 0)
        reserve(&self.memory, room, room >= 8 * HUGE_PAGE)

    def __dealloc__(self):
        close_dictionary(&self.names)
        release(&self.memory)

    @property
    def is_due(self):
        """So much text has come that it is time to start again, perhaps with other groups."""
        return max(self.offered, self.used) > self.room - self.room // 8

    @property
    def has_place(self):
        return self.names.count < MOST_GROUPS

    def add(self, bytes name, const uint8_t[::1] text):
        """Hold more of a group's text, and tell whether it fitted."""
        return self.hold(self.number_of(name, len(name)), &text[0], text.shape[0])

    def add_records(self, tuple names, tuple texts):
        """Hold what it can, and return the texts with those left empty."""
        cdef const uint8_t* name = names[0]
        cdef const uint8_t* text = texts[0]
        cdef const int64_t[::1] name_ends = names[1], ends = texts[1]
        cdef array.array offsets = array.array("q", [0])
        cdef BlockBuilder rest = BlockBuilder(0, 0)
        cdef size_t i, size, group, count = ends.shape[0] - 1
        if name_ends.shape[0] != ends.shape[0]:
            raise ValueError("each text needs a name")
        array.resize(offsets, count + 1)
        for i in range(count):
            group = self.number_of(name + name_ends[i], name_ends[i + 1] - name_ends[i] - 1)
            size = ends[i + 1] - ends[i]
            size = 1 if self.hold(group, text + ends[i], size) else size
            append_bytes(rest, text + ends[i + 1] - size, size)
            offsets.data.as_longlongs[i + 1] = rest.size
        return rest.take(), offsets

    def groups(self):
        """Return the size and the blocks of each group's text, by its name."""
        cdef const Slot* slots = self.names.slots
        cdef size_t n
        return {
            text_of(slots + n)[:length_of(slots + n)]: (slots[n].count, self.blocks(n))
            for n in range(1, self.names.count + 1)
        }

    def blocks(self, size_t group):
        cdef const Chunk* chunk = first_chunk(&self.texts[group])
        while chunk != NULL:
            yield bytes_of(chunk)[:chunk.end - bytes_of(chunk)]
            chunk = chunk.following

    def clear(self):
        open_dictionary(&self.names, MOST_GROUPS, MOST_GROUPS * NAME_LIMIT, 0)
        memset(self.texts, 0, sizeof(self.texts))
        self.used = self.offered = 0

    cdef Py_ssize_t number_of(self, const uint8_t* name, size_t length) except -1:
        """Return 0 if there is no place for the group."""
        cdef uint32_t edges[2]
        cdef uint32_t number = 0
        if length <= NAME_LIMIT:
            memcpy(room_in(self.scratch, length), name, length)  # This adds the padding.
            edges[0], edges[1] = 0, length
            number_texts(
                &self.names, self.scratch.data, edges, 1, &number, self.names.count < MOST_GROUPS
            )
        return number

    cdef bint hold(self, size_t group, const uint8_t* text, size_t size) noexcept:
        cdef ChunkList* chunks = &self.texts[group]
        cdef size_t some = chunks.limit - chunks.at, each = self.chunk_size - sizeof(Chunk)
        cdef size_t needed = (size - min(some, size) + each - 1) // each * self.chunk_size
        self.offered += size
        if not group or size > LONGEST_TEXT or self.used + needed > self.room:
            return False
        self.names.slots[group].count += size
        while size:
            if chunks.at == chunks.limit:
                append_chunk(chunks, self.memory.data + self.used, self.chunk_size)
                self.used += self.chunk_size
            some = min(size, <size_t>(chunks.limit - chunks.at))
            chunks.at = put_bytes(chunks.at, text, some)
            text, size = text + some, size - some
        return True
