"""Count single words, for the map task of the plain count.

The raw pieces between whitespace go into one table. When that is spilled, each distinct piece is
interpreted once, and the words that differ from their piece go into a second table.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from .aggregator cimport KeyBatch
from ..core.blocks cimport append_bytes
from ..core.keys cimport Key, prefetch
from ..core.slots cimport Slot, length_of, text_of
from ..keymakers.key_maker cimport KeyMaker, arrange_spellings
from .spilling_table cimport SpillingTable
from ..text.rules cimport WORD_LIMIT, Rules
from .word_table cimport Totals
from ..text.tokenizer cimport SHORT_PIECE, Tokenizer, Tokens, is_due

cdef enum:
    AHEAD = 8
    SLOTS_AHEAD = 64
    SMALL_ROOM = 24 << 20
    SMALL_SHARE = 16  # Pieces that fill less than a 16th of the room all move to the words' table.

cdef extern from *:
    const uint64_t EACH_BYTE "0x0101010101010101ULL"


@cython.final
cdef class WordCounter(Tokenizer):
    """A token's label is how often it came. With `key_makers`, the words go to those instead."""

    cdef SpillingTable piece_table, word_table
    # While a chain's pieces are interpreted, these are the ones that are still to come.
    cdef const Slot* next_slot
    cdef const Slot* end_slot
    cdef list key_makers

    def __init__(
        self, Rules rules, str scanner, sink, uint32_t partitions, size_t budget, size_t block_size,
        list key_makers=None, uint32_t buckets=0
    ):
        Tokenizer.__init__(self, rules, scanner)
        self.key_makers = key_makers or None
        for maker in key_makers or ():
            (<KeyMaker?>maker).takes_weights = True
        arrange_spellings(rules, key_makers or [])
        cdef bint has_pieces = key_makers or not rules.verbatim
        sizes = partitions, budget // 2 if has_pieces else budget, block_size
        if not key_makers:
            self.word_table = SpillingTable(sink, *sizes, False, scanner, buckets)
        if not has_pieces:
            self.piece_table = self.word_table
            self.piece_table.longest = WORD_LIMIT
        else:
            self.piece_table = PieceTable(sink, *sizes, False, scanner, buckets)
            self.piece_table.longest = SHORT_PIECE
            (<PieceTable>self.piece_table).counter = <void*>self

    def spill_early(self):
        """Start with little room, for pieces that are too long or too rare to gain from more."""
        self.piece_table.room = min(self.piece_table.room, <size_t>SMALL_ROOM)

    def begin_group(self, bytes label):
        """Spill the words from now on as those of a group. The counter must hold none."""
        cdef SpillingTable table
        cdef bytes prefix = label + b"\0"
        for table in self.piece_table, self.word_table:
            table.prefix.size = table.total = 0
            append_bytes(table.prefix, prefix, len(prefix))

    @property
    def total(self):
        """So many words of the group have been spilled."""
        return sum([(<SpillingTable>table).total for table in {self.piece_table, self.word_table}])

    def finish(self):
        """Spill what is left."""
        self.flush()
        self.piece_table.finish()
        for part in self.key_makers or {self.word_table} - {self.piece_table}:
            part.finish()

    cdef int take_pieces(self, const uint8_t* text, uint32_t* edges, size_t count) except -1 nogil:
        cdef KeyBatch batch = KeyBatch(text, edges, count, NULL, NULL, NULL)
        cdef size_t i, length
        if self.piece_table.add(&batch):
            for i in range(count):
                length = edges[2 * i + 1] - edges[2 * i]
                if length > self.piece_table.longest:
                    self.interpret(text + edges[2 * i], length)
        return self.piece_table.spill() if self.piece_table.is_full() else 0

    cdef int take_tokens(self) except -1 nogil:
        cdef Tokens* tokens = &self.tokens
        cdef KeyBatch batch = KeyBatch(
            tokens.text, &tokens.edges[0], 0, &tokens.labels[0], NULL, NULL
        )
        cdef uint32_t start, end
        cdef size_t i
        for i in range(tokens.count):
            start, end = tokens.edges[2 * i], tokens.edges[2 * i + 1]
            tokens.edges[2 * batch.count], tokens.edges[2 * batch.count + 1] = start, end
            tokens.labels[batch.count] = tokens.labels[i]
            batch.count += start < end
        tokens.count = tokens.size = 0
        if self.key_makers is not None:
            with gil:
                return self.make_keys(batch.count)
        self.word_table.add(&batch)
        if self.word_table.is_full():
            # That table may be half way through a spill, and both write to one sink.
            self.piece_table.end_spill()
            self.word_table.spill()
        return 0

    cdef int make_keys(self, size_t count) except -1:
        cdef KeyMaker maker
        for maker in self.key_makers:
            with nogil:
                maker.take(&self.tokens, 0, count)
        return 0

    cdef int look_ahead(self, const uint8_t* after) except -1:
        """Short pieces are cut only at a spill, so it is no use to look on in the text."""
        cdef const Slot* slot = self.next_slot
        while slot != self.end_slot and slot - self.next_slot < SLOTS_AHEAD:
            if not self.queue_runs(text_of(slot), length_of(slot)):
                break
            slot += 1
        return 0

    cdef Py_ssize_t interpret_pieces(
        self, Slot* slots, size_t count, bint keep_words
    ) except -1 nogil:
        """Move pieces to the words' table; with `keep_words`, not those that are already a word."""
        cdef Tokens* tokens = &self.tokens
        cdef size_t i, length, first, size, kept = 0
        cdef const uint8_t* piece
        self.end_slot = slots + count
        for i in range(count):
            if i + AHEAD < count:
                prefetch(text_of(slots + i + AHEAD))
            if keep_words and self.rules.keeps_small_letters and is_small_letters(&slots[i].key):
                slots[kept] = slots[i]
                kept += 1
                continue
            if is_due(tokens):
                self.take_tokens()
            piece, length = text_of(slots + i), length_of(slots + i)
            first, size = tokens.count, tokens.size
            self.label, self.next_slot = slots[i].count, slots + i + 1
            self.interpret(piece, length)
            if (
                keep_words
                and tokens.count == first + 1
                and tokens.size == size + length + 1
                and not memcmp(tokens.text + size, piece, length)
            ):
                tokens.count, tokens.size = first, size
                slots[kept] = slots[i]
                kept += 1
        self.label, self.next_slot, self.end_slot = 1, NULL, NULL
        self.take_tokens()
        return kept


