"""Count words in the callback style: python word_count_callbacks.py PATH..."""

import sys

from wcount import mr


def map_file(path):
    with open(path, encoding="utf-8-sig") as file:
        for line in file:
            for word in line.split():
                mr.emit(word, 1)


def reduce_word(word, partition):
    total = 0
    while (count := mr.get_next(word, partition)) is not None:
        total += count
    return total


mr.run(sys.argv[1:], map_file, reduce_word, num_workers=2, num_parts=10).write("-")
