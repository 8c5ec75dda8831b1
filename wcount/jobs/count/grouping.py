"""Name the group of each document of a map task, and announce it before the text is fed."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple
from unicodedata import normalize

from wcount._native.groups.grouper import Grouper, LongName
from wcount._native.groups.labels import all_but, joined, numbered, picked, repeated, split_lines
from wcount._native.keymakers.token_stream import TokenStream
from wcount.errors import InputError, UsageError
from wcount.inputs import Column, Part, Records
from wcount.inputs.file_fields import directory_of
from wcount.inputs.pieces import Blocks, spelled
from wcount.inputs.record_batches import Packed
from wcount.jobs.count.large_groups import LargeGroups, expect
from wcount.jobs.count.plan import Grouping
from wcount.options.grouping import GroupKey, needs_other_documents
from wcount.words.feeders import TooLong

_NEXT_LEVEL = b"\xff"  # No UTF-8 has it, and in a label it comes before all else.
_LONGEST_LINE = 128 << 20
_LINES_AT_ONCE = 16 << 10  # This many bytes may all be lines, each with a long name.


class _Documents(NamedTuple):
    texts: Column
    tallied: Packed  # These are the same texts, with the ends of their lines.
    fields: list[Packed]  # These are their values in the fields that name groups.
    # If --where has left records out, these are the places of the others, and how many went.
    places: "array[int] | None" = None
    left_out: int = 0


class Announcer:
    """It works for one task. Without a stream, the groups are only tallied."""

    def __init__(
        self,
        grouping: Grouping,
        grouper: Grouper,
        stream: TokenStream | None,
        large: LargeGroups | None,
    ) -> None:
        """With `large`, that takes what it can of the text, in place of the stream."""
        self._grouping, self._grouper, self._stream = grouping, grouper, stream
        self._keys = [*(grouping.keys or [GroupKey("none")])]
        self._is_by_document = any(key.kind == "document" for key in self._keys)
        self._has_fields = any(key.kind == "field" for key in self._keys)
        self._keys += [GroupKey("document")] * grouping.has_documents
        self._namers = [namer_of_files(key, grouping.composes_paths) for key in self._keys]
        self.shares: list[tuple[str, int, int]] = []
        self._large = large

    @contextmanager
    def announcing(self, part: Part, document: str) -> Iterator[tuple[Part, str, bytes | None]]:
        """Give the part as it is to be fed, its kind of document, and its group if it has one."""
        is_numbered = self._grouping.has_documents and self._number_documents(document)
        has_own_fields = self._has_fields and part.shared is None
        if has_own_fields and document == "file":
            raise needs_other_documents(",".join(key.argument or key.kind for key in self._keys))
        differ = self._is_by_document or has_own_fields
        if self._grouping.has_conditions and part.records and document != "file" and not differ:
            passing = filter(lambda records: len(records.texts), part.records)
            if (first := next(passing, None)) is None:  # A file with none has no part in a group.
                yield part._replace(records=iter(())), document, None
                return
            part = part._replace(records=chain([first], passing))
        self._file = 0
        if self._grouping.has_totals or not differ:
            from hashlib import blake2b  # Importing it takes some milliseconds.

            digest = blake2b(spelled(part.name), digest_size=8).digest()
            self._file = int.from_bytes(digest) or 1
        try:
            if document == "file" or not (differ or is_numbered or self._grouping.has_totals):
                names = self._names_of_file(part)
                if self._large:
                    self._large.make_room(for_one_group=True)
                self._expect(names)
                self._grouper.tally(part.first, b"")
                tallied = self._tallied(part) if self._grouping.has_totals else part
                if self._large:
                    self._large.take(names[0][:-1], tallied)
                    tallied = part._replace(text=None, records=None)
                yield tallied, document, names[0][:-1]
                return
            if not differ:  # The file counts even if it has no documents.
                self._expect(self._names_of_file(part))
            if document == "line":
                batches = _lines_of(part)
            else:
                batches = _records_of(part, keeps_textless=self._is_by_document)
            yield part._replace(text=None, records=self._announced(part, batches)), "record", None
        except (LongName, TooLong) as error:
            raise InputError(part.name, str(error)) from None

    def _number_documents(self, document: str) -> bool:
        """Set the last key, which tells a group's documents apart unless pools will do so."""
        is_pooled = self._grouping.has_pools and document != "file"
        self._keys[-1] = key = GroupKey("none" if is_pooled else "document")
        self._namers[-1] = namer_of_files(key, self._grouping.composes_paths)
        return not is_pooled

    def _announced(self, part: Part, batches: Iterator[_Documents]) -> Iterator[Records]:
        start, done, stream = 0 if part.first else part.start, 0, self._stream
        for documents in batches:
            texts, tallied = documents.texts, documents.tallied
            if len(texts):
                names = self._names(part, start, done + 1, documents)
                if self._large:
                    self._large.make_room(for_one_group=False)
                self._expect(names)
                self._grouper.tally_documents(tallied, self._grouping.has_totals)
                following = stream.document + len(texts) if stream else 0
                yield Records(self._large.rest_of(names, texts) if self._large else texts)
                assert not stream or stream.document == following, "a record must end one document"
            done += len(texts) + documents.left_out
        if self._is_by_document and not (part.first and part.last):
            name = namer_of_files(GroupKey("file"), self._grouping.composes_paths)(part.name)
            self.shares.append((name.decode(), start, done))

    def _names_of_file(self, part: Part) -> Packed:
        one = Column([""])
        return self._names(part, 0, 1, _Documents(one, one.packed, []))

    def _names(self, part: Part, start: int, first: int, documents: _Documents) -> Packed:
        """A task knows only a document's place in its part. The list of groups numbers it."""
        count, columns, fields = len(documents.texts), [], iter(documents.fields)
        if part.shared is not None:
            fields = (repeated(column.packed[0][:-1], count) for column in part.shared.groups)
        for key, name_of in zip(self._keys, self._namers, strict=True):
            if key.kind == "document":
                of_part = numbered(name_of(part.name) + _NEXT_LEVEL, start, 1)[0][:-1]
                names = numbered(of_part, first, count + documents.left_out)
                columns.append(
                    names if documents.places is None else picked(names, documents.places)
                )
            elif key.kind == "field":
                columns.append(next(fields))
            else:
                columns.append(repeated(name_of(part.name), count))
        return joined(columns)

    def _expect(self, names: Packed) -> None:
        expect(self._stream, self._grouper, names, self._file)

    def _tallied(self, part: Part) -> Part:
        def text(blocks: Blocks) -> Blocks:
            for block in blocks:
                self._grouper.tally(0, block)
                yield block

        def records(batches: Iterator[Records]) -> Iterator[Records]:
            for batch in batches:
                self._grouper.tally(0, batch.texts.packed[0], len(batch.texts))
                yield batch

        return part._replace(
            text=part.text and text(part.text), records=part.records and records(part.records)
        )


