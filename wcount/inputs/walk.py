"""Turn paths into the list of files to read."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, filterfalse
from stat import S_ISDIR, S_ISREG
from typing import TYPE_CHECKING

from wcount.errors import InputError, UsageError, cause_of
from wcount.inputs.data_sets import without_unlisted
from wcount.inputs.notes import Notes
from wcount.inputs.pieces import HeldTable, Source
from wcount.inputs.selection import Selection, is_hidden
from wcount.inputs.source_files import source_of
from wcount.options.settings import Settings
from wcount.system.files import (
    NUMBER_MASK,
    Identity,
    identity_of,
    is_link,
    list_directory,
    real_path,
    status_of,
)
from wcount.system.locations import address_of, as_prefix, located
from wcount.system.storage import storage_of
from wcount.system.storage_base import OWN_PREFIX

if TYPE_CHECKING:
    from wcount.inputs.listings import ListingWalk
    from wcount.inputs.metadata import Metadata

Watcher = Callable[[Sequence[Source]], None]


def find_sources(
    paths: Sequence[str],
    settings: Settings,
    notes: Notes,
    ignore: Sequence[str] = (),
    meanwhile: Watcher | None = None,
) -> list[Source]:
    """List each file once: the arguments as given, a directory's entries sorted by name.

    `ignore` holds the files and directories that this run writes to. `meanwhile` is shown the
    list's start as it grows, though a file that is met twice may yet leave it.
    """
    if settings.files_from == "-" and "-" in paths:
        raise UsageError("standard input cannot be both the text and the --files-from list")
    listed: list[str] = []
    if settings.files_from:
        from wcount.inputs.path_list import read_path_list

        listed = read_path_list(settings.files_from)
    paths, listed = [*map(located, paths)], [*map(located, listed)]
    skipped_before = len(notes.skipped)
    sources = _Walk(settings, notes, ignore).run(paths, listed, meanwhile)
    if settings.input_format != "text":
        sources = without_unlisted(sources, notes)
    if settings.metadata:
        sources = _without_table(sources, settings.metadata.loaded, notes)
    if not sources and len(notes.skipped) == skipped_before:
        where = paths[0] if paths else settings.files_from or "the input"
        others = f" here or in the {len(paths) - 1:,} other paths" if len(paths) > 1 else ""
        why = f"; {notes.describe_passed_over()}" if notes.passed_over else ""
        raise InputError(where, f"no file to count{others}{why}")
    return passing(sources, settings, notes)


def _without_table(sources: list[Source], metadata: "Metadata", notes: Notes) -> list[Source]:
    others = [*filterfalse(metadata.is_table, sources)]
    if len(others) < len(sources):
        notes.pass_over("table of metadata")
    return others


def passing(sources: list[Source], settings: Settings, notes: Notes) -> list[Source]:
    """Leave out the files that --where rules out unopened."""
    if not settings.where:
        return sources
    from wcount.inputs.file_choice import FileChoice

    choice, kept = FileChoice(settings, notes), []
    for source in sources:
        try:
            kept += [source] * choice.may_open(source.path)
        except InputError as error:
            if settings.on_error != "skip":
                raise
            notes.skipped.append((error.path, error.reason))
    return kept


class _Walk:
    def __init__(self, settings: Settings, notes: Notes, ignore: Sequence[str]) -> None:
        self.settings = settings
        self.notes = notes
        self.selection = Selection(settings)
        self.ignore = ignore
        self.urls: ListingWalk | None = None
        self.own: set[Identity] = set()
        for path in ignore:
            with suppress(OSError):
                status = status_of(path)
                if S_ISREG(status.st_mode) or S_ISDIR(status.st_mode):
                    self.own.add(identity_of(status))
        self.own_inodes = {inode for _, inode in self.own}
        self.entered: set[Identity] = set()
        # No directory is entered twice, so only files named or linked to can be met again.
        self.repeatable_inodes: set[int] = set()
        self.linked_directories: list[tuple[str, Identity, list[Source]]] = []

    def run(
        self, paths: Sequence[str], listed: Sequence[str], meanwhile: Watcher | None
    ) -> list[Source]:
        found: dict[str, list[Source]] = {path: [] for path in (*paths, *listed)}
        given = set(paths)
        if urls := [path for path in (*paths, *listed) if not storage_of(path).is_local]:
            from wcount.inputs.listings import ListingWalk

            self.urls = ListingWalk(self.selection, self.notes, urls, self.ignore)
        roots = []
        # They are sorted, so that the order of the arguments decides nothing but the order.
        for path in sorted(found):
            try:
                if self._look_up(path, path in given, found[path]):
                    roots.append(path)
            except (OSError, ValueError) as error:
                self._fail(path, error)
        for path in roots:
            self._descend(path, found[path], meanwhile if path == next(iter(found)) else None)
        # Links come last, so that a directory is known by its real name. The list grows.
        for path, identity, sources in self.linked_directories:
            if self._enter(identity):
                self._descend(path, sources)
        return self._without_repeats([*chain(*found.values())])

    def _look_up(self, path: str, given: bool, sources: list[Source]) -> bool:
        """Add a named file to `sources`, or return True for a directory to walk."""
        if isinstance(path, HeldTable) and self.settings.input_format not in (None, "arrow"):
            raise UsageError("a table in memory holds records, so it takes no input format")
        if path == "-" or isinstance(path, HeldTable):
            sources.append(Source(path, -1))
            return False
        if self.urls and path in self.urls.named:
            sources += self.urls.look_up(path, given)
            return False
        status = status_of(path)
        identity = identity_of(status)
        is_directory = S_ISDIR(status.st_mode)
        if identity in self.own:
            self.notes.pass_over("own output")
            self.notes.flag("output", path)
        elif self.selection.excludes(path.rstrip("/")) or not (
            given or is_directory or self.selection.wants_file(path)
        ):
            self.notes.pass_over("excluded")
        elif is_directory:
            return self._enter(identity)
        else:
            source = source_of(path, status, named=True)
            if source.size >= 0 or self._enter(identity):
                sources.append(source)
                self.repeatable_inodes.add(identity_of(status)[1])
        return False

    def _enter(self, identity: Identity) -> bool:
        is_new = identity not in self.entered
        self.entered.add(identity)
        return is_new

    def _descend(self, root: str, sources: list[Source], watch: Watcher | None = None) -> None:
        pending: list[list[Source] | str] = [root]
        while pending:
            entry = pending.pop()
            if isinstance(entry, str):
                try:
                    pending += reversed(self._entries(entry, sources))
                except OSError as error:
                    self._fail(entry, error)
            else:
                sources += entry
                if watch:
                    watch(sources)

    def _entries(self, directory: str, sources: list[Source]) -> list[list[Source] | str]:
        """Return runs of a directory's wanted files, and the paths of the directories to enter."""
        entries: list[list[Source] | str] = []
        prefix = as_prefix(directory)
        selection, own, pass_over = self.selection, self.own, self.notes.pass_over
        for name in list_directory(prefix, Source, self.own_inodes):
            if not isinstance(name, str):
                entries.append([*filter(self._wants, name)] if selection.has_globs else name)
                continue
            if name[0] in "._":
                if name.startswith(OWN_PREFIX):
                    pass_over("own output")
                    continue
                if not selection.hidden and is_hidden(name):
                    pass_over("hidden")
                    continue
            path = prefix + name
            try:
                status = status_of(path, follow=False)
            except FileNotFoundError:
                continue  # It was removed since the listing.
            is_linked = is_link(status)
            if is_linked:
                with suppress(OSError):
                    status = status_of(path)
            mode = status.st_mode
            if selection.has_globs and (
                selection.excludes(path) if S_ISDIR(mode) else not selection.wants_file(path)
            ):
                pass_over("excluded")
            elif own and identity_of(status) in own:
                pass_over("own output")
            elif is_linked and is_link(status):
                pass_over("broken link")
            elif is_linked and not self.settings.follow:
                pass_over("symbolic link")
            elif S_ISREG(mode):
                try:
                    entries.append([source_of(path, status, False)])
                except OSError as error:
                    self._fail(path, error)
                if is_linked:
                    self.repeatable_inodes.add(identity_of(status)[1])
            elif not S_ISDIR(mode):
                pass_over("special")
            elif is_linked:
                self.linked_directories.append((path, identity_of(status), sources))
            elif self._enter(identity_of(status)):
                entries.append(path)
        return entries

    def _wants(self, source: Source) -> bool:
        if not (is_wanted := self.selection.wants_file(source.path)):
            self.notes.pass_over("excluded")
        return is_wanted

    def _without_repeats(self, sources: list[Source]) -> list[Source]:
        """Keep one way to each file. Hard links are files of their own, as copies are."""
        if not self.repeatable_inodes:
            return sources
        by_inode: dict[int, list[Source]] = {}
        for source in sources:
            if source.stamp is not None and source.stamp & NUMBER_MASK in self.repeatable_inodes:
                by_inode.setdefault(source.stamp & NUMBER_MASK, []).append(source)
        repeats = set()
        for ways in by_inode.values():
            if len(ways) > 1:
                ways.sort(
                    key=lambda way: (not way.named, os.path.islink(address_of(way.path)), way.path)
                )
                best: dict[str, Source] = {}
                for way in ways:
                    if best.setdefault(real_path(way.path), way) is not way:
                        repeats.add(id(way))
        return [source for source in sources if id(source) not in repeats]

    def _fail(self, path: str, error: Exception) -> None:
        is_unreadable = isinstance(error, PermissionError) and os.path.isfile(address_of(path))
        if is_unreadable and not passing([Source(path, 0)], self.settings, self.notes):
            return
        if self.settings.on_error != "skip":
            raise InputError(path, cause_of(error)) from error
        self.notes.skipped.append((path, cause_of(error)))
