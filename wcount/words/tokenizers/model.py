"""This tokenizer takes a language model's tokens, as its library gives them for each document."""

import os
import re
from collections.abc import Iterable
from functools import cache, partial
from operator import sub
from typing import TYPE_CHECKING, Any
from unicodedata import category

from wcount._native.count.word_counter import WordCounter
from wcount._native.text.token_ids import Pieces, TokenIds
from wcount.errors import require
from wcount.inputs.pieces import CUT_MARGIN, Cutter
from wcount.inputs.record_batches import Records
from wcount.options.settings import Settings
from wcount.words.feeders import Feeder, Holder, TooLong, feed_string
from wcount.words.models import Loaded, find_model
from wcount.words.tokenizers import Base, Sink

if TYPE_CHECKING:
    from wcount.words.places import Placer

_AT_ONCE = 1 << 18
_NEAR_THE_END = 1 << 12
_TABLE_SHARE = 8  # The table of pieces gets this share of --memory.
_SMALLEST_TABLE = 1 << 17
_LINE_END = re.compile(rb"[\r\n]")
# A word holds no ASCII whitespace. This is how SentencePiece spells such a byte.
_SPELLED = {code: f"<0x{code:02X}>" for code in b" \t\n\r\v\f"}


class Tokenizer(Base):
    unicode_words = False
    has_revision = True
    slowdown = 16

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._model = find_model(settings.tokenizer, travels=settings.scheduler is not None)
        self._caller = os.getpid()
        self.memory = self._model.memory + _table_size(settings) + (16 << 20)

    def feeder(self, sink: Sink) -> Feeder:
        if os.getpid() != self._caller:  # The setting is global, so the caller keeps its own.
            require("tokenizers", "models").set_max_threads(1)
        return _Encoder(sink, self._model.loaded(), self.settings)

    def placer(self) -> "Placer":
        from wcount.words.model_places import ModelPlacer

        sink, (encoder, separators) = self.bare_sink(), self._model.loaded()
        by_line = self.settings.document == "line"
        cuts = partial(_every_cut, separators, by_line)
        return ModelPlacer(sink, self.feeder(sink), encoder.token_to_id, cuts)

    def cutter(self) -> Cutter:
        if self.settings.document == "line":
            return None
        return partial(_find_cut, self._model.loaded().separators)

    def versions(self) -> dict[str, str]:
        library = require("tokenizers", "models")
        return {"tokenizers": library.__version__, "tokenizer.json": self._model.digest}


@cache
def _candidates(separators: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"[!-~\x80-\xbf][%b]" % separators)


def _find_cut(separators: bytes, window: bytes, start: int) -> int:
    """Cut before a separator, after a character that no normalizer removes or makes a space of."""
    if separators:
        ends = max(start, CUT_MARGIN) - 1, max(len(window) - CUT_MARGIN + 1, 0)
        for found in _candidates(separators).finditer(window, *ends):
            if _may_cut(window, cut := found.start() + 1):
                return cut
    return -1


def _may_cut(window: bytes, cut: int) -> bool:
    before = bytes(window[max(cut - CUT_MARGIN, 0) : cut]).decode(errors="replace")[-1]
    return before.isascii() or category(before)[0] in "LNP"


def _every_cut(separators: bytes, by_line: bool, text: bytes) -> list[int]:
    found = _candidates(separators).finditer(text) if separators else ()
    cuts = [each.start() + 1 for each in found if _may_cut(text, each.start() + 1)]
    return sorted([*cuts, *(end.end() for end in _LINE_END.finditer(text))]) if by_line else cuts


class _Encoder(Holder):
    def __init__(self, sink: Sink, model: Loaded, settings: Settings) -> None:
        super().__init__(sink)
        encoder, self._separators = model
        self._by_line = settings.document == "line"
        in_order = not isinstance(sink, WordCounter)
        self._ids = TokenIds(sink, partial(_token_of, encoder), in_order)
        # A bound method would make a cycle, which would keep the table.
        self._encode = partial(_encode, encoder, self._ids)
        self._pieces = None
        if self._separators and not in_order:
            self._pieces = Pieces(self._separators, _table_size(settings), self._encode)
        self._small_text = settings.tuning.read_buffer  # The pieces of less seldom repeat.
        self._seen = self._searched = 0
        if not self._separators:
            self.stretch = "this model must see each document whole, and one"

    def take(self, text: bytes, final: bool) -> int:
        done = 0
        if self._by_line or self.sink.by_line:
            for line_end in _LINE_END.finditer(text):
                self._take_text(text[done : line_end.start()])
                done = line_end.end()
                if self.sink.by_line:
                    self.sink.end_document()
        end = len(text) if final else max(self._last_cut(text), done)
        self._take_text(text[done:end])
        self._searched = max(len(text) - end - CUT_MARGIN, 0)
        return end

    def end_text(self) -> None:
        super().end_text()
        if self._pieces:
            self._pieces.drain()
        self._ids.flush()
        self._seen = 0

    def feed_batch(self, records: Records, by_record: bool) -> None:
        if self._pieces and self._seen >= self._small_text and not self._by_line:
            data, offsets = records.texts.packed
            if max(map(sub, offsets[1:], offsets), default=0) <= _AT_ONCE:
                return self._pieces.add_packed(data, offsets)
        return super().feed_batch(records, by_record)

    def feed_records(self, records: Iterable[str], by_record: bool) -> None:
        sink = self.sink
        sink.by_line &= not by_record
        for record in records:
            if len(record) > _AT_ONCE or self._by_line or sink.by_line:
                self._feed_whole(record)
            else:
                try:
                    self._take_text(record.encode(), record)
                except UnicodeEncodeError:  # It has half a surrogate pair.
                    self._feed_whole(record)
            if by_record or sink.by_line:
                sink.end_document()

    def _feed_whole(self, record: str) -> None:
        feed_string(self, record)
        super().end_text()

    def _last_cut(self, text: bytes) -> int:
        """Find a cut near the end, though not always the very last."""
        find = partial(_find_cut, self._separators, text)
        cut = find(max(len(text) - _NEAR_THE_END, self._searched))
        return cut if cut >= 0 else find(self._searched)

    def _take_text(self, data: bytes, decoded: str | None = None) -> None:
        self._seen += len(data)
        if self._pieces is None or self._seen < self._small_text:
            self._encode(decoded or data.decode())
        else:
            self._pieces.add(data)


def _encode(encoder: Any, tally: TokenIds, text: str, times: int = 1) -> None:
    if text:
        try:
            ids = encoder.encode(text, add_special_tokens=False).ids_dlpack
        except ValueError as error:
            raise TooLong(f"the model cannot encode this text: {str(error)[:160]}") from None
        tally.take(ids.__dlpack__(), times)


def _table_size(settings: Settings) -> int:
    share = (settings.memory or 1 << 40) // _TABLE_SHARE
    return max(min(share, settings.tuning.largest_table // 4), _SMALLEST_TABLE)


def _token_of(encoder: Any, id: int) -> bytes:
    token: str = encoder.id_to_token(id)
    return token.translate(_SPELLED).encode()
