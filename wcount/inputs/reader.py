"""Read the pieces of input that a task is given."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from wcount._native.inputs.small_files import SmallFiles
from wcount.errors import InputError
from wcount.inputs.archives import zip_members
from wcount.inputs.byte_blocks import resized
from wcount.inputs.compression import Decompress, decompress
from wcount.inputs.cutting import Stays, StreamCutter, cut_in_valid_text, cut_range, cuts_of
from wcount.inputs.decoding import HEAD, codec_name, valid_utf8
from wcount.inputs.formats import Reading, convert_as, cut_as, read_as
from wcount.inputs.line_numbers import lines_before, with_line_numbers
from wcount.inputs.names import telling_suffixes
from wcount.inputs.notes import Notes
from wcount.inputs.pieces import Blocks, Chunk, Cuts, Cutter, HeldTable, Part, Source, Split
from wcount.inputs.recognition import identify, telling_starts
from wcount.inputs.record_batches import Records, Request
from wcount.inputs.requests import asks_for_lines, has_steps, request_of
from wcount.inputs.restarts import PathForms
from wcount.inputs.source_files import OpenSource, open_source
from wcount.inputs.text_ranges import errors_for, text_between
from wcount.inputs.unpacking import Content, Unpacker, hold, in_memory
from wcount.options.input_formats import INPUT_FORMATS
from wcount.options.settings import Settings
from wcount.system.locations import address_of
from wcount.system.machine import reuse_freed_memory

if TYPE_CHECKING:
    from wcount.inputs.record_steps import Steps

_BLOCKS_ALIVE = 4  # So many exist at once on the way from a file to the counter.


class Reader:
    """It reads the pieces of one task, into a buffer that it reuses.

    `advance(n)` hears that n more bytes of a source are done. It is called at least once a
    block, and may raise to cancel. Files and members named in `leave_out` are not read.
    With `on_bad_member`, a member that cannot be opened is passed to it, and the archive goes on.
    With `may_map`, a file that is cut short may kill the process. With `raw`, the formats are asked
    for that, and not for what the settings name.
    """

    def __init__(
        self,
        settings: Settings,
        cutter: Cutter,
        notes: Notes,
        advance: Callable[[int], None],
        leave_out: Collection[str] = (),
        on_bad_member: Callable[[InputError], None] | None = None,
        may_map: bool = False,
        raw: Request | None = None,
    ) -> None:
        self._request, self._steps = raw or request_of(settings), _steps_for(settings, notes)
        self._settings = settings
        self._has_lines = asks_for_lines(settings, self._request)
        self._cutter = None if self._has_lines else cutter
        if self._cutter and settings.decoding_errors == "backslashreplace":
            self._cutter = partial(cut_in_valid_text, self._cutter)
        self._notes = notes
        self._advance = advance
        self._leave_out = leave_out
        self._may_map = may_map
        may_open = self._steps.files.may_open if self._steps else None
        self._unpacker = Unpacker(settings, notes, advance, leave_out, on_bad_member, may_open)
        self._view = memoryview(bytearray(settings.tuning.read_buffer))
        reuse_freed_memory(_BLOCKS_ALIVE * len(self._view))
        self._small = self._small_files_reader()
        self._share: int | None = None  # The open split stands for this much progress.
        self._reported = 0

    def parts(self, piece: Split | Chunk) -> Iterator[Part]:
        """Yield the files in a piece. A part must be read before the next is asked for."""
        start = piece.offset if isinstance(piece, Chunk) else piece.start
        return self._steps.parts(self._parts(piece), start) if self._steps else self._parts(piece)

    def _parts(self, piece: Split | Chunk) -> Iterator[Part]:
        if isinstance(piece, Chunk):
            return self._chunk_parts(piece)
        source, start, end = piece
        if source.path in self._leave_out:
            return iter(())
        if small := self.small_files((piece,), 0, False):
            return iter((small[1],))
        return self._split_parts(source, start, end if end < source.size else -1)

    def small_files(
        self, splits: Sequence[Split], first: int, joins: bool
    ) -> tuple[int, Part] | None:
        """Most files of a tree are small and plainly text, and are worth a path of their own.

        Return how many were read from `first` on. With `joins`, one part may hold several.
        """
        if not self._small or (joins and self._settings.metadata):  # Each file must have its row.
            return None
        count, text = self._small.read(splits, first, joins)
        if not count:
            return None
        size = self._small.size
        self._notes.files += count
        self._notes.bytes += size
        self._advance(size)
        return count, Part(splits[first].source.path, True, True, iter((text,)), None)

    def _small_files_reader(self) -> SmallFiles | None:
        settings = self._settings
        is_plain = INPUT_FORMATS[settings.input_format or "log"].is_plain
        wants_fields = settings.field is not None or settings.values or self._request.keys
        wants_records = wants_fields or settings.whole_record or self._has_lines
        if not is_plain or wants_records or codec_name(settings.encoding) != "utf-8":
            return None
        suffixes = telling_suffixes(formats=not settings.input_format)
        signs = suffixes, telling_starts(settings), HEAD, settings.input_format != "text"
        converters = {
            suffix: partial(convert_as, format)
            for format, row in INPUT_FORMATS.items()
            if row.converts_whole and not settings.input_format
            for suffix in row.suffixes.split()
        }
        return SmallFiles(
            self._view, *signs, converters, self._leave_out, address_of, settings.tuning.scanner
        )

    def cuts(self, format: str) -> Cuts:
        """Tell where one task's share of a file ends, and the next one's begins."""
        return cuts_of(format, self._cutter)

    def chunks(
        self, source: Source, size: int, unpack: Decompress = decompress, stays: Stays | None = None
    ) -> Iterator[Chunk]:
        """Unpack a file and cut it into chunks of about `size` bytes, for `parts` to read."""
        if source.path in self._leave_out:
            return
        reuse_freed_memory(size)
        with self._open(source, 0, -1) as opened:
            blocks = opened.blocks(self._view, self._report)
            contents = self._unpacker.contents(source.path, blocks, source.named, outermost=unpack)
            for name, format, content, *_ in contents:
                if (row := INPUT_FORMATS[format]).takes == "file":
                    yield Chunk(source, name, hold(name, row.title, content), True, True, format)
                    continue
                if row.cuts_itself:
                    chunks = cut_as(
                        format, self._reading(name)._replace(blocks=content), source, size
                    )
                else:
                    cutter = StreamCutter(content, self.cuts(format), size)
                    may_stay = name == source.path and row.cut_after
                    chunks = cutter.chunks(source, name, format, stays if may_stay else None)
                    chunks = chunks if row.cut_after else _as_one(chunks)
                    if row.cites_lines or self._settings.line_format is not None:
                        chunks = with_line_numbers(chunks)
                for chunk in chunks:
                    self._advance(0)
                    yield chunk

    def table_records(self, table: HeldTable) -> Iterator[Records]:
        from wcount.inputs.frame_batches import read_frame

        self._notes.files += 1
        records = read_frame(self._reading(str(table)), table.frame)
        parts = [Part(str(table), True, True, None, records)]
        for part in self._steps.parts(parts) if self._steps else parts:
            yield from part.records or ()

    def _chunk_parts(self, chunk: Chunk) -> Iterator[Part]:
        if chunk.name not in self._leave_out and chunk.source.path not in self._leave_out:
            blocks = resized(chunk.blocks, len(self._view))
            blocks = chain(blocks, chunk.rest or ())
            content = Content(chunk.name, chunk.format, blocks, bool, lambda: chunk.lines_before)
            yield self._part(content, chunk.first, chunk.last, chunk.offset, chunk.context)

    def _split_parts(self, source: Source, start: int, end: int) -> Iterator[Part]:
        """`end` is -1 for the split that reaches the end of the file."""
        with self._open(source, start, end) as opened:
            if start != end:
                yield from self._open_parts(opened, start, end)

    def _open_parts(self, opened: OpenSource, start: int, end: int) -> Iterator[Part]:
        source = opened.source
        path, first, last = source.path, start == 0, end < 0
        if source.size > 0 and start >= source.size:
            return
        head = opened.read_at(0, HEAD) if source.size > 0 else b""
        kind = identify(path, head, self._settings, named=source.named)
        format = INPUT_FORMATS.get(kind.form) if head else None
        has_ranges = format and kind.has_ranges()
        if format and (format.reads_ranges if has_ranges else format.takes == "file" and first):
            if not has_ranges:
                end, last = -1, True
            kind.tell(self._notes, path)
            reading = self._reading(path)._replace(opened=opened, start=start, end=end)
            yield self._formatted(kind.form, reading, first, last)
        elif kind.form == "zip":
            if first and not last and (forms := PathForms(self._settings)).matter:
                forms.check(member.name for member in zip_members(path, opened, len(self._view)))
            members = zip_members(path, opened, len(self._view), start, end)
            for content in self._unpacker.members(path, members):
                self._report(opened.file.tell() - start - self._reported)
                yield self._part(content)
        elif has_ranges:
            kind.tell(self._notes, path)
            cuts = self.cuts(kind.form)
            begin, stop = cut_range(opened, cuts, start, source.size if last else end, self._report)
            mark_size = kind.start.mark_size if kind.start and first else 0
            span = min(begin + mark_size, stop), -1 if last and begin < stop else stop
            errors = errors_for(kind.form, self._settings)
            may_go_on = partial(self._may_go_on, opened, stop)
            # Mapped bytes can change under a parser, but a tokenizer first copies them.
            may_map = self._may_map and INPUT_FORMATS[kind.form].is_plain and not self._has_lines
            blocks = text_between(
                opened, *span, errors, self._view, self._report, may_go_on, may_map
            )
            lines = cache(partial(lines_before, opened, begin, self._settings, self._advance))
            yield self._part(Content(path, kind.form, blocks, may_go_on, lines), first, last, begin)
        elif first:
            blocks = opened.blocks(self._view, self._report)
            yield from map(self._part, self._unpacker.contents(path, blocks, source.named))

    def _may_go_on(self, opened: OpenSource, end: int) -> bool:
        """Tell whether a text that ends here may be a log whose writer is amid a line."""
        is_followed = self._settings.cache is not None and opened.was_just_written()
        if may_go_on := end == opened.source.size and (is_followed or opened.has_grown()):
            self._notes.waiting.add(opened.source.path)
        return may_go_on

    @contextmanager
    def _open(self, source: Source, start: int, end: int) -> Iterator[OpenSource]:
        self._reported = 0
        self._share = (source.size if end < 0 else end) - start if source.size >= 0 else None
        with open_source(source) as opened:
            yield opened
            is_shared = start > 0 or end >= 0
            if opened.check_version(is_shared) and source.path not in self._notes.changed[-1:]:
                self._notes.changed.append(source.path)
        self._report(self._share or 0)

    def _report(self, size: int) -> None:
        """Progress adds up to the nominal size of a split, wherever its cuts fall."""
        if self._share is not None:
            size = max(min(size, self._share - self._reported), 0)
        self._reported += size
        self._advance(size)

    def _part(
        self,
        content: Content,
        first: bool = True,
        last: bool = True,
        offset: int = 0,
        context: Any = None,
    ) -> Part:
        name, format, blocks, may_go_on, lines = content
        reading = self._reading(name)._replace(may_go_on=may_go_on, lines_before=lines)
        if format == "text":
            self._notes.files += first
            reading = reading._replace(start=offset)
            return self._text_part(format, reading, self._tallied(blocks), first, last)
        row = INPUT_FORMATS[format]
        if row.takes == "file":
            reading = reading._replace(opened=in_memory(name, hold(name, row.title, blocks)))
        else:
            reading = reading._replace(blocks=self._tallied(blocks), start=offset, context=context)
        return self._formatted(format, reading, first, last)

    def _reading(self, name: str) -> Reading:
        return Reading(
            name, self._settings, self._request, self._notes, iter(()), cutter=self._cutter
        )

    def _formatted(self, format: str, reading: Reading, first: bool, last: bool) -> Part:
        def output() -> Iterator[Any]:
            opened = reading.opened
            for piece in read_as(format, reading):
                if opened and opened.source.stamp is not None:
                    self._report(opened.file.tell() - reading.start - self._reported)
                else:
                    self._advance(0)
                yield piece

        self._notes.files += first
        if (row := INPUT_FORMATS[format]).gives == "records":
            return Part(reading.name, first, last, None, output())
        # The word rules trust their input, so a parser's slip must not reach them.
        text = output() if row.is_plain else valid_utf8(reading.name, output(), "replace")
        return self._text_part(format, reading, text, first, last)

    def _text_part(
        self, format: str, reading: Reading, text: Blocks, first: bool, last: bool
    ) -> Part:
        """A text is handed over as it is, unless fields are asked of it."""
        field = self._settings.field
        if field is None and not self._has_lines:
            return Part(reading.name, first, last, text, None)
        from wcount.inputs.line_fields import read_plain_lines, refuse_field

        if field is None or self._has_lines:
            records = read_plain_lines(reading._replace(blocks=text))
        else:
            records = refuse_field(reading.name, INPUT_FORMATS[format], field, text)
        return Part(reading.name, first, last, None, records)

    def _tallied(self, blocks: Blocks) -> Blocks:
        for block in blocks:
            if block:
                self._notes.bytes += len(block)
                self._advance(0)
                yield block


def _as_one(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """With no cuts, the first chunk has all. The empty one after it would be a damaged file."""
    yield next(chunks)._replace(last=True)
    for _ in chunks:  # This uses up what the first one's reader has left.
        pass


def _steps_for(settings: Settings, notes: Notes) -> "Steps | None":
    if not has_steps(settings):
        return None
    from wcount.inputs.record_steps import Steps

    return Steps(settings, notes)
