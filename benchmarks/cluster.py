"""The programs that the cluster suite times: python -m benchmarks.cluster NAME ARGUMENT..."""

import json
import sys
import time
from pathlib import Path

import dask.bag
from distributed import Client

import wcount
from benchmarks.floors import files_under


def bag(address: str, path: str, output: str) -> None:
    """Dask's own word count, with the rows that wcount writes for whitespace words."""
    with Client(address):
        lines = dask.bag.read_text([*files_under(path)], blocksize="32MiB", encoding="latin-1")
        words = lines.map(lambda line: line.encode("latin-1").split()).flatten()
        counts = words.frequencies().compute()
    counts.sort(key=lambda row: (-row[1], row[0]))
    Path(output).write_bytes(b"".join(b"%s\t%d\n" % row for row in counts))


def connected(address: str, path: str, output: str, stats: str) -> None:
    """Time only the call, as a program or notebook with a Dask client sees it."""
    with Client(address) as client:
        count, began = wcount.count, time.perf_counter()
        count(path, hidden=True, tokenizer="whitespace", scheduler=client, output=output)
        Path(stats).write_text(json.dumps({"seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    {"bag": bag, "connected": connected}[sys.argv[1]](*sys.argv[2:])
