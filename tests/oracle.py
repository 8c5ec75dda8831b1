"""The word rules and the counts in plain Python, to test against."""

import unicodedata
from collections import Counter

import regex

LONGEST_WORD = 1 << 16


def apply_case(word, case):
    if case == "turkic":
        return word.replace("I", "ı").replace("İ", "i").lower()
    return {"lower": word.lower(), "fold": word.casefold(), "keep": word}[case]


def normal_form(word, case="lower"):
    word = regex.sub(r"\p{Word_Break=Format}", "", word).replace("’", "'")
    return unicodedata.normalize("NFC", apply_case(unicodedata.normalize("NFC", word), case))


def kind(character):
    for name in _KINDS:
        if _KINDS[name].match(character):
            return name
    return "Other"


_KINDS = {
    name: regex.compile(rf"\p{{Word_Break={name}}}")
    for name in [
        "ALetter",
        "Numeric",
        "CR",
        "LF",
        "Newline",
        "Extend",
        "ZWJ",
        "Format",
        "Regional_Indicator",
        "Katakana",
        "Hebrew_Letter",
        "Single_Quote",
        "Double_Quote",
        "MidNumLet",
        "MidLetter",
        "MidNum",
        "ExtendNumLet",
        "WSegSpace",
    ]
}
_IGNORED = {"Extend", "Format", "ZWJ"}
_LINE_ENDS = {"CR", "LF", "Newline"}
_LETTERS = {"ALetter", "Hebrew_Letter"}
_IN_WORDS = {"MidLetter", "MidNumLet", "Single_Quote"}
_IN_NUMBERS = {"MidNum", "MidNumLet", "Single_Quote"}
_CONNECTABLE = {*_LETTERS, "Numeric", "Katakana", "ExtendNumLet"}


def segments(text):
    """UAX #29 rule by rule, looking both ways, where the product is a one-way machine.

    regex's own word boundaries pass the conformance file, but not all that random text holds.
    """
    kinds = [kind(character) for character in text]
    units = []  # WB4: each character with the ignored ones after it
    for i, this in enumerate(kinds):
        if this not in _IGNORED or not i or kinds[i - 1] in _LINE_ENDS:
            units.append(i)
    around = [None, None, *(kinds[i] for i in units), None]
    starts, flags = [], 0
    for number, i in enumerate(units):
        a, b, c, d = around[number : number + 4]
        joined = i and (
            (kinds[i - 1], c) in (("CR", "LF"), ("WSegSpace", "WSegSpace"))
            or (kinds[i - 1] == "ZWJ" and regex.match(r"\p{Extended_Pictographic}", text[i]))
            or {b, c} <= {*_LETTERS, "Numeric"}
            or (b in _LETTERS and c in _IN_WORDS and d in _LETTERS)
            or (a in _LETTERS and b in _IN_WORDS and c in _LETTERS)
            or (b, c) in (("Hebrew_Letter", "Single_Quote"), ("Katakana", "Katakana"))
            or ("Hebrew_Letter", "Double_Quote", "Hebrew_Letter") in ((a, b, c), (b, c, d))
            or (b == d == "Numeric" and c in _IN_NUMBERS)
            or (a == c == "Numeric" and b in _IN_NUMBERS)
            or ("ExtendNumLet" in (b, c) and {b, c} <= _CONNECTABLE)
            or (c == "Regional_Indicator" and flags % 2)
        )
        flags = flags + 1 if c == "Regional_Indicator" else 0
        if not joined:
            starts.append(i)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def tokens(text, tokenizer="words", case=None):
    """The words in order; None stands for one that is too long."""
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", "replace")
    if tokenizer == "whitespace":
        raw = regex.findall(r"[^ \t\n\r\f\v]+", text)
        words = [apply_case(word, case or "keep") for word in raw]
    else:
        pieces = regex.findall(r"\P{White_Space}+", text)
        raw = [s for piece in pieces for s in segments(piece) if regex.search(r"[\p{L}\p{N}]", s)]
        words = [normal_form(word, case or "lower") for word in raw]
    return [
        word if max(len(word.encode()), len(before.encode())) <= LONGEST_WORD else None
        for word, before in zip(words, raw, strict=True)
    ]


def rows(documents, ngram=1, docs=False, keep=lambda word: True, **rules):
    """(word, count) or (word, count, documents), in rank order."""
    counts, holders = Counter(), Counter()
    for document in documents:
        words = [word if word and keep(word) else None for word in tokens(document, **rules)]
        windows = (words[i : i + ngram] for i in range(len(words) - ngram + 1))
        grams = [" ".join(window) for window in windows if all(window)]
        counts.update(grams)
        holders.update(set(grams))
    ranked = sorted(counts.items(), key=lambda row: (-row[1], row[0].encode()))
    return [(*row, holders[row[0]]) for row in ranked] if docs else ranked


def tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()
