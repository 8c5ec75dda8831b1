"""Open a saved list. Its content, never its name, decides the format."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import chain
from typing import Any

from wcount.errors import InputError
from wcount.inputs import Source
from wcount.inputs.compression import decompress
from wcount.inputs.decoding import HEAD
from wcount.inputs.files import open_source
from wcount.inputs.kinds import COMPRESSED, identify
from wcount.inputs.pieces import Blocks
from wcount.inputs.unpacking import hold
from wcount.lists.delimited import DelimitedList
from wcount.lists.saved import BLOCK_SIZE, LONGEST_ROW, SavedList
from wcount.settings import Settings

_OWN_START = re.compile(rb"[^\t\r\n]+\t[0-9]+(\t[0-9.]+)*\n|\xef\xbb\xbfword,count[a-z_,]*\r\n")
_ROW_START = re.compile(rb"[^\n]*[\t ,;][0-9]+(\.[0-9]+)?\r?\n")
_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*[{\]])')
_JSON_LINES_START = re.compile(rb'\s*\{(?![^\n]*"rows"\s*:\s*\[)[^\n]*\}\s*(\n|\Z)')
_UNDECODED = "some words hold U+FFFD, which stands for bytes not understood; see --encoding"


@contextmanager
def open_list(path: str, encoding: str | None = None) -> Iterator[SavedList]:
    """A list in any format, from a file or "-". Raises InputError, also while it is read."""
    with open_source(Source(path, -1)) as opened:
        raw = opened.blocks(memoryview(bytearray(BLOCK_SIZE)), lambda _: None)
        doubts: set[str] = set()
        form, blocks = _unpacked(path, raw, encoding, doubts)
        if form == "text":
            saved = _text_list(path, blocks)
            yield saved
            saved.warnings += doubts
        else:
            from wcount.lists.parquet import ParquetList

            in_place = form == "parquet" and path != "-" and opened.file.seekable()
            file = opened.file if in_place else BytesIO(hold(path, "Parquet", blocks))
            yield ParquetList(path, file)


def read_metadata(path: str) -> dict[str, Any] | None:
    """The settings and totals that a JSON or Parquet list carries, or None if it has none."""
    with open_list(path) as saved:
        return saved.metadata


def _unpacked(
    path: str, blocks: Blocks, encoding: str | None, doubts: set[str]
) -> tuple[str, Blocks]:
    """The form is "text" (then in UTF-8), "parquet" or "packed parquet"."""

    outer = ""
    while True:
        head, blocks = _with_head(blocks)
        # Words may hold NULs or spell the signature of a binary format.
        if encoding is None and _starts_as_our_own(head):
            next(blocks)
            return "text", chain([head.removeprefix(BOM_UTF8)], blocks)
        kind = identify("", head[:HEAD], Settings(encoding=encoding), outer)
        if kind.start:
            return "text", kind.start.to_utf8(blocks, lambda: doubts.add(_UNDECODED))
        if kind.form == "parquet":
            return "packed parquet" if outer else "parquet", blocks
        if outer or kind.form not in COMPRESSED:
            reason = "not a list of words and counts; save a workbook as CSV, unpack an archive,"
            raise InputError(path, f"{reason} or give the text's --encoding")
        outer = kind.form
        blocks = decompress(path, outer, blocks, BLOCK_SIZE)


def _starts_as_our_own(head: bytes) -> bool:
    row = _OWN_START.match(head)
    return row is not None and row[0].decode(errors="ignore").encode() == row[0]


def _text_list(path: str, blocks: Blocks) -> SavedList:
    head, blocks = _with_head(blocks)
    chunks = map(bytes, blocks)
    if _ROW_START.match(head) or not _JSON_START.match(head):
        return DelimitedList(path, chunks)
    from wcount.lists.objects import JsonLinesList, JsonList

    return (JsonLinesList if _JSON_LINES_START.match(head) else JsonList)(path, chunks)


def _with_head(blocks: Blocks) -> tuple[bytes, Blocks]:
    """The start of the data, and all of it again with that start as the first block.

    The start has one size however the data arrives, as the layout is judged by it.
    """
    taken = bytearray()
    for block in blocks:
        taken += block
        if len(taken) >= BLOCK_SIZE and (b"\n" in taken or len(taken) >= LONGEST_ROW):
            break
    size = max(BLOCK_SIZE, taken.find(b"\n", 0, LONGEST_ROW) + 1)
    head = bytes(taken[:size])
    return head, chain([head, bytes(taken[size:])], blocks)
