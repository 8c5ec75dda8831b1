"""Resolve the settings of a count into its plan. The plan names one of each of these parts.

records > tokenizer > keys > aggregator > runs > sum > join > filter > measure > rank > sink
"""

import os
from typing import Literal, NamedTuple

from wcount.jobs.count.aggregators import Counter
from wcount.jobs.count.key_kinds import WORDS, Keys, Ngrams, Pairs
from wcount.lists.write import Output
from wcount.operators.pipeline import RESULT, Stage
from wcount.operators.sums import RankPacked, Sum
from wcount.options.grouping import GroupKey, group_keys
from wcount.options.phrases import lengths_of
from wcount.options.settings import Settings
from wcount.options.tokenizers import chosen
from wcount.words import WordRules, rules_for

Sink = Literal["list", "rows", "totals", "matrix"]  # A list is packed, and rows are in batches.

_LONG_NGRAM = 5  # From this length on, most n-grams occur once.
_SEED_SIZE = 48
_LARGEST_TOP = 4096  # The filter of buckets keeps its leading keys as Python objects.


class Grouping(NamedTuple):
    """This says how documents get their groups. With no keys, all are in one group."""

    keys: tuple[GroupKey, ...] = ()
    has_documents: bool = False  # Each document is a group within its group, as dp needs.
    has_totals: bool = False  # Files, lines and bytes are tallied.
    has_conditions: bool = False  # A file may have no record that passes.
    composes_paths: bool = True
    has_pools: bool = False  # The aggregator tells lines and records apart, so they need no names.

    @property
    def labels_keys(self) -> bool:
        return bool(self.keys) or self.has_documents

    @property
    def levels(self) -> str:
        """These are the letters that `EntryAdder` takes."""
        return "".join(key.levels for key in self.keys) or "k"

    def __str__(self) -> str:
        keys = [key.argument or key.kind for key in self.keys] or ["none"]
        return ", ".join(keys + ["then each document"] * self.has_documents)


class Plan(NamedTuple):
    settings: Settings
    rules: WordRules
    grouping: Grouping | None
    counters: tuple[Counter, ...]  # The first counts the keys of the rows.
    stages: tuple[Stage, ...]
    sink: Sink
    output: Output

    @property
    def keys(self) -> Keys:
        return self.counters[0].keys

    @property
    def counts_spellings(self) -> bool:
        """A page needs them to find a word's stem or lemma. A cache does not hold them."""
        settings = self.settings
        is_wanted = self.output.format == "html" and not (settings.cache or settings.dictionary)
        return is_wanted and not {"stem", "lemma"}.isdisjoint(settings.normalize)

    @property
    def marks_unlisted(self) -> bool:
        return _marks_unlisted(self.settings)

    def __str__(self) -> str:
        settings = self.settings
        lines = [
            ("field", settings.values or settings.field or "the default"),
            *(("condition", condition) for condition in settings.where),
            ("groups", self.grouping or "none"),
            ("tokenizer", chosen(settings.tokenizer, settings.pattern)[0]),
            *(("count", counter) for counter in self.counters),
            *[("count", "spellings")] * self.counts_spellings,
            *(("reduce", stage) for stage in self.stages),
            ("write", f"{self.sink} as {self.output.format}"),
        ]
        return "\n".join(f"{name}: {part}" for name, part in lines)


def make_plan(
    settings: Settings, output: Output, keeps_rows: bool = False, of_lists: bool = False
) -> Plan:
    """It reads the word lists. `keeps_rows` says that a Python program is to get the rows.

    A plan `of_lists` is for spills that a merge has made already.
    """
    rules, grouping = rules_for(settings), grouping_of(settings)
    keys, sink = _keys(settings, rules), _sink(settings, output)
    is_labelled = grouping is not None and grouping.labels_keys
    is_pair_matrix = sink == "matrix" and not settings.by
    # The reducers count the documents of dp, and a matrix of pairs needs only those of its words.
    docs = settings.docs and not (is_pair_matrix or "dp" in settings.measure)
    # A matrix chooses its columns over all groups, and Groups.to_scipy must be able to.
    has_matrix = sink == "matrix" or (keeps_rows and bool(settings.by) and sink == "rows")

    aggregator = _aggregator(settings, keys, docs, is_labelled, has_matrix)
    seed = os.urandom(_SEED_SIZE) if aggregator == "hashes" else b""
    is_packed = sink == "list" and not (docs or of_lists)
    main = Counter(
        keys,
        aggregator,
        docs,
        is_total=not keys.is_selection,
        seed=seed,
        in_buckets=is_packed and _drops_rare_keys(settings, keys, aggregator),
        has_large_groups=_has_large_groups(settings, keys, docs),
    )
    counters = [main]
    if keys.is_selection:
        counters.append(Counter(WORDS, "tally"))
    if settings.pair_places or is_pair_matrix:
        of_words = settings.docs and is_pair_matrix
        counters.append(Counter(WORDS, "table", of_words, is_extra=True, is_total=False))
    if settings.pair_places and keys.node:
        counters.append(Counter(keys.nodes(), "table", is_extra=True, is_total=False))

    # A measure has no value for what does not occur, and a matrix no cell.
    has_zeros = keys.has_list and not (settings.min_count or settings.measure or sink == "matrix")
    sums = Sum(
        "keys",
        docs,
        settings.min_count,
        # A saved list may put a word in 0 documents, and no filter was asked to drop it.
        settings.min_docs if settings.min_docs > 1 else 0,
        is_labelled,
        _marks_unlisted(settings),
        "zeros" if has_zeros else None,
    )
    if sink == "list":
        rank = RankPacked(RESULT, docs, settings.top, settings.sort == "word")
        stages = [Stage(sums, (rank,))]
    else:
        from wcount.jobs.count.stages import stages_for

        stages = stages_for(settings, sink, sums, keys, keeps_rows)
    if aggregator == "hashes":
        from wcount.jobs.count.hashes_first import HashesFirst

        stages[0] = stages[0]._replace(source=HashesFirst(sums, settings.top))
    elif main.in_buckets:
        from wcount.operators.buckets import SumBuckets

        stages[0] = stages[0]._replace(source=SumBuckets(sums, _small_top(settings)))
    return Plan(settings, rules, grouping, tuple(counters), tuple(stages), sink, output)


