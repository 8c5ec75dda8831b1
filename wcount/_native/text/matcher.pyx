"""Find the matches of --pattern in lines that are in NFC, and hand them to a tokenizer as words.

`Matcher` runs an automaton, whose table of moves is filled in as the text needs them.
`BlockMatcher` asks a function in Python, for the patterns that have no automaton.
"""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcpy, memset

from ..core.growing cimport Buffer, room_for
from ..core.keys cimport PADDING, likely, shared_length, trailing_zeros, unlikely
from ..core.memory cimport Region, release, reserve
from ..inputs.spans cimport LINE_STRIDE, bits_of
from .line_ends cimport is_line_end
from .lines cimport WORDS_AT_ONCE, LineCutter, add_word, framed, pass_on
from .tokenizer cimport Tokenizer
from .utf8 cimport IS_SPACE, MAY_COMPOSE, get_code, is_continuation, properties_of, sequence_length

import unicodedata

from .rules import LONGEST_STRETCH, TooLong, composed

# The table has a row for each state. Its first 128 columns are ASCII. The next 128 stay empty, so
# that any byte can be looked up. The others are the kinds of the characters beyond ASCII.
# A move is twice the next state, plus 1 if a match ends before the character, or 0 if not known.
# Row 0 gives the state to start in after a character.
cdef enum:
    STATES = 4096
    COLUMNS = 512
    FIRST_KIND = 256
    DEAD = 1

# The entry of a code point holds its column, its combining class, whether NFC may change it, and
# whether a match may start with it.
cdef enum:
    CODES = 0x110000
    ORDER_SHIFT = 16
    UNSTABLE = 1 << 24
    MAY_START = 1 << 25
    KNOWN = 1 << 26
    FIRST_UNSTABLE_LEAD = 0xCC

cdef enum:
    GIVEN_UP = -2
    HARMLESS_OVERRUN = 8
    STEPS_PER_BYTE = 1024

cdef extern from *:
    const uint64_t EACH_BYTE "0x0101010101010101ULL"


cdef class LineMatcher(LineCutter):
    """It puts lines in NFC. A subclass overrides `search`."""

    cdef Region code_memory
    cdef uint32_t* codes
    cdef Buffer tidy

    def __init__(self, Tokenizer sink):
        LineCutter.__init__(self, sink, LONGEST_STRETCH)
        reserve(&self.code_memory, CODES * sizeof(uint32_t), False)
        self.codes = <uint32_t*>self.code_memory.data

    def __dealloc__(self):
        release(&self.code_memory)
        free(self.tidy.data)

    cdef int shorten(self) except -1:
        raise TooLong(f"a line is longer than {self.longest >> 20} MiB")

    cdef int take(self, const uint8_t* text, size_t size) except -1 nogil:
        cdef size_t done = 0, suspect, start
        while done < size:
            suspect = first_unstable(self, text, done, size)
            start = line_start(text, suspect)
            if start > done:
                self.search(text + done, start - done)
            if suspect == size:
                break
            done = line_end(text, suspect) + 1
            with gil:
                search_in_nfc(self, text + start, done - start)
        return 0

    cdef int search(self, const uint8_t* text, size_t size) except -1 nogil:
        """Pass on the matches in whole lines, which are framed as those of `take` are."""
        with gil:
            raise NotImplementedError

    cdef uint32_t learn_code(self, uint32_t code) except 0:
        cdef str character = chr(code)
        cdef bint unstable = properties_of(code) & MAY_COMPOSE or composed(character) != character
        return KNOWN | unstable * UNSTABLE | unicodedata.combining(character) << ORDER_SHIFT


@cython.final
cdef class BlockMatcher(LineMatcher):
    """`matches_in(lines)` yields texts in which each match stands between two carriage returns.

    They have a line feed for each of the lines' ends. Any other text in them is passed over.
    """

    cdef object matches_in

    def __init__(self, Tokenizer sink, matches_in):
        LineMatcher.__init__(self, sink)
        self.matches_in, self.ends_lines = matches_in, True

    cdef int search(self, const uint8_t* text, size_t size) except -1 nogil:
        with gil:
            for marked in self.matches_in(text[:size].decode()):
                add_marked(self, framed(marked + "\r"))
        return 0


