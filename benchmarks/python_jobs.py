"""The word count of docs/examples, run by wcount, dask.bag or mrjob.

    python -m benchmarks.python_jobs wcount|dask|mrjob INPUT OUTPUT WORKERS

Each writes the same rows, in the order of the words.
"""

import os
import sys
from collections.abc import Iterable
from functools import partial
from operator import add, itemgetter

from docs.examples.word_count import combiner, mapper, reducer

Counted = Iterable[tuple[str, int]]

_BLOCKS_PER_WORKER = 4


def wcount(path: str, workers: int) -> Counted:
    from wcount import map_reduce

    return map_reduce(path, mapper, reducer, combiner, workers=workers)


def _add_pair(total: int, pair: tuple[str, int]) -> int:
    return total + pair[1]


def dask(path: str, workers: int) -> Counted:
    """foldby is the bag's combiner and reducer in one, and shuffles nothing."""
    import dask.bag

    block = os.path.getsize(path) // (_BLOCKS_PER_WORKER * workers) + 1
    pairs = dask.bag.read_text(path, blocksize=block).map(partial(mapper, path)).flatten()
    counts = pairs.foldby(itemgetter(0), _add_pair, 0, add, 0)
    return sorted(counts.compute(scheduler="processes", num_workers=workers, chunksize=1))


def mrjob(path: str, workers: int) -> Counted:
    from benchmarks.mrjob_job import WordCount

    options = ["-r", "local", "--num-cores", str(workers), "--no-conf", "--no-bootstrap-mrjob"]
    job = WordCount([*options, "--python-bin", sys.executable, "--quiet", path])
    with job.make_runner() as runner:
        runner.run()
        return sorted(job.parse_output(runner.cat_output()))


CONTENDERS = {"wcount": wcount, "dask": dask, "mrjob": mrjob}


def main(contender: str, path: str, output: str, workers: str) -> None:
    counts = CONTENDERS[contender](path, int(workers))
    with open(output, "w", encoding="utf-8") as file:
        file.writelines(f"{word}\t{count}\n" for word, count in counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
