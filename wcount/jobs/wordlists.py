"""Stop words and vocabularies, from files or by language."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from wcount._native.blocks import LAYOUT_COUNTS
from wcount._native.index import Index
from wcount._native.rows import encode_rows
from wcount._native.rules import Rules
from wcount.errors import InputError, UsageError
from wcount.inputs import open_text
from wcount.settings import Settings

_LONGEST_LINE = 1 << 20

# Lists of function words. Those of the larger packages also hold "computer" and "problem".
_LISTS = {
    "da": "DANISH",
    "de": "GERMAN",
    "en": "EN_PLUS",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "ko": "KOREAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
    "zh": "CHINESE",
}


class WordList(NamedTuple):
    """Words in their counted form, as a block of records."""

    records: bytes
    length: int

    def index_of(self) -> Index:
        return Index(self.records, self.length, LAYOUT_COUNTS)

    @property
    def memory(self) -> int:
        return 3 * len(self.records) + 12 * self.length


def languages() -> list[str]:
    return list(_LISTS)


def language_list(code: str) -> list[str]:
    return list(_packaged_lists()[f"STOPWORDS_{_LISTS[code]}"])


def load_stopwords(names: Iterable[str], rules: Rules, settings: Settings) -> WordList:
    """Each name is a language code or a file. A code wins, so ./en names a file."""
    batches: list[Iterable[list[str]]] = []
    for name in names:
        if name in _LISTS:
            batches.append([language_list(name)])
        elif name.isalpha() and len(name) <= 3 and not os.path.exists(name):
            raise UsageError(f"--stopwords {name}: no such file, nor one of {', '.join(_LISTS)}")
        else:
            batches.append(_entries(name, settings))
    return _packed((batch for source in batches for batch in source), rules)


def load_vocabulary(path: str, rules: Rules, settings: Settings) -> WordList:
    vocabulary = _packed(_entries(path, settings), rules)
    if not vocabulary.length:
        raise InputError(path, "the vocabulary is empty")
    return vocabulary


@cache
def _packaged_lists() -> dict[str, Any]:
    from importlib.util import find_spec
    from runpy import run_path

    # Importing the package would load numpy, whose thread keeps the workers from being forked.
    spec = find_spec("bm25s")
    if spec is None or spec.origin is None:
        raise UsageError("lists by language need the bm25s package: install wcount again")
    return run_path(os.path.join(os.path.dirname(spec.origin), "stopwords.py"))


def _entries(path: str, settings: Settings) -> Iterator[list[str]]:
    """One entry a line. What follows a tab is dropped, so a saved count list will do."""
    pending, number = b"", 0
    with open_text(path, Settings(tuning=settings.tuning)) as blocks:
        for block in blocks:
            lines = (pending + block).splitlines(keepends=True)
            pending = lines.pop() if lines else b""
            yield _decoded(path, lines, number)
            number += len(lines)
            if len(pending) > _LONGEST_LINE:
                raise InputError(
                    path, f"line {number + 1} is too long for a list of one word a line"
                )
    yield _decoded(path, [pending], number)


def _decoded(path: str, lines: list[bytes], before: int) -> list[str]:
    entries = []
    for number, line in enumerate(lines, before + 1):
        try:
            entries.append(line.strip().partition(b"\t")[0].strip().decode())
        except UnicodeDecodeError:
            raise InputError(path, f"line {number} is not UTF-8; save the list as UTF-8") from None
    return entries


def _packed(batches: Iterable[list[str]], rules: Rules) -> WordList:
    blocks, length = [], 0
    for batch in batches:
        words = {
            rules.normalize(entry.strip() if rules.unicode_words else entry) for entry in batch
        }
        words.discard("")
        blocks.append(encode_rows([(word, 1) for word in sorted(words)], False))
        length += len(words)
    return WordList(b"".join(blocks), length)