cdef int add_marked(LineMatcher self, bytes marked) except -1:
    cdef const uint8_t* text = marked
    cdef size_t start = 1, end, size = len(marked) - PADDING
    cdef bint is_match = False
    while start < size:
        if self.sink.by_line or is_match:
            end = line_end(text, start)
        else:
            end = <const uint8_t*>memchr(text + start, 13, size - start) - text
        if is_match and end > start and is_untidy(text, start, end):
            add_tidied(self, text, start, end)
        elif is_match and end > start:
            add_word(self, text, start, end)
        if text[end] == 13:
            is_match = not is_match
        else:
            pass_on(self, text)
            self.sink.end_line()
        start = end + 1
    return pass_on(self, text)


@cython.final
cdef class Matcher(LineMatcher):
    """`refer(line, start)` finds the matches from `start` on, where the automaton gives up."""

    cdef object automaton, refer
    cdef Region table_memory
    cdef uint16_t* table
    cdef uint8_t may_start[256]
    # Every match holds this literal. If `lead` is not 0, so many of its bytes stand before the
    # match. Otherwise the match may start earlier, with bytes that `may_precede` it.
    cdef bytes literal_bytes
    cdef const uint8_t* literal
    cdef size_t literal_size, lead
    cdef uint8_t may_precede[256]
    cdef bint takes_spaces, is_one_run
    # Up to `trail_end`, this holds the state in which an earlier, failed attempt passed each byte.
    cdef Buffer trail
    cdef size_t trail_end
    cdef Py_ssize_t steps_left

    def __init__(self, Tokenizer sink, automaton, refer):
        LineMatcher.__init__(self, sink)
        self.automaton, self.refer = automaton, refer
        reserve(&self.table_memory, STATES * COLUMNS * sizeof(uint16_t), False)
        self.table = <uint16_t*>self.table_memory.data
        literal = (automaton.before + automaton.literal).encode()
        self.literal = self.literal_bytes = literal + bytes(PADDING)
        self.literal_size = len(literal)
        self.lead = len(automaton.before.encode())
        self.takes_spaces = automaton.takes_spaces
        self.is_one_run = automaton.is_one_run
        for byte in range(256):
            if byte < 128:
                self.may_start[byte] = automaton.may_start(chr(byte))
                self.may_precede[byte] = automaton.may_precede_literal(chr(byte))
            else:
                self.may_start[byte] = not is_continuation(byte)
                self.may_precede[byte] = not automaton.starts_with_literal

    def __dealloc__(self):
        release(&self.table_memory)
        free(self.trail.data)

    cdef int search(self, const uint8_t* text, size_t size) except -1 nogil:
        if self.is_one_run and not self.takes_spaces:
            return find_runs(self, text, size)
        return find_matches(self, text, size)

    cdef uint32_t learn_code(self, uint32_t code) except 0:
        cdef str character = chr(code)
        cdef uint32_t kind = self.automaton.kind_of(character)
        cdef uint32_t column = min(FIRST_KIND + kind, <uint32_t>COLUMNS)
        cdef bint may_start = self.automaton.may_start(character)
        return LineMatcher.learn_code(self, code) | column | may_start * MAY_START


cdef int search_in_nfc(LineMatcher self, const uint8_t* text, size_t size) except -1:
    cdef bytes line = framed(composed(text[:size].decode()))
    return self.search(<const uint8_t*>line + 1, len(line) - 1 - PADDING)


cdef Py_ssize_t first_unstable(
    LineMatcher self, const uint8_t* text, size_t at, size_t size
) except -1 nogil:
    """Find where the text may first differ from its NFC, by Unicode's quick check, or its end."""
    cdef uint32_t code, known, order, last_order = 0
    cdef size_t length
    cdef bint is_mixed
    while at < size:
        if text[at] < FIRST_UNSTABLE_LEAD:
            is_mixed = eight_at(text + at) & 0x80 * EACH_BYTE != 0
            at = at + 1 if is_mixed else past_ascii(text, at + 8, size)
            last_order = 0
            continue
        length = get_code(text + at, &code)
        known = known_of(self, code)
        order = known >> ORDER_SHIFT & 255
        if known & UNSTABLE or 0 < order < last_order:
            return at
        at, last_order = at + length, order
    return size


