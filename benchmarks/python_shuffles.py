"""Jobs whose shuffle is far larger than their budget. Each checks its own result.

python -m benchmarks.python_shuffles NAME INPUT MEMORY WORKERS SCALE
"""

import sys
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from wcount import map_reduce

LINES = 1000  # of the input; each starts with its number
LINE_WIDTH = 1000

Pairs = Iterator[tuple[Any, Any]]


def write_input(path: str) -> None:
    with open(path, "w") as file:
        file.writelines(f"{number:<{LINE_WIDTH}}\n" for number in range(LINES))


# For each: how many pairs there are, how many keys they share, and the size of a value's padding.
SHUFFLES = {
    "one key": (50_000_000, 1, 0),
    "many keys": (5_000_000, 5_000_000, 0),
    "large values": (1000, 10, 1 << 20),
}


def main(name: str, path: str, memory: str, workers: str, scale: str) -> None:
    pairs, keys, padding = SHUFFLES[name]
    total = max(int(pairs * float(scale)), 1)
    keys = min(keys, total)

    def mapper(path: str, line: str) -> Pairs:
        for number in range(int(line) * total // LINES, (int(line) + 1) * total // LINES):
            yield number % keys, (number, bytes(padding)) if padding else number

    def reducer(key: int, values: Iterator[Any]) -> Pairs:
        numbers = (value[0] for value in values) if padding else values
        yield key, all(a == b for a, b in zip_longest(numbers, range(key, total, keys)))

    result = map_reduce(path, mapper, reducer, memory=memory, workers=int(workers))
    if not all(pair == (key, True) for pair, key in zip_longest(result, range(keys))):
        sys.exit("a key's values were lost or out of order")


if __name__ == "__main__":
    main(*sys.argv[1:])
