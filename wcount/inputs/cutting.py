"""Find the places where text may be handed from one task to the next."""

from collections.abc import Callable, Iterator
from io import BytesIO

from wcount.inputs.files import OpenSource
from wcount.inputs.pieces import CUT_MARGIN, Blocks, Chunk, Cutter, Source

_FIRST_WINDOW = 256
_LARGEST_WINDOW = 256 << 10
_OVERLAP = 2 * CUT_MARGIN


def after_line_feed(window: bytes, start: int) -> int:
    line_feed = window.find(b"\n", max(start, CUT_MARGIN) - 1, max(len(window) - CUT_MARGIN, 0))
    return line_feed + 1 if line_feed >= 0 else -1


def cutter_for(format: str, cutter: Cutter) -> Callable[[bytes, int], int]:
    return cutter if cutter and format == "text" else after_line_feed


def cut_range(
    opened: OpenSource,
    cutter: Callable[[bytes, int], int],
    start: int,
    end: int,
    advance: Callable[[int], None],
) -> tuple[int, int]:
    """Move both ends of a nominal range forward to the next cut."""
    size = opened.source.size

    def next_cut(position: int, limit: int) -> int:
        position, reach = max(position, CUT_MARGIN), _FIRST_WINDOW
        while position < limit:
            base = position - CUT_MARGIN
            window = opened.read_at(base, min(reach + _OVERLAP, size - base))
            if (cut := cutter(window, CUT_MARGIN)) >= 0:
                return min(base + cut, limit)
            if len(window) < reach + _OVERLAP:
                break
            advance(0)
            position, reach = position + reach, min(2 * reach, _LARGEST_WINDOW)
        return limit

    # The search for the start stops at `end`, or every task would read a file without cuts.
    first = next_cut(start, end) if start else 0
    return (first, first) if first >= end else (first, next_cut(end, size))


class StreamCutter:
    """Cuts one file's blocks into chunks of about `size` bytes."""

    def __init__(self, blocks: Blocks, cutter: Callable[[bytes, int], int], size: int) -> None:
        self._blocks = blocks
        self._cutter = cutter
        self._size = size
        self._held = b""
        self._offset = 0  # of what is held
        self._at_cut = False
        self._ended = False

    def chunks(self, source: Source, name: str, format: str) -> Iterator[Chunk]:
        while True:
            offset = self._offset
            run = self._up_to_cut()
            text = BytesIO()
            rest = None
            for piece in run:
                text.write(piece)
                if self._offset - offset > 4 * self._size and not self._at_cut:
                    rest = run
                    break
            last = self._ended
            yield Chunk(source, name, text.getvalue(), offset == 0, last, format, offset, rest)
            for _ in run:  # whatever of `rest` was not wanted
                pass
            if last:
                return

    def _up_to_cut(self) -> Blocks:
        goal = self._offset + self._size
        self._at_cut = False
        while True:
            held = self._held
            start = max(goal - self._offset, CUT_MARGIN)
            cut = self._cutter(held, start) if start + CUT_MARGIN <= len(held) else -1
            if cut < 0:
                block = next(self._blocks, None)
                if block is not None:
                    given = max(len(held) - _OVERLAP, 0)
                    self._held = held[given:] + block
                    self._offset += given
                    yield memoryview(held)[:given]
                    continue
                cut, self._ended = len(held), True
            self._held, self._at_cut = held[cut:], True
            self._offset += cut
            yield memoryview(held)[:cut]
            return
