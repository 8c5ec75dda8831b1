"""Read lines as records, whose fields are their columns, a log's fields or a pattern's groups."""

from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

from wcount.errors import InputError, shortened
from wcount.inputs.byte_blocks import sampled
from wcount.inputs.decoding import HEAD
from wcount.inputs.field_names import LOWER_NUMBER, found_parts, place_of
from wcount.inputs.formats import Reading
from wcount.inputs.pieces import Blocks
from wcount.inputs.record_batches import (
    Column,
    Records,
    absent,
    no_texts,
    records_from,
    whole_records,
)
from wcount.inputs.requests import are_numbers
from wcount.inputs.whole_lines import check_length, whole_lines
from wcount.options.input_formats import InputFormat

if TYPE_CHECKING:
    from wcount.inputs.line_format import LineFormat
    from wcount.inputs.line_layouts import Layout

_WHOLE_LINE = 0


def _no_such_field(name: str, title: str, field: str) -> InputError:
    advice = "give a column's number, a --line-format, or the --input-format of its records"
    return InputError(name, f'{title} has no field "{field}"; {advice}')


def refuse_field(name: str, format: InputFormat, field: str, text: Blocks) -> Iterator[Records]:
    """A text has no named fields. A blank one, such as a new log, merely has no records."""
    if any(bytes(block).strip() for block in text):
        raise _no_such_field(
            name, "plain text" if format.is_plain else f"{format.title} text", field
        )
    yield from ()


def read_plain_lines(reading: Reading) -> Iterator[Records]:
    from wcount.inputs.line_layouts import ACCESS, COLUMNS, layout_shown

    if (pattern := reading.settings.line_format) is not None:
        from wcount.inputs.line_format import compiled

        line_format = compiled(pattern)
        yield from read_lines(reading, line_format.layout, line_format)
        return
    if not reading.start:
        head, blocks = sampled(reading.blocks, HEAD)
        reading = reading._replace(blocks=blocks)
        if b'] "' in head and layout_shown(head.decode(errors="ignore")) is ACCESS:
            reading.notes.flag("access", reading.name)
    yield from read_lines(reading, COLUMNS)


def read_lines(
    reading: Reading, layout: "Layout", line_format: "LineFormat | None" = None
) -> Iterator[Records]:
    lines, batch_size = None, 2 * reading.settings.tuning.read_buffer
    blocks = whole_lines(reading.name, reading.blocks, False) if line_format else reading.blocks
    for block in filter(None, blocks):
        lines = lines or _Lines(reading, layout, line_format)
        lines.feed(block)
        if lines.cutter.size >= batch_size:
            yield lines.take()
    if lines:
        lines.finish()
        if len((records := lines.take()).texts):
            yield records


