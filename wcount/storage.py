"""Write and read wcount's own working files."""

import os
from contextlib import suppress

from wcount.errors import StorageError, cause_of


class NewFile:
    """A file that is written once, from start to end. It exists from its first write."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.size = 0
        self._descriptor: int | None = None

    def write(self, data: bytes) -> None:
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            raise self._failure(error) from error
        self.size += len(data)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        try:
            if descriptor is not None:
                os.close(descriptor)  # a network file system may report a full disk only now
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> StorageError:
        directory = os.path.dirname(self.path)
        return StorageError(f"cannot write in the directory {directory}: {cause_of(error)}")


def read_range(path: str, offset: int, size: int) -> bytes:
    """Opens the file each time, so that a merge of any number of runs holds no descriptor."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise StorageError(f"{path}: {cause_of(error)}") from error


def remove(path: str) -> None:
    """Free a file's space early. What cannot be removed now goes with its directory."""
    with suppress(OSError):
        os.unlink(path)
