"""A run's private directory, which is removed however the run ends."""

import fcntl
import os
from contextlib import suppress

from wcount.errors import StorageError, cause_of

_PREFIX = ".wcount-run-"


class Workspace:
    """The run holds a lock on it, so a directory that can be locked belongs to a dead run."""

    def __init__(self, temp_dir: str | None) -> None:
        self.parent = os.path.abspath(temp_dir or os.environ.get("TMPDIR") or "/tmp")
        self.path = ""
        self._lock: int | None = None

    def open(self) -> None:
        try:
            # Another run may take a directory that is not yet locked for a dead one.
            while self._lock is None:
                self.path = os.path.join(self.parent, _PREFIX + os.urandom(8).hex())
                os.mkdir(self.path, 0o700)
                self._lock = _locked(self.path, wait=True)
        except OSError as error:
            raise StorageError(
                f"cannot use {self.parent} for temporary files: {cause_of(error)}"
            ) from error
        self._remove_dead_runs()

    def close(self) -> None:
        if self.path:
            _remove(self.path)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _remove_dead_runs(self) -> None:
        with suppress(OSError), os.scandir(self.parent) as entries:
            for entry in entries:
                if entry.name.startswith(_PREFIX) and entry.path != self.path:
                    with suppress(OSError):
                        _remove_if_dead(entry.path)


def _remove_if_dead(path: str) -> None:
    if os.lstat(path).st_uid == os.getuid() and (lock := _locked(path, wait=False)) is not None:
        _remove(path)
        os.close(lock)


def _locked(path: str, wait: bool) -> int | None:
    """A descriptor that holds the directory's lock, or None if it is held or gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        usable = os.path.isdir(path)
    except OSError:
        # Where the file system has no locks, a run goes without and removes no other's files.
        usable = wait
    if usable:
        return descriptor
    os.close(descriptor)
    return None


def _remove(path: str) -> None:
    with suppress(OSError):
        for name in os.listdir(path):
            if name.endswith(".run"):
                with suppress(FileNotFoundError):
                    os.unlink(os.path.join(path, name))
        os.rmdir(path)
