/* The inner loops that cut lines into fields. Each may read LINE_STRIDE bytes past a line's end. */
#pragma once
#include "portable.h"

enum { LINE_STRIDE = 64 };

ALWAYS_INLINE const uint8_t *far_byte(const uint8_t *at, const uint8_t *end, uint8_t byte) {
    const uint8_t *found = memchr(at, byte, end - at);
    return found ? found : end;
}

#if HAS_BUILTINS && defined(__SSE2__)
#include <emmintrin.h>

/* Return a bit for each of LINE_STRIDE bytes, which is set if it is one of these two. */
ALWAYS_INLINE uint64_t bits_of(const uint8_t *text, uint8_t one, uint8_t other) {
    uint64_t bits = 0;
    UNROLLED for (int at = 0; at < LINE_STRIDE; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other)));
        bits |= (uint64_t)_mm_movemask_epi8(found) << at;
    }
    return bits;
}

/* Most fields are short, and memchr would mispredict a branch on the length of each. */
ALWAYS_INLINE const uint8_t *next_byte(const uint8_t *at, const uint8_t *end, uint8_t byte) {
    uint64_t bits = bits_of(at, byte, byte), size = end - at;
    bits |= (uint64_t)(size < LINE_STRIDE) << (size & 63);
    return bits ? at + trailing_zeros(bits) : far_byte(at + LINE_STRIDE, end, byte);
}

#else
ALWAYS_INLINE uint64_t bits_of(const uint8_t *text, uint8_t one, uint8_t other) {
    uint64_t bits = 0;
    for (int at = 0; at < LINE_STRIDE; at += 8) {
        const uint64_t each = 0x0101010101010101, low = 0x7F * each;
        uint64_t bytes;
        memcpy(&bytes, text + at, 8);
        /* A sum sets a byte's top bit unless the byte is 0, and never carries further. */
        uint64_t a = bytes ^ one * each, b = bytes ^ other * each;
        uint64_t found = ~((((a & low) + low) | a) & (((b & low) + low) | b)) & ~low;
        bits |= (found * 0x0002040810204081 >> 56) << at;
    }
    return bits;
}

ALWAYS_INLINE const uint8_t *next_byte(const uint8_t *at, const uint8_t *end, uint8_t byte) {
    return far_byte(at, end, byte);
}
#endif

/* Store the places of the line feeds and of one `other` byte, and return how many there are. It may
 * store one more. */
ALWAYS_INLINE size_t find_feeds(const uint8_t *text, size_t size, uint8_t other, uint16_t *places) {
    size_t count = 0, at = 0;
    for (; at + LINE_STRIDE <= size; at += LINE_STRIDE) {
        uint64_t bits = bits_of(text + at, '\n', other);
        do { /* Two places are stored even if there are none, which saves a branch. */
            UNROLLED for (int i = 0; i < 2; i++) {
                places[count] = at + trailing_zeros(bits | (uint64_t)1 << 63);
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (RARELY(bits));
    }
    for (; at < size; at++) {
        places[count] = at;
        count += text[at] == '\n' || text[at] == other;
    }
    return count;
}
