"""A run is blocks of records, each behind its length and a checksum."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from struct import Struct
from threading import local
from typing import NamedTuple

from isal.isal_zlib import crc32

from wcount._native.text.scanner import clear_vectors
from wcount.errors import StorageError
from wcount.system import storage
from wcount.system.files import AlignedWriter

_HEADER = Struct("<II")  # A block has its length, and a CRC-32 seeded with its offset in the file.
_FOLDED = 1 << 31  # This bit marks the length. It goes in the seed too, so that it is checked.
_OFFSET_MASK = (1 << 32) - 1
LARGEST_READ = 4 << 20


class _Reading(local):
    ahead = LARGEST_READ  # One request fetches this many bytes of a run behind a URL.


reading = _Reading()


def _checksum(block: bytes, offset: int) -> int:
    checksum = crc32(block, offset & _OFFSET_MASK)
    clear_vectors()
    return checksum


class DamagedRun(StorageError):
    """A run does not hold what was written."""


class Run(NamedTuple):
    """A run is the blocks between two offsets of a file."""

    path: str
    start: int
    end: int
    largest_block: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def blocks(self, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
        """`on_read` is told how much of the file each block takes."""
        ahead = reading.ahead if storage.storage_of(self.path).least_read else 0
        offset = self.start
        data, at = b"", 0  # `data` has been read, and `offset` lies at `at` in it.
        while offset < self.end:
            if len(data) - at < _HEADER.size:
                data, at = self._read(offset, _HEADER.size, ahead), 0
            length, checksum = _HEADER.unpack_from(data, at)
            length -= (mark := length & _FOLDED)
            if not 0 < length <= self.largest_block:
                raise self._damaged(offset)
            at += _HEADER.size
            if len(data) - at < length:
                data, at = self._read(offset + _HEADER.size, length, ahead), 0
            block = data[at : at + length]
            if _checksum(block, offset ^ mark) != checksum:
                raise self._damaged(offset)
            offset += _HEADER.size + length
            data, at = (data, at + length) if ahead else (data[at + length :], 0)
            if on_read:
                on_read(_HEADER.size + length)
            if mark:
                from wcount._native.core.folding import unfolded

                block = unfolded(block, self.largest_block)
            yield block

    def _read(self, offset: int, size: int, ahead: int) -> bytes:
        """Read at least `size` bytes, and the next header with them."""
        wanted = min(max(size + _HEADER.size, ahead), self.end - offset)
        data = storage.read_range(self.path, offset, wanted)
        if len(data) < size:
            raise self._damaged(offset)
        return data

    def _damaged(self, offset: int) -> DamagedRun:
        return DamagedRun(f"{self.path}: this working file is damaged at byte {offset:,}")


class Spill(NamedTuple):
    """A spill has one sorted run for each partition, end to end in one file."""

    path: str
    offsets: "array[int]"
    largest_block: int
    first_doc: int = 0
    last_doc: int = 0

    @property
    def partitions(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        return self.offsets[-1] - self.offsets[0]

    def run(self, partition: int) -> Run:
        start, end = self.offsets[partition : partition + 2]
        return Run(self.path, start, end, self.largest_block)

    def partitions_in_turn(self, on_read: Callable[[int], None]) -> Iterator[Iterator[bytes]]:
        """Yield each run's blocks in one pass over the file. Use each up before the next."""
        offset = self.offsets[0]

        def advance(size: int) -> None:
            nonlocal offset
            offset += size
            on_read(size)

        def up_to(end: int) -> Iterator[bytes]:
            while offset < end:
                yield next(blocks)

        blocks = Run(self.path, offset, self.offsets[-1], self.largest_block).blocks(advance)
        return map(up_to, self.offsets[1:])


class RunFile:
    """This is a new file of runs, which can be read once it is closed."""

    def __init__(self, path: str, on_write: Callable[[int], None]) -> None:
        self.path = path
        self.offset = 0
        self._file = file = storage.NewFile(path)
        self._on_write = on_write
        self._writer = AlignedWriter(lambda data, _: file.write(data))
        self._run_start = 0
        self._largest_block = 0

    def __enter__(self) -> "RunFile":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._writer.flush()
        finally:
            self._file.close(keep=failure is None and self._file.size == self.offset)

    def write(self, block: bytes, folds_as: int | None = None) -> None:
        """`folds_as` is the layout of records that may repeat a long name."""
        if block:
            self._largest_block = max(self._largest_block, len(block))
            mark = 0
            if folds_as is not None:
                from wcount._native.core.folding import folded

                if smaller := folded(block, folds_as):
                    block, mark = smaller, _FOLDED
            self._writer.add(_HEADER.pack(len(block) | mark, _checksum(block, self.offset ^ mark)))
            self._writer.add(block)
            self.offset += _HEADER.size + len(block)
            self._on_write(len(block))

    def end_run(self) -> Run:
        """Return the blocks written since the last run ended."""
        run = Run(self.path, self._run_start, self.offset, self._largest_block)
        self._run_start, self._largest_block = self.offset, 0
        return run

    def write_run(self, blocks: Iterable[bytes]) -> Run:
        for block in blocks:
            self.write(block)
        return self.end_run()


class SpillWriter:
    """It takes the blocks of each spill in the order of their partitions."""

    def __init__(self, file: RunFile, partitions: int, buckets: int = 0) -> None:
        """With `buckets`, the runs are to be sorted by hash, into so many in all."""
        self.spills: list[Spill] = []
        self.folds_as: int | None = None
        self._file = file
        self.partitions, self.buckets = partitions, buckets
        self._offsets = array("Q")

    def write(self, partition: int, block: bytes) -> None:
        self._begin(partition)
        self._file.write(block, self.folds_as)

    def end_spill(self, first_doc: int = 0, last_doc: int = 0) -> None:
        self._begin(self.partitions)
        run = self._file.end_run()
        self.spills.append(Spill(run.path, self._offsets, run.largest_block, first_doc, last_doc))
        self._offsets = array("Q")

    def _begin(self, partition: int) -> None:
        self._offsets.extend([self._file.offset] * (partition + 1 - len(self._offsets)))