class _Lines:
    """It cuts the lines of one part, and keeps the tallies of its records."""

    def __init__(self, reading: Reading, layout: "Layout", format: "LineFormat | None") -> None:
        from wcount._native.inputs.columns import LineCutter
        from wcount.inputs.dict_records import BAD_RECORDS_LISTED, BadRecords

        self._reading, self._layout, self._format = reading, layout, format
        self._bad, self._rejected = BadRecords(reading), 0
        self._fields = [*layout.fields] or [LOWER_NUMBER]
        self._found: dict[str, int] = {}
        choices, separator = self._choices(), reading.settings.separator or ""
        # The kernel is spared the fields that no line can have, but it tallies the counted one.
        self._is_cut = [bool(choice) for choice in choices]
        self._is_cut[0] |= bool(reading.request.field)
        self._taken, choices = 0, [*compress(choices, self._is_cut)]
        if format:
            from wcount.inputs.line_format import MARK

            self._groups = sorted({number for choice in choices for number in choice}) or [0]
            choices = [[self._groups.index(number) + 1 for number in each] for each in choices]
            separator = MARK
        self.cutter: LineCutter = LineCutter(
            layout.kind, choices, separator.encode(), BAD_RECORDS_LISTED
        )

    def feed(self, block: bytes | bytearray | memoryview) -> None:
        if self._format:
            block = self._format.marked(self._reading.name, bytes(block), self._groups)
        self.cutter.feed(block)
        if not self._format:
            check_length(self._reading.name, self.cutter.begun_size)
        self._reject_bad_lines()

    def finish(self) -> None:
        self.cutter.finish()
        # A writer may be amid the last line, which then waits for the next run.
        if self.cutter.bad_lines > self._rejected and not self._reading.may_go_on():
            self._reject_bad_lines()
        self._bad.finish()

    def take(self) -> Records:
        built, voids, too_short = self.cutter.take()
        count, self._taken = self.cutter.lines - self._taken, self.cutter.lines
        cut, notes = iter(built), self._reading.notes
        columns = [Column(*next(cut)) if is_cut else absent(count) for is_cut in self._is_cut]
        request, names = self._reading.request, self._layout.fields
        texts, keys = columns[0], columns[len(names) if request.whole else 1 :]
        if any(len(key.missing) > len(voids) for key in keys):
            notes.saw_fields(self._fields_in_all())
        if not request.field:
            notes.records += len(texts) - len(voids)
            if request.whole:
                return whole_records(_dicts(names, columns[: len(names)], set(voids)), *keys)
            return records_from(no_texts(len(texts), voids), *keys)
        notes.records += len(texts) - len(texts.missing) + too_short
        if len(texts.missing) < len(texts):
            notes.took_parts(self._reading.name, request.field, self._found, self._fields)
        if too_short:
            notes.lacks_field(self._reading.name, self._fields_in_all(), too_short)
        return records_from(texts, *keys)

    def _fields_in_all(self) -> list[str]:
        """The common format lacks some fields of the combined one, and those are not listed."""
        asked = {*self._found, *self._reading.request.keys} & {"referrer", "agent"}
        lacked = ("referrer", "agent") if asked and self._layout.kind == "access" else ()
        return [field for field in self._fields if field not in lacked]

    def _choices(self) -> list[list[int]]:
        """Return the numbers that make up the text and each key, or else each named field."""
        reading, names = self._reading, self._layout.fields
        field, keys = reading.request
        of_keys = [[] if n is None else [n] for n in map(self._number_of, keys)]
        if field is None:
            if not names:
                raise InputError(reading.name, "--whole-record needs lines with named fields")
            return [*([self._number_of(name) or 0] for name in names), *of_keys]
        if not (names or self._format):
            self._refuse_names()
        self._found = found_parts(field, self._number_of)
        if field and not self._found and reading.settings.field is None:
            self._found = {field: _WHOLE_LINE}
            if names:
                reading.notes.flag("lines", f"{reading.name} ({', '.join(names)})")
        return [[*self._found.values()], *of_keys]

    def _refuse_names(self) -> None:
        name, field = self._reading.name, self._reading.settings.field
        if field is not None and not are_numbers(field):
            raise _no_such_field(name, "plain text", field)
        if field is None and not self._reading.request.keys:
            raise InputError(name, "--separator makes columns; choose one with --field N")

    def _number_of(self, name: str) -> int | None:
        """Return the kernel's number for a field, or under --line-format that of its group."""
        from wcount._native.inputs.columns import NAMED

        place = place_of(name)
        if self._format:
            groups = self._format.groups
            number = place + groups + 1 if place < 0 else place
            return self._format.numbers.get(name, number if 0 < number <= groups else None)
        fields = self._layout.fields
        return NAMED + fields.index(name) if name in fields else place or None

    def _reject_bad_lines(self) -> None:
        cutter = self.cutter
        for number, line in cutter.bad[self._rejected :]:
            text = line.decode(errors="ignore")
            reason = f"it is not a line of {self._layout.title}"
            reason = self._format.objection(text) if self._format else reason
            self._bad.reject(self._place_of(number), f"{reason}: {shortened(text, 80)!r}")
        self._bad.reject_unlisted(cutter.bad_lines - max(self._rejected, len(cutter.bad)))
        self._rejected = cutter.bad_lines

    def _place_of(self, line: int) -> str:
        start = self._reading.start
        before = self._reading.lines_before() if start else 0
        return f"line {line} after byte {start}" if before is None else f"line {before + line}"


def _dicts(
    names: tuple[str, ...], columns: list[Column], voids: set[int]
) -> list[dict[str, str | None] | None]:
    values: list[list[str | None]] = [[*column.strings] for column in columns]
    for column, strings in zip(columns, values, strict=True):
        for place in column.missing:
            strings[place] = None
    records = map(dict, map(partial(zip, names), zip(*values, strict=True)))
    return [None if place in voids else record for place, record in enumerate(records)]