def grouping_of(settings: Settings) -> Grouping | None:
    keys, has_documents = group_keys(vars(settings)), "dp" in settings.measure
    if not (keys or has_documents or settings.totals):
        return None
    return Grouping(
        keys,
        has_documents,
        has_totals=settings.totals,
        has_conditions=bool(settings.where),
        composes_paths=settings.composes_paths,
        has_pools=_has_pools(settings),
    )


def _has_pools(settings: Settings) -> bool:
    """A pool takes the number of a document's keys for its size. That suits only n-grams."""
    named = settings.lookup, settings.dictionary, settings.near
    has_other_keys = settings.window or settings.match or any(n is not None for n in named)
    return "dp" in settings.measure and not has_other_keys


def _keys(settings: Settings, rules: WordRules) -> Keys:
    if settings.lookup is not None:
        from wcount.jobs.count.phrase_list import PhraseList

        return PhraseList(settings.lookup, settings, rules)
    if settings.match or settings.dictionary is not None or settings.near is not None:
        from wcount.jobs.count.query_keys import keys_of_queries

        return keys_of_queries(settings, rules)
    if settings.window:
        return Pairs(settings.window)
    return Ngrams(*lengths_of(settings.ngram), settings.inner_stopwords)


def _sink(settings: Settings, output: Output) -> Sink:
    if settings.totals:
        return "totals"
    if output.traits.is_matrix:
        return "matrix"
    return "rows" if settings.by or settings.measure or settings.sort == "docs" else "list"


def _aggregator(
    settings: Settings, keys: Keys, docs: bool, is_labelled: bool, has_matrix: bool
) -> str:
    if isinstance(keys, Pairs):
        return "table" if docs else "sorted pairs"
    if _has_pools(settings):
        return "pools"
    if keys.takes_weights and not (keys.reach or docs or is_labelled):
        return "pieces"
    if not isinstance(keys, Ngrams):
        return "table"
    is_selective = settings.top is not None or max(settings.min_count, settings.min_docs) > 1
    # A cache must keep every n-gram, for the next run may want other rows.
    needs_all = settings.cache or settings.measure or has_matrix or settings.vocabulary
    is_selective &= settings.sort != "docs"  # The hashes show only which keys are frequent.
    return "hashes" if keys.longest >= _LONG_NGRAM and is_selective and not needs_all else "table"


def _has_large_groups(settings: Settings, keys: Keys, docs: bool) -> bool:
    """Tell whether each group could be counted as the plain count is, from its text alone."""
    tokenizer = chosen(settings.tokenizer, settings.pattern)[0]
    is_native = tokenizer in ("words", "whitespace", "characters", "icu")
    is_of_words = isinstance(keys, Ngrams) and not (keys.reach or docs or "dp" in settings.measure)
    return is_native and is_of_words and bool(settings.by)


def _drops_rare_keys(settings: Settings, keys: Keys, aggregator: str) -> bool:
    """Tell whether most keys of a plain list need not be sorted. A cache holds sorted runs."""
    is_selective = _small_top(settings) > 0 or settings.min_count > 1
    is_plain = aggregator in ("pieces", "table") and isinstance(keys, Ngrams)
    # Stems are found sooner when words that start alike come together.
    is_plain &= "stem" not in settings.normalize
    return is_selective and is_plain and not (settings.cache or settings.vocabulary)


def _small_top(settings: Settings) -> int:
    return settings.top if settings.top and settings.top <= _LARGEST_TOP else 0


def _marks_unlisted(settings: Settings) -> bool:
    """Words outside the vocabulary are counted under one mark, so rates are of the whole text."""
    return bool(settings.vocabulary) and not settings.totals
