from collections.abc import Callable, Iterable
from typing import AnyStr

from ..rows.index import Index

LONGEST_WORD: int
SPECIAL: int
STARTS_PART: int
HOLDS_NEXT: int
LONGEST_STRETCH: int

class TooLong(Exception): ...

class Memo:
    def __init__(
        self, function: Callable[[AnyStr], AnyStr], size: int, is_binary: bool = False
    ) -> None: ...

class Splitter:
    def __init__(
        self, classify: Callable[[str], int], split: Memo, what: str, markers: Iterable[str] = ()
    ) -> None: ...

def composed(text: str) -> str: ...

class Normalizer:
    case: str
    def __init__(
        self,
        case: str,
        *,
        cleans: bool = False,
        composes: bool = False,
        respell: Callable[[str], str] | None = None,
    ) -> None: ...
    def normalize(self, word: str) -> str: ...

class Rules:
    marks_unlisted: bool
    marks_stopwords: bool
    unicode_words: bool
    def __init__(
        self,
        unicode_words: bool,
        case: str,
        *,
        splitter: Splitter | None = None,
        dictionary: Memo | None = None,
        composes: bool = False,
        respell: Callable[[str], str] | None = None,
        trims: bool = False,
        stopwords: Index | None = None,
        drops_numbers: bool = False,
        steps: Memo | None = None,
        steps_need_case: bool = False,
        accents: Normalizer | None = None,
        min_length: int = 1,
        vocabulary: Index | None = None,
    ) -> None: ...
    def normalize(self, word: str) -> str: ...
    def counted_form(self, word: str) -> str: ...
