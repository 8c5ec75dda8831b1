"""This hands a model's tokens to a sink by their numbers, for words/tokenizers/model.py.

The numbers come as a DLPack array, so no token needs a Python object. Where order does not matter,
`Pieces` first counts the distinct pieces of the text, and the model sees each only once. Its memory
is a hash table's index, and after that each piece with its count.
"""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from ..core.blocks cimport BlockBuilder, put_bytes, room_in
from ..core.keys cimport (
    PADDING, SHORT_LIMIT, Key, hash_padded, prefetch, random_seed, scaled, short_key, unlikely
)
from ..core.memory cimport Region, release, reserve
from .tokenizer cimport Tokenizer
from .utf8 cimport IS_WORDY, get_code, is_continuation, properties_of

cdef enum:
    MOST_IDS = 1 << 24
    TOKENS_AT_ONCE = 256
    SIGNED_64_BITS = 1 << 16 | 64 << 8  # These are DLPack's lanes, bits and kind.

# What a capsule of DLPack (https://dmlc.github.io/dlpack) holds starts like this.
cdef struct Tensor:
    uint8_t* data
    int32_t device[2]
    int32_t dimensions
    uint32_t item
    int64_t* shape
    int64_t* strides
    uint64_t offset


@cython.final
cdef class TokenIds:
    """Unless `in_order`, it only tallies the tokens, and gives the sink each count as a label."""

    cdef Tokenizer sink
    cdef object token_of
    cdef bint in_order
    cdef BlockBuilder texts  # It has the tokens that were met, and `edges` says by id where.
    cdef Region memory
    cdef uint32_t* edges
    cdef uint64_t* counts
    cdef uint32_t* tallied
    cdef size_t distinct

    def __cinit__(self, Tokenizer sink not None, token_of, bint in_order):
        self.sink, self.token_of, self.in_order = sink, token_of, in_order
        self.texts = BlockBuilder(0, 0)
        reserve(&self.memory, MOST_IDS * (sizeof(uint64_t) + 3 * sizeof(uint32_t)), False)
        self.counts = <uint64_t*>self.memory.data
        self.tallied = <uint32_t*>(self.counts + MOST_IDS)
        self.edges = self.tallied + MOST_IDS
        room_in(self.texts, 1)
        self.texts.size = 1  # So no token ends at 0.

    def __dealloc__(self):
        release(&self.memory)

    def take(self, capsule, uint64_t times=1):
        cdef const Tensor* tensor = <const Tensor*>PyCapsule_GetPointer(capsule, b"dltensor")
        if tensor.dimensions != 1 or tensor.item != SIGNED_64_BITS:
            raise TypeError("the ids are not one row of int64")
        cdef const uint64_t* ids = <const uint64_t*>(tensor.data + tensor.offset)
        cdef int64_t i, step = 1 if tensor.strides == NULL else tensor.strides[0]
        cdef uint32_t edges[2 * TOKENS_AT_ONCE]
        cdef uint64_t id
        cdef size_t waiting = 0
        for i in range(tensor.shape[0]):
            id = ids[i * step]
            if id >= MOST_IDS:
                raise OverflowError(f"a token's number is {id:,}")
            if self.in_order:
                memcpy(edges + 2 * waiting, self.edges_of(id), 2 * sizeof(uint32_t))
                waiting += 1
                if waiting == TOKENS_AT_ONCE or i + 1 == tensor.shape[0]:
                    self.sink.take_pieces(self.texts.data, edges, waiting)
                    waiting = 0
            else:
                if not self.counts[id]:
                    self.tallied[self.distinct] = id
                    self.distinct += 1
                self.counts[id] += times

    def flush(self):
        cdef const uint32_t* edges
        cdef uint32_t id
        while self.distinct:
            self.distinct -= 1
            id = self.tallied[self.distinct]
            self.sink.label, self.counts[id] = self.counts[id], 0
            edges = self.edges_of(id)
            self.sink.interpret(self.texts.data + edges[0], edges[1] - edges[0])
            self.sink.label = 1

    cdef inline const uint32_t* edges_of(self, size_t id) except NULL:
        if unlikely(not self.edges[2 * id + 1]):
            self.learn(id, self.token_of(id))
        return self.edges + 2 * id

    cdef int learn(self, size_t id, bytes token) except -1:
        put_bytes(room_in(self.texts, len(token)), token, len(token))
        self.edges[2 * id] = self.texts.size
        self.texts.size += len(token)
        self.edges[2 * id + 1] = self.texts.size
        return 0


cdef enum:
    AT_ONCE = 256  # The places of so many pieces are prefetched together.
    LONGEST_PIECE = 255
    BYTES_A_PLACE = 32
    JOINED_SIZE = 1 << 16

cdef struct Place:
    uint32_t tag
    uint32_t offset  # The Piece stands here.

cdef packed struct Piece:  # Its text follows it.
    uint64_t count
    uint8_t size


cdef inline bint are_same(const uint8_t* a, const uint8_t* b, size_t size) noexcept nogil:
    if size > SHORT_LIMIT:
        return not memcmp(a, b, size)
    cdef Key x = short_key(a, size), y = short_key(b, size)
    return not (x.a ^ y.a | x.b ^ y.b | x.c ^ y.c)