cdef inline size_t past_ascii(const uint8_t* text, size_t at, size_t size) noexcept nogil:
    """Pass over ASCII, 32 bytes at a time."""
    while at < size and not 0x80 * EACH_BYTE & (
        eight_at(text + at) | eight_at(text + at + 8)
        | eight_at(text + at + 16) | eight_at(text + at + 24)
    ):
        at += 32
    return at


cdef int find_matches(Matcher self, const uint8_t* text, size_t size) except -1 nogil:
    cdef size_t at = 0, least
    cdef Py_ssize_t end, literal_at = -1
    self.trail_end = 0
    self.steps_left = STEPS_PER_BYTE * size
    while True:
        if not self.literal_size:
            while at < size and not self.may_start[text[at]]:
                at += 1
        elif <Py_ssize_t>at > literal_at:
            least = at
            at = literal_at = next_literal(self, text, at, size)
            while least < at < size and self.may_precede[text[at - 1]]:
                at -= 1
        if at >= size:
            return pass_on(self, text)
        if likely(at >= self.trail_end):
            end = attempt(self, text, at, size, False)
        else:
            end = attempt(self, text, at, size, True)
        if likely(end > 0):
            if self.takes_spaces and is_untidy(text, at, end):
                add_tidied(self, text, at, end)
            else:
                add_word(self, text, at, end)
            at = end
        elif end == 0:
            at += sequence_length(text[at])
        else:
            pass_on(self, text)
            with gil:
                at = give_up_line(self, text, at)


cdef int find_runs(Matcher self, const uint8_t* text, size_t size) except -1 nogil:
    """Match a pattern like \\w+. No predictor can tell where words end, so this does not branch."""
    cdef uint32_t* edges = self.edges
    cdef uint32_t code
    cdef size_t at = 0, stop, count = 0, is_inside, was_inside = 0
    while at < size:
        stop = min(at + <size_t>WORDS_AT_ONCE, size)
        while at < stop:
            edges[count] = at
            if likely(text[at] < 128):
                is_inside = self.may_start[text[at]]
                at += 1
            else:
                at += get_code(text + at, &code)
                is_inside = known_of(self, code) & MAY_START != 0
            count += is_inside ^ was_inside
            was_inside = is_inside
        self.found = count // 2
        code = edges[count & ~1]  # A run that goes on starts here, if there is one.
        pass_on(self, text)
        edges[0], count = code, count & 1
    return 0


cdef inline Py_ssize_t attempt(
    Matcher self, const uint8_t* text, size_t start, size_t size, bint on_trail
) except -1 nogil:
    """Return where the match at `start` ends, 0 if there is none, or GIVEN_UP.

    Attempts that read far and fail would take quadratic time. Those that follow such a one leave
    a trail, and stop where they meet one.
    """
    cdef const uint16_t* row
    cdef uint16_t* trail = <uint16_t*>self.trail.data
    cdef size_t at = start, end = 0, length, move = self.table[text[<Py_ssize_t>start - 1]]
    if unlikely(not move):
        at -= 1
        while is_continuation(text[<Py_ssize_t>at]):
            at -= 1
        move = move_at(self, 0, text + <Py_ssize_t>at)
        at = start
    while move >> 1 > DEAD:
        if on_trail and start < at < self.trail_end:
            if trail[at] == move >> 1:
                break
            trail[at] = move >> 1
        row = self.table + (move >> 1) * COLUMNS
        if not on_trail and row[text[at]] == move:  # In a loop, no look-up waits for another.
            at += 1
            while row[text[at]] == move:
                at += 1
            end = at - 1 if move & 1 else end
        if likely(row[text[at]]):
            move, length = row[text[at]], 1
        else:
            move, length = move_at(self, move >> 1, text + at), sequence_length(text[at])
        end = at if move & 1 else end
        at += length
    if on_trail:
        self.steps_left -= at - start
    if unlikely(not move or on_trail and self.steps_left < 0):
        return GIVEN_UP
    if unlikely(at > max(start, end) + HARMLESS_OVERRUN and at > self.trail_end):
        lengthen_trail(self, start, at, size)
    return end


