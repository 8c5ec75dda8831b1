/* Check every scanner that this CPU can run against the portable one and against a plain loop.
 * Prints the name of each that agrees. */
#include <stdio.h>
#include <stdlib.h>

#include "simd.h"

enum { MARGIN = 128, LONGEST = 700, ROUNDS = 4000, PLACES = 64 };

static const char *const UNITS[] = {
    "a", "word", " ", "\n", "\t", "\v", "\f", "\r", "\b", "\x0e", "\x1f", "!",
    "\xc2\xa0", "\xd0\x89", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf",
};
static uint8_t buffer[MARGIN + LONGEST + MARGIN];

static int loads_cells(const Scanner *scanner, const uint32_t *edges, size_t count) {
    static Cell table[2 * PLACES], cells[LONGEST];
    static uint32_t places[LONGEST];
    const uint8_t *text = buffer + MARGIN;
    int agrees = 1;
    scanner->load_cells(text, edges, count, cells, places, table, PLACES - 1);
    for (size_t i = 0; i < count; i++) {
        uint32_t length = edges[2 * i + 1] - edges[2 * i];
        Cell expected;
        memset(&expected, 255, CELL_SIZE);
        memcpy(&expected, text + edges[2 * i], length <= CELL_SIZE ? length : 0);
        agrees &= !memcmp(cells + i, &expected, CELL_SIZE) && same_cells(cells + i, &expected);
        expected[rand() % CELL_SIZE] ^= 1 << rand() % 8;
        agrees &= !same_cells(cells + i, &expected) && places[i] < PLACES;
    }
    return agrees;
}

static void check(const Scanner *scanner, const Scanner *portable, uint32_t start, uint32_t end) {
    static uint32_t expected[LONGEST + MARGIN], found[LONGEST + MARGIN];
    uint8_t *text = buffer + MARGIN;
    int agrees = scanner->check_text(text + start, end - start) ==
                 portable->check_text(text + start, end - start);
    for (int in_piece = 0; in_piece < 2; in_piece++) {
        size_t count = 0;
        for (uint32_t at = start; at < end; at++) {
            int is_space = text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r');
            if (is_space == (int)((count + in_piece) & 1)) expected[count++] = at;
        }
        agrees &= scanner->find_edges(text, start, end, in_piece, found) == count &&
                  !memcmp(found, expected, count * sizeof *found);
        agrees &= loads_cells(scanner, expected, count / 2);
    }
    if (!agrees) {
        printf("%s is wrong about", scanner->name);
        for (uint32_t at = start; at < end; at++) printf(" %02x", text[at]);
        exit(1);
    }
}

static void check_every_byte_in_every_lane(const Scanner *scanner, const Scanner *portable) {
    for (int byte = 0; byte < 256; byte++)
        for (int lane = 0; lane < 64; lane++) {
            memset(buffer, (lane ^ byte) & 1 ? ' ' : 'x', sizeof buffer);
            buffer[MARGIN + lane] = byte;
            check(scanner, portable, 0, 64);
        }
}

static void check_random_text(const Scanner *scanner, const Scanner *portable) {
    srand(1);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t start = rand() % 64, end = start, wanted = rand() % (LONGEST - 4);
        for (size_t at = 0; at < sizeof buffer; at++) buffer[at] = rand();
        while (end < wanted) {
            const char *unit = UNITS[rand() % (sizeof UNITS / sizeof *UNITS)];
            memcpy(buffer + MARGIN + end, unit, strlen(unit));
            end += strlen(unit);
        }
        if (round & 1) buffer[MARGIN + rand() % (end + 1)] = rand();
        check(scanner, portable, start, end);
    }
}

int main(void) {
    Scanner scanners[8];
    int count = prepare_scanners(scanners);
    for (int i = 0; i < count; i++) {
        check_every_byte_in_every_lane(scanners + i, scanners);
        check_random_text(scanners + i, scanners);
        puts(scanners[i].name);
    }
    return 0;
}
