"""Count what depends on the order of words: n-grams, and the documents that hold each."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from .keys cimport SHORT_LIMIT, Key, hash_short, random_seed, scaled, short_key
from .memory cimport Region, release, reserve
from .partitioner cimport SpillingTable
from .rules cimport Rules
from .table cimport Batch
from .tokenizer cimport TOKEN_BATCH, TOKEN_ROOM, TOKEN_TEXT, Tokenizer, Tokens, close_token

cdef enum:
    MOST_WORDS = 8
    MEMO_TOKENS = 7
    MEMO_TEXT = 32
    MOST_MEMOS = 1 << 16

LONGEST_NGRAM = MOST_WORDS

# The tokens of a short piece, in one cache line.
cdef struct Memo:
    Key piece
    uint8_t count
    uint8_t lengths[MEMO_TOKENS]
    uint8_t text[MEMO_TEXT]


@cython.final
cdef class SequenceCounter(Tokenizer):
    """A token's label is the number of its document, from 1."""

    cdef SpillingTable table
    cdef size_t ngram
    cdef size_t kept  # tokens at the front that were taken before, and may start an n-gram
    cdef list head
    cdef size_t head_wanted
    cdef Region memo_memory
    cdef uint32_t memo_count
    cdef Key seed

    def __init__(
        self, Rules rules, str scanner, sink, uint32_t partitions, size_t budget,
        size_t block_size, size_t ngram, bint docs
    ):
        if not 1 <= ngram <= MOST_WORDS:
            raise ValueError(f"n-grams of {ngram} words")
        Tokenizer.__init__(self, rules, scanner)
        self.ngram = ngram
        self.seed = random_seed()
        self.memo_count = min(<size_t>MOST_MEMOS, budget // 16 // sizeof(Memo) + 1)
        reserve(&self.memo_memory, self.memo_count * sizeof(Memo), True)
        self.table = SpillingTable(
            sink, partitions, budget - budget // 16, block_size, docs, scanner
        )

    def __dealloc__(self):
        release(&self.memo_memory)

    @property
    def document(self):
        return self.label

    def watch_edges(self):
        """Call at the start of a stretch of a document that others count the rest of."""
        self.flush()
        self.head = []
        self.head_wanted = self.ngram - 1

    def edges(self):
        """The stretch's first and last n - 1 tokens; one that was left out is empty."""
        cdef size_t i
        self.flush()
        self.head_wanted = 0
        tail = [self._token(i) for i in range(self.kept) if self.tokens.labels[i] == self.label]
        return self.head, tail

    def finish(self):
        """Spill what is left. The counter takes nothing after this."""
        self.flush()
        self.table.finish()

    cdef bytes _token(self, size_t i):
        return self.tokens.text[self.tokens.edges[2 * i]:self.tokens.edges[2 * i + 1]]

    cdef void end_line(self) noexcept nogil:
        self.label += 1

    cdef int take_pieces(self, const uint8_t* text, uint32_t* edges, size_t count) except -1 nogil:
        cdef Tokens* tokens = &self.tokens
        cdef bint verbatim = self.rules.verbatim
        cdef const uint8_t* piece
        cdef size_t i, length
        for i in range(count):
            piece, length = text + edges[2 * i], edges[2 * i + 1] - edges[2 * i]
            if not has_room(tokens):
                self.take_tokens()
            if verbatim and length <= MEMO_TEXT:
                memcpy(tokens.text + tokens.size, piece, MEMO_TEXT)
                close_token(tokens, length, self.label)
            elif length <= SHORT_LIMIT and has_room(tokens):
                self._recall(piece, length)
            else:
                self.interpret(piece, length)
        return 0

    cdef inline int _recall(self, const uint8_t* piece, size_t length) except -1 nogil:
        cdef Tokens* tokens = &self.tokens
        cdef Key key = short_key(piece, length)
        cdef Memo* memo = <Memo*>self.memo_memory.data
        cdef size_t i, first = tokens.count, start = tokens.size
        memo += scaled(hash_short(&key, &self.seed), self.memo_count)
        if memo.piece.a == key.a and memo.piece.b == key.b and memo.piece.c == key.c:
            memcpy(tokens.text + start, memo.text, MEMO_TEXT)
            for i in range(memo.count):
                close_token(tokens, memo.lengths[i], self.label)
            return 0
        self.interpret(piece, length)
        if tokens.count - first <= MEMO_TOKENS and tokens.size - start <= MEMO_TEXT:
            memo.piece = key
            memo.count = tokens.count - first
            memcpy(memo.text, tokens.text + start, MEMO_TEXT)
            for i in range(first, tokens.count):
                memo.lengths[i - first] = tokens.edges[2 * i + 1] - tokens.edges[2 * i]
        return 0

    cdef int take_tokens(self) except -1 nogil:
        cdef Tokens* tokens = &self.tokens
        cdef uint32_t edges[2 * TOKEN_ROOM]
        cdef uint64_t docs[TOKEN_ROOM]
        cdef Batch batch = Batch(tokens.text, &edges[0], 0, NULL, &docs[0])
        cdef size_t i, found = 0, unbroken = 0, ngram = self.ngram
        cdef uint64_t doc = 0
        if self.head_wanted:
            with gil:
                for i in range(self.kept, min(tokens.count, self.kept + self.head_wanted)):
                    self.head.append(self._token(i))
                    self.head_wanted -= 1
        for i in range(tokens.count):
            unbroken = unbroken * (tokens.labels[i] == doc) + 1
            unbroken *= tokens.edges[2 * i] < tokens.edges[2 * i + 1]
            doc = tokens.labels[i]
            if i + 1 >= ngram:
                edges[2 * found] = tokens.edges[2 * (i + 1 - ngram)]
                edges[2 * found + 1] = tokens.edges[2 * i + 1]
                docs[found] = doc
                found += unbroken >= ngram
        batch.count = found
        self.table.add(&batch)
        if self.table.is_full():
            self.table.spill()
        self.kept = min(tokens.count, ngram - 1)
        keep_last(tokens, self.kept)
        return 0


cdef inline bint has_room(const Tokens* tokens) noexcept nogil:
    """Whether a short piece can be interpreted without its tokens being taken half way."""
    return tokens.count + SHORT_LIMIT < TOKEN_BATCH and tokens.size + 1024 < TOKEN_TEXT


cdef void keep_last(Tokens* tokens, size_t count) noexcept nogil:
    cdef size_t i, first = tokens.count - count
    cdef size_t start = tokens.edges[2 * first] if count else tokens.size
    memmove(tokens.text, tokens.text + start, tokens.size - start)
    for i in range(count):
        tokens.edges[2 * i] = tokens.edges[2 * (first + i)] - start
        tokens.edges[2 * i + 1] = tokens.edges[2 * (first + i) + 1] - start
        tokens.labels[i] = tokens.labels[first + i]
    tokens.count = count
    tokens.size -= start