cdef int lengthen_trail(Matcher self, size_t start, size_t end, size_t size) except -1 nogil:
    if self.trail.capacity < 2 * size + PADDING:
        with gil:
            room_for(&self.trail, 2 * size)
    start = max(start, self.trail_end)
    memset(self.trail.data + 2 * start, 0, 2 * (end - start))
    self.trail_end = end
    return 0


cdef Py_ssize_t move_at(Matcher self, size_t state, const uint8_t* character) except -1 nogil:
    """Look up or learn a move. It is 0 if the table has no room for it."""
    cdef uint32_t code
    get_code(character, &code)
    cdef size_t column = code if code < 128 else known_of(self, code) & 0xFFFF
    if column == COLUMNS:
        return 0
    cdef uint16_t* move = self.table + state * COLUMNS + column
    if not move[0]:
        with gil:
            move[0] = learn_move(self, state, code)
    return move[0]


cdef Py_ssize_t learn_move(Matcher self, size_t state, uint32_t code) except -1:
    kind = self.automaton.kind_of(chr(code))
    if state:
        following, ends_match = self.automaton.step(state, kind)
    else:
        following, ends_match = self.automaton.start(kind), False
    return 2 * following + ends_match if following < STATES else 0


cdef inline uint32_t known_of(LineMatcher self, uint32_t code) except 0 nogil:
    if unlikely(not self.codes[code]):
        with gil:
            self.codes[code] = self.learn_code(code)
    return self.codes[code]


cdef Py_ssize_t give_up_line(Matcher self, const uint8_t* text, size_t at) except -1:
    cdef size_t start = line_start(text, at), end = line_end(text, at)
    self.refer(text[start:end].decode(), len(text[start:at].decode()))
    return end + 1


cdef inline size_t next_literal(
    Matcher self, const uint8_t* text, size_t at, size_t size
) noexcept nogil:
    """Find the literal, and skip its lead. It tries 64 places at once, by two of their bytes."""
    cdef size_t length = self.literal_size, place
    cdef uint8_t first = self.literal[0], last = self.literal[length - 1]
    cdef uint64_t hits
    at -= min(at, self.lead)
    while at + length <= size:
        hits = bits_of(text + at, first, first) & bits_of(text + at + length - 1, last, last)
        while hits:
            place = at + trailing_zeros(hits)
            if place + length > size:
                break
            if shared_length(text + place, self.literal, 0, length) == length:
                return place + self.lead
            hits &= hits - 1
        at += LINE_STRIDE
    return size


cdef inline bint is_untidy(const uint8_t* text, size_t at, size_t end) noexcept nogil:
    """Tell whether a match may have other white space than single spaces inside it."""
    cdef uint8_t suspect = (text[at] == 32) | (text[end - 1] == 32)
    cdef size_t i
    for i in range(at, end):
        suspect |= (text[i] < 32) | (text[i] == 0xC2) | (<uint8_t>(text[i] - 0xE1) < 3)
        suspect |= (text[i] == 32) & (text[i + 1] == 32)
    return suspect


cdef int add_tidied(LineMatcher self, const uint8_t* text, size_t at, size_t end) except -1 nogil:
    """White space inside a match becomes one space, and none is left at its ends."""
    cdef size_t size = 0, length
    cdef uint32_t code
    if self.tidy.capacity < end - at + PADDING:
        with gil:
            room_for(&self.tidy, end - at)
    cdef uint8_t* word = self.tidy.data
    while at < end:
        length = get_code(text + at, &code)
        if not properties_of(code) & IS_SPACE:
            memcpy(word + size, text + at, 4)
            size += length
        elif size and word[size - 1] != 32:
            word[size] = 32
            size += 1
        at += length
    if size and word[size - 1] == 32:
        size -= 1
    pass_on(self, text)
    if size:
        add_word(self, word, 0, size)
    return pass_on(self, word)


cdef inline size_t line_start(const uint8_t* text, Py_ssize_t at) noexcept nogil:
    while not is_line_end(text[at - 1]):
        at -= 1
    return at


cdef inline size_t line_end(const uint8_t* text, size_t at) noexcept nogil:
    while not is_line_end(text[at]):
        at += 1
    return at


cdef inline uint64_t eight_at(const uint8_t* text) noexcept nogil:
    cdef uint64_t eight
    memcpy(&eight, text, 8)
    return eight