@cython.final
cdef class Pieces:
    """It counts the pieces of a text, cut before each separator that follows a letter or a sign.

    The model gives each piece the same tokens after any other, so they can be joined in any order.
    `take` is called with a text for the model, and with how often it came.
    """

    cdef Region memory
    cdef size_t size, places, used, count
    cdef uint8_t separates[256]
    cdef Key seed
    cdef object take

    def __cinit__(self, bytes separators, uint32_t size, take):
        self.size, self.take = size, take
        self.places = size // BYTES_A_PLACE
        self.used = self.places * sizeof(Place)
        self.seed = random_seed()
        for byte in separators:
            self.separates[byte] = True
        reserve(&self.memory, size + PADDING, True)

    def __dealloc__(self):
        release(&self.memory)

    def add(self, bytes data):
        """Count valid text."""
        cdef bytes padded = data + bytes(PADDING)
        self.add_text(padded, len(data), bytearray(len(data)))

    def add_packed(self, bytes data, const int64_t[::1] offsets):
        """Count each text of a column of records."""
        cdef bytes padded = data + bytes(PADDING)
        cdef const uint8_t* text = padded
        cdef bytearray room = bytearray(len(data))
        cdef Py_ssize_t i
        for i in range(offsets.shape[0] - 1):
            self.add_text(text + offsets[i], offsets[i + 1] - offsets[i] - 1, room)

    cdef int add_text(self, const uint8_t* text, size_t size, bytearray rest) except -1:
        """What is not counted is taken at once: the two ends, and what has no room."""
        cdef size_t at = 1, start = 0, left = 0, end, i, found
        cdef size_t cuts[AT_ONCE + 1]
        cdef uint64_t hashes[AT_ONCE]
        cdef Place* places = <Place*>self.memory.data
        cdef uint8_t* out = rest
        with nogil:
            while at < size and self.has_room():
                end = min(at + 2 * AT_ONCE - 2, size)
                cuts[0] = start
                found = self.find_cuts(text, at, end, cuts + 1)
                for i in range(found):
                    hashes[i] = hash_padded(text + cuts[i], cuts[i + 1] - cuts[i], &self.seed)
                    prefetch(places + scaled(hashes[i], self.places))
                for i in range(found):
                    prefetch(self.memory.data + places[scaled(hashes[i], self.places)].offset)
                for i in range(found):
                    if cuts[i] and cuts[i + 1] - cuts[i] <= LONGEST_PIECE:
                        self.tally(text + cuts[i], cuts[i + 1] - cuts[i], hashes[i])
                    else:
                        memcpy(out + left, text + cuts[i], cuts[i + 1] - cuts[i])
                        left += cuts[i + 1] - cuts[i]
                at, start = end, cuts[found]
            memcpy(out + left, text + start, size - start)
        self.take(out[:left + size - start].decode(), 1)
        if not self.has_room():
            self.drain()
        return 0

    def drain(self):
        """Pieces that came equally often are taken as one text."""
        cdef size_t at = self.places * sizeof(Place)
        cdef const Piece* piece
        cdef dict by_count = {}
        cdef bytearray joined
        if not self.count:
            return
        while at < self.used:
            piece = <const Piece*>(self.memory.data + at)
            joined = by_count.get(piece.count)
            if joined is None:
                joined = by_count[piece.count] = bytearray()
            joined += (<const char*>(piece + 1))[:piece.size]
            if len(joined) > JOINED_SIZE:
                self.take(by_count.pop(piece.count).decode(), piece.count)
            at += sizeof(Piece) + piece.size
        for count, joined in by_count.items():
            self.take(joined.decode(), count)
        self.used, self.count = self.places * sizeof(Place), 0
        memset(self.memory.data, 0, self.used)

    cdef inline bint has_room(self) noexcept nogil:
        return (
            3 * (self.count + AT_ONCE) < 2 * self.places
            and self.used + AT_ONCE * (sizeof(Piece) + LONGEST_PIECE) <= self.size
        )

    cdef inline size_t find_cuts(
        self, const uint8_t* text, size_t at, size_t end, size_t* cuts
    ) noexcept nogil:
        """Find the cuts, of which no two are neighbours.

        The candidates are found without a branch.
        """
        cdef size_t i, candidates = 0, found = 0
        cdef const uint8_t* before
        cdef uint32_t code
        for i in range(at, end):
            cuts[candidates] = i
            candidates += self.separates[text[i]] & (text[i - 1] > 32)
        for i in range(candidates):
            before = text + cuts[i] - 1
            cuts[found] = cuts[i]
            if before[0] < 127:
                found += 1
                continue
            while is_continuation(before[0]):
                before -= 1
            get_code(before, &code)
            found += (properties_of(code) & IS_WORDY) != 0
        return found

    cdef inline void tally(self, const uint8_t* text, size_t size, uint64_t hash) noexcept nogil:
        cdef Place* places = <Place*>self.memory.data
        cdef size_t place = scaled(hash, self.places)
        cdef Piece* piece
        while places[place].offset:
            piece = <Piece*>(self.memory.data + places[place].offset)
            if (
                places[place].tag == <uint32_t>hash
                and piece.size == size
                and are_same(<const uint8_t*>(piece + 1), text, size)
            ):
                piece.count += 1
                return
            place = place + 1 if place + 1 < self.places else 0
        places[place] = Place(<uint32_t>hash, self.used)
        piece = <Piece*>(self.memory.data + self.used)
        piece.count, piece.size = 1, size
        memcpy(piece + 1, text, size)
        self.used += sizeof(Piece) + size
        self.count += 1
