"""Share the memory budget among the parent and the workers."""

from typing import NamedTuple

from wcount.errors import UsageError
from wcount.options.settings import Settings
from wcount.system.machine import most_worker_processes, usable_cpus, usable_memory

MB = 1 << 20
_PARENT = 26 * MB  # This covers the interpreter, the modules, and the libraries' pages.
_WORKER_PROCESS = 12 * MB
_TASK_BUFFERS = 4 * MB
SMALLEST_TASK = 6 * MB
_PARTITION_INPUT = 8 * MB
_CACHED_PARTITIONS = 16
_BUCKET_INPUT = MB
_BUCKET_GROWTH = 32  # A bucket may grow eightfold in its table, which has a quarter of the memory.
_USUAL_INPUT = 1000 * MB
_CHUNKS_PER_WORKER = 4  # The parent and the worker have one each, and a thread is unpacking two.


class Needs(NamedTuple):
    """A run uses these bytes whatever the size of its tables."""

    parent: int = 0
    worker: int = 0
    streams: bool = False
    partitions: int = 1  # By default there are at least this many.
    spreads_evenly: bool = False  # If so, a few partitions will do, and their rows merge sooner.
    size: int | None = None  # The text has about this many bytes, if that is known.
    copied: int = 0  # The parent touches this much after a fork, and so holds it twice.


class Budget(NamedTuple):
    total: int
    workers: int
    task_memory: int
    chunk: int  # This many bytes of a stream travel in one task.


def partitions_for(size: int | None) -> int:
    """Return enough partitions that a spill of this much input sorts within the CPU's caches."""
    if size is None:
        return _CACHED_PARTITIONS
    return min(1 << (size // _PARTITION_INPUT).bit_length(), _CACHED_PARTITIONS)


def buckets_for(size: int | None, task_memory: int) -> int:
    """Return enough buckets that each is added up within the CPU's caches and the memory."""
    each = min(_BUCKET_INPUT, task_memory // _BUCKET_GROWTH)
    return 1 << ((_USUAL_INPUT if size is None else size) // each).bit_length()


def share_out(settings: Settings, needs: Needs) -> Budget:
    """Make room for as many of the wanted workers as fit. A single one works in the parent."""
    total = usable_memory() // 2 if settings.memory is None else settings.memory
    workers = settings.workers or usable_cpus()
    if settings.executor == "process":
        workers = min(workers, most_worker_processes())
    free = total - _PARENT - needs.parent
    overhead = _TASK_BUFFERS + needs.worker
    process = _WORKER_PROCESS if settings.executor == "process" else 0
    pooled = free - needs.copied if process else free
    workers = min(workers, pooled // (overhead + process + 2 * SMALLEST_TASK))
    share = pooled // workers - overhead - process if workers > 1 else free - overhead
    if share < SMALLEST_TASK:
        # The word rules' memos take a share of whatever is added, so more is asked for.
        minimum = -(-(total + (SMALLEST_TASK - share) * 17 // 16) // MB)
        raise UsageError(f"this run needs --memory {minimum}M or more, and has {total // MB}M")
    chunk = min(settings.tuning.stream_chunk, share // (2 * _CHUNKS_PER_WORKER + 2))
    if needs.streams and workers > 1:
        share -= (_CHUNKS_PER_WORKER + 1) * chunk
    return Budget(total, max(workers, 1), share, chunk)