cdef inline bint is_small_letters(const Key* key) noexcept nogil:
    """Tell whether a short key is all a to z, which most rules leave as it is."""
    cdef uint64_t found = small_letters(key.a) + small_letters(key.b) + small_letters(key.c)
    return found * EACH_BYTE >> 56 == key.c >> 56


cdef inline uint64_t small_letters(uint64_t text) noexcept nogil:
    """Put 1 in each byte that is from a to z."""
    cdef uint64_t low = text & 0x7F * EACH_BYTE
    cdef uint64_t in_range = (low + (128 - 97) * EACH_BYTE) & ~(low + (127 - 122) * EACH_BYTE)
    return (in_range & ~text) >> 7 & EACH_BYTE


@cython.final
cdef class PieceTable(SpillingTable):
    cdef void* counter  # A counted reference to its owner would make a cycle and keep the memory.

    cdef int drain(self, size_t partition, Totals* totals) except -1 nogil:
        cdef bint is_large = self.backlog.used * SMALL_SHARE > self.room
        is_large &= (<WordCounter>self.counter).key_makers is None
        if (<WordCounter>self.counter).rules.steps is None:
            self.interpret(totals, is_large)
        else:
            with gil:  # Most of the words are new to the steps, and each would have to wait for it.
                self.interpret(totals, is_large)
        return SpillingTable.drain(self, partition, totals)

    cdef int interpret(self, Totals* totals, bint keep_words) except -1 nogil:
        totals.count = (<WordCounter>self.counter).interpret_pieces(
            totals.slots, totals.count, keep_words
        )
        return 0
