"""Decompress in bounded memory, to the very end, or fail."""

import sys
from collections.abc import Callable
from typing import Any

from wcount.errors import InputError, cause_of
from wcount.inputs.blocks import BlockFile
from wcount.inputs.pieces import Blocks

LARGEST_WINDOW_LOG = 31
# A decompressor copies the input that it has not used, once for each stream in the file.
_FEED = 64 << 10


def _decompressor(method: str) -> tuple[Callable[[], Any], Any]:
    """How to make one, and what it raises."""
    if method == "deflate":
        from isal import igzip_lib

        return igzip_lib.IgzipDecompressor, igzip_lib.IsalError
    if method == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if method in ("xz", "lzma"):
        import lzma

        container = lzma.FORMAT_XZ if method == "xz" else lzma.FORMAT_ALONE
        memory = (1 << LARGEST_WINDOW_LOG) + (1 << 20)
        return lambda: lzma.LZMADecompressor(container, memory), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: LARGEST_WINDOW_LOG}
    return lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError


def decompress(name: str, method: str, blocks: Blocks, block_size: int) -> Blocks:
    """All the streams in `blocks`, which NULs may pad, in blocks of at most `block_size`."""
    if method == "gzip":
        return _gunzip(name, blocks, block_size)
    return _each_stream(name, method, blocks, block_size)


def _gunzip(name: str, blocks: Blocks, block_size: int) -> Blocks:
    """By isal's file object: its bare decompressor fails on a header that spans two blocks."""
    from isal import igzip

    isal: Any = igzip  # only partly typed
    try:
        with isal.IGzipFile(fileobj=BlockFile(blocks), mode="rb") as file:
            while output := file.read1(block_size):
                yield output
    except EOFError as error:
        raise InputError(name, "the gzip data is cut short") from error
    except (isal.BadGzipFile, isal.isal_zlib.error) as error:
        raise InputError(name, f"damaged gzip data ({cause_of(error)})") from error


def _each_stream(name: str, method: str, blocks: Blocks, block_size: int) -> Blocks:
    """The file objects of lzma and bz2 take a damaged later stream for the end of the file."""
    start_stream, failure = _decompressor(method)
    stream = start_stream()
    for block in blocks:
        for start in range(0, len(block), _FEED):
            data = block[start : start + _FEED]
            while True:
                if stream.eof:
                    data = bytes(data).lstrip(b"\0")
                    if not data:
                        break
                    stream = start_stream()
                try:
                    output = stream.decompress(data, block_size)
                except failure as error:
                    raise InputError(name, f"damaged {method} data ({cause_of(error)})") from error
                if output:
                    yield output
                data = stream.unused_data if stream.eof else b""
                # isal asks for input even while it holds output that did not fit.
                if not stream.eof and stream.needs_input and len(output) < block_size:
                    break
    if not stream.eof:
        raise InputError(name, f"the {method} data is cut short")


def window_size(method: str, head: bytes) -> int:
    """The memory needed to decompress the stream that starts with `head`."""
    usual = 8 << 20
    head = head.ljust(32, b"\0")
    if method == "zstd" and head.startswith(b"\x28\xb5\x2f\xfd"):
        flags = head[4]
        is_single_segment = flags & 0x20
        position = (5 if is_single_segment else 6) + (0, 1, 2, 4)[flags & 3]
        content = int.from_bytes(head[position : position + (1, 2, 4, 8)[flags >> 6]], "little")
        window = content if is_single_segment else (8 + (head[5] & 7)) << (7 + (head[5] >> 3))
        return min(window, content if flags >> 6 else window, 1 << LARGEST_WINDOW_LOG)
    if method == "xz":
        # In the first block's header: the LZMA2 filter's id, its length, and the dictionary size.
        position = head.rfind(b"\x21\x01", 14, 12 + 4 * head[12])
        if position > 0 and position + 2 < len(head):
            bits = head[position + 2]
            return min((2 | bits & 1) << (bits // 2 + 11), 1 << LARGEST_WINDOW_LOG)
    return {"gzip": 0, "bzip2": 4 << 20}.get(method, usual)