def namer_of_files(key: GroupKey, composes: bool = True) -> Callable[[str], bytes]:
    """Return what makes a name of a file's path. The name is empty if it has no such key."""

    def form_of(path: str) -> str:
        return normalize("NFC", path) if composes else path

    if key.kind in ("file", "document"):
        return lambda path: spelled(form_of(path))
    if key.kind == "dir":
        return lambda path: spelled(directory_of(form_of(path)))
    if key.kind != "path":
        return lambda path: b""
    import regex

    try:
        pattern = regex.compile(normalize("NFC", key.argument))
    except (regex.error, RecursionError, OverflowError) as error:
        raise UsageError(f"--by path:{key.argument}: {error}") from None

    def matched(path: str) -> bytes:
        match = pattern.search(normalize("NFC", path))
        return spelled((match and match[min(pattern.groups, 1)]) or "")

    return matched


def _records_of(part: Part, keeps_textless: bool) -> Iterator[_Documents]:
    for records in part.records or ():
        texts, fields = records.texts, [column.packed for column in records.groups]
        if keeps_textless:
            yield _Documents(texts, texts.packed, fields, records.places, records.left_out)
            continue
        if records.textless:
            places = all_but(len(texts), records.textless)
            texts, fields = Column(picked(texts.packed, places)), _picked(fields, places)
        yield _Documents(texts, texts.packed, fields)


def _lines_of(part: Part) -> Iterator[_Documents]:
    for text in _whole_lines(part.name, part.text or iter(())):
        lines, whole, _ = split_lines((text + b"\n", array("q", [0, len(text) + 1])))
        yield _Documents(Column(lines), whole, [])
    for records in _records_of(part, False):
        lines, whole, places = split_lines(records.tallied)
        yield _Documents(Column(lines), whole, _picked(records.fields, places))


def _picked(columns: list[Packed], places: "array[int]") -> list[Packed]:
    return [picked(column, places) for column in columns]


def _whole_lines(name: str, blocks: Blocks) -> Iterator[bytes]:
    held = bytearray()
    for block in blocks:
        for start in range(0, len(block), _LINES_AT_ONCE):
            seen = max(len(held) - 1, 0)
            held += block[start : start + _LINES_AT_ONCE]
            # A carriage return at the very end may be half of a line's end.
            if end := max(held.rfind(b"\n", seen), held.rfind(b"\r", seen, -1)) + 1:
                yield bytes(held[:end])
                del held[:end]
        if len(held) > _LONGEST_LINE:
            raise InputError(name, f"a line is longer than {_LONGEST_LINE >> 20} MiB")
    if held:
        yield bytes(held)
