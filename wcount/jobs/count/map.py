"""This is the map side of a count: it feeds each part's text to the counters of the plan."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from wcount._native.count.word_counter import WordCounter
from wcount._native.text.rules import Rules
from wcount.engine.map_task import Parts
from wcount.engine.runs import Spill, SpillWriter
from wcount.engine.tasks import Context
from wcount.errors import InputError
from wcount.inputs import Cutter, Notes, Part
from wcount.jobs.count.aggregators import AGGREGATORS, EXTRA_PARTITIONS, Kit
from wcount.jobs.count.plan import Plan
from wcount.options.settings import Settings
from wcount.words.feeders import Feeder, Holder, TooLong

if TYPE_CHECKING:
    from wcount._native.groups.grouper import Grouper
    from wcount._native.keymakers.key_maker import KeyMaker
    from wcount._native.keymakers.token_stream import TokenStream

_FED_AT_ONCE = 256 << 10
_MEMO_SHARE = 16  # These are shares of a task's memory.
_EXTRA_SHARE = 4
_GROUPS_SHARE = 4
_SPELLINGS_SHARE = 4
_LARGE_GROUPS = 32  # With memory for fewer of these, the path for them is not worth its share.


class Stretch(NamedTuple):
    """These are the edges of a task's share of a document that other tasks read too."""

    first: bool
    last: bool
    head: list[bytes]
    tail: list[bytes]
    group: bytes | None = None  # This is the name of its group, if there are groups.


class Counted(NamedTuple):
    """This is what one map task leaves behind. Its documents are numbered from 1."""

    spills: list[Spill]
    overlong: int = 0
    documents: int = 0
    stretches: tuple[Stretch, ...] = ()
    groups: tuple[Spill, ...] = ()  # These hold the entries of the groups that it met.
    shares: tuple[tuple[str, int, int], ...] = ()  # A cut file has its name, start and documents.
    extras: tuple[Spill, ...] = ()  # These hold the counts of single words, or the saved keys.
    words: int = 0  # The text has this many, if the keys are only a selection.
    spellings: tuple[Spill, ...] = ()  # These hold its words as they are written, for a page.


class Sinks(NamedTuple):
    spills: SpillWriter
    groups: SpillWriter
    extras: SpillWriter


class Counters(NamedTuple):
    """This is a task's token stream, with the parts that hang on it."""

    stream: "TokenStream"
    makers: "list[KeyMaker]"
    grouper: "Grouper | None"


class CountJob:
    cuts_files = True

    def __init__(self, plan: Plan) -> None:
        self.plan = plan._replace(stages=())  # A map task need not import the operators.
        self.settings, self.rules, self.keys = plan.settings, plan.rules, plan.keys
        grouping = plan.grouping
        self.memory = plan.rules.memory + plan.keys.memory
        # Otherwise each distinct piece of text is counted first, and interpreted only once.
        self.is_ordered = plan.counters[0].aggregator != "pieces"
        self.spreads_evenly = not self.is_ordered
        if self.settings.tokenizer == "lines":
            # Lines often start alike, so only more partitions make the parts of a spill small. But
            # their groups may be nearly as many as the rows, and each partition reads them all.
            self.spreads_evenly = grouping is not None and grouping.labels_keys
        self.spreads_evenly |= plan.counters[0].in_buckets
        needs_lines = self.settings.document == "line" and (self.is_ordered or grouping)
        self.cutter: Cutter = None if needs_lines else plan.rules.cutter
        self.smallest_task = max(self.settings.tuning.smallest_task // plan.rules.slowdown, 1)
        # A cache may then not take a renamed file's result for that of its new name.
        self.keeps_names = grouping is not None and (
            any(key.kind != "field" for key in grouping.keys)
            or grouping.has_documents
            or grouping.has_totals
        )

    def key_parts(self) -> dict[str, str]:
        """Return what the results depend on, beside the options that are in a cache's key."""
        parts = self.rules.list_keys() | dict(self.keys.digests)
        for counter in self.plan.counters:
            if counter.is_extra:
                parts["singles"] = "with docs" if counter.docs else "counts"
        if grouping := self.plan.grouping:
            parts["labels"] = "documents" if grouping.has_documents else "groups"
            parts["labels"] += " in pools" * grouping.has_pools
        return parts

    @contextmanager
    def sinks(self, context: Context, partitions: int) -> Iterator[Sinks]:
        is_counted = any(counter.is_extra for counter in self.plan.counters)
        has_extras = is_counted or self.plan.counters[0].aggregator == "hashes"
        with (
            context.new_file() as file,
            context.new_file() if has_extras else nullcontext(file) as other,
        ):
            extras = SpillWriter(other, EXTRA_PARTITIONS if is_counted else 1)
            buckets = context.tuning.buckets * self.plan.counters[0].in_buckets
            yield Sinks(SpillWriter(file, partitions, buckets), SpillWriter(file, 1), extras)

    def counters(self, rules: Rules, sinks: Sinks, memory: int) -> Counters:
        from wcount._native.keymakers.token_stream import TokenStream

        grouper, scanner = self._grouper(sinks, memory), self.settings.tuning.scanner
        makers = self._makers(sinks, grouper, memory)
        return Counters(TokenStream(rules, scanner, makers, memory // _MEMO_SHARE), makers, grouper)

    def _makers(self, sinks: Sinks, grouper: "Grouper | None", memory: int) -> "list[KeyMaker]":
        plan, tuning = self.plan, self.settings.tuning
        labels = grouper if plan.grouping and plan.grouping.labels_keys else None
        extra = memory // _EXTRA_SHARE * any(counter.is_extra for counter in plan.counters)
        own = memory - extra - memory // _MEMO_SHARE
        main = Kit(sinks.spills, sinks.extras, sinks.groups, labels, own, tuning)
        return [
            AGGREGATORS[counter.aggregator](
                counter,
                main._replace(sink=sinks.extras, memory=extra) if counter.is_extra else main,
            )
            for counter in plan.counters
        ]

    def words_in(self, makers: "list[KeyMaker]") -> int:
        counters = zip(self.plan.counters, makers, strict=False)
        return sum(maker.total for counter, maker in counters if counter.aggregator == "tally")

    def map(self, context: Context, parts: Parts, notes: Notes, partitions: int) -> Counted:
        memory = min(context.memory, context.tuning.largest_table)
        if not self.plan.counts_spellings:
            return self._count(context, parts, partitions, memory)
        from wcount.jobs.count.spellings import counting_spellings

        share = memory // _SPELLINGS_SHARE
        with counting_spellings(self.rules, context, share) as counter:
            counted = self._count(context, parts, partitions, memory - share, counter.watching)
        return counted._replace(spellings=tuple(counter.spills))

    def _count(
        self,
        context: Context,
        parts: Parts,
        partitions: int,
        memory: int,
        watching: Callable[[Part], Part] = lambda part: part,
    ) -> Counted:
        plan, tuning = self.plan, context.tuning
        rules = self.rules.native()
        rules.marks_unlisted = plan.marks_unlisted
        rules.marks_stopwords = self.settings.inner_stopwords
        spare = min(context.memory // 2, memory) * plan.counters[0].has_large_groups
        if spare < _LARGE_GROUPS * tuning.large_group:
            spare = 0
        memory = min(memory, context.memory - spare)
        with self.sinks(context, partitions) as sinks:
            counter: WordCounter | TokenStream
            if self.is_ordered:
                stream, makers, grouper = self.counters(rules, sinks, memory)
                counter, feeder = stream, self.rules.feeder(stream, stream.end_unit)
            else:
                sizes = partitions, memory, tuning.run_block
                makers = self._makers(sinks, None, memory // 2) if self.keys.is_selection else []
                buckets = sinks.spills.buckets
                counter = WordCounter(rules, tuning.scanner, sinks.spills, *sizes, makers, buckets)
                if self.settings.tokenizer == "lines":
                    counter.spill_early()
                stream, grouper = None, self._grouper(sinks, memory)
                feeder = self.rules.feeder(counter)
            parts.joins_files = feeder is counter and not (stream or grouper)
            announcer = large = None
            if plan.grouping and grouper:
                from wcount.jobs.count.grouping import Announcer
                from wcount.jobs.count.large_groups import LargeGroups

                if spare and stream and feeder is stream:
                    large = LargeGroups(stream, grouper, rules, sinks.spills, spare, tuning)
                announcer = Announcer(plan.grouping, grouper, stream, large)
            stretches = []
            for part in map(watching, parts):
                document = document_in(part, self.settings) if stream or announcer else "file"
                with (
                    announcer.announcing(part, document)
                    if announcer
                    else nullcontext((part, document, None)) as (part, document, group)
                ):
                    stretches += _count_part(part, document, group, feeder, stream)
            if large:
                large.finish()
            counter.finish()
            if grouper:
                grouper.finish()
        context.spills += len(sinks.spills.spills)
        return Counted(
            sinks.spills.spills,
            counter.overlong + (large.overlong if large else 0),
            stream.document - 1 if stream else 0,
            tuple(stretches),
            tuple(sinks.groups.spills),
            tuple(announcer.shares) if announcer else (),
            tuple(sinks.extras.spills),
            self.words_in(makers),
        )

    def _grouper(self, sinks: Sinks, memory: int) -> "Grouper | None":
        if self.plan.grouping is None:
            return None
        from wcount._native.groups.grouper import Grouper

        return Grouper(sinks.groups, memory // _GROUPS_SHARE, self.settings.tuning.run_block)


def document_in(part: Part, settings: Settings) -> str:
    document = settings.document or ("file" if part.records is None else "record")
    if document == "record" and part.records is None:
        raise InputError(part.name, "plain text has no records; use --document file or line")
    return document


def _count_part(
    part: Part,
    document: str,
    group: bytes | None,
    feeder: Feeder,
    stream: "TokenStream | None",
) -> list[Stretch]:
    if stream is None:
        feed_part(feeder, part, None)
        return []
    is_shared = document == "file" and not (part.first and part.last)
    stream.by_line = document != "file"
    if is_shared:
        stream.begin_stretch(part.first)
    feed_part(feeder, part, stream if document == "record" else None)
    edges = stream.end_stretch(part.last) if is_shared else None
    stream.end_document()
    return [Stretch(part.first, part.last, *edges, group)] if edges else []


def feed_part(feeder: Feeder, part: Part, by_record: "TokenStream | None") -> None:
    """`by_record` is the feeder's stream, if each record is to be one of its documents."""
    try:
        for block in part.text or ():
            feeder.feed(block)
        for records in part.records or ():
            if isinstance(feeder, Holder):
                feeder.feed_batch(records, by_record is not None)
            elif by_record is None:
                _feed_in_blocks(feeder, records.texts.packed[0])
            elif feeder is by_record:
                _feed_in_blocks(feeder, records.texts.one_line_each())
            else:  # A pattern must still see the lines within a record.
                by_record.expect_records(*records.texts.packed)
                _feed_in_blocks(feeder, records.texts.packed[0])
                feeder.end_text()
        feeder.end_text()
    except TooLong as error:
        raise InputError(part.name, str(error)) from None


def _feed_in_blocks(feeder: Feeder, text: bytes) -> None:
    for start in range(0, len(text), _FED_AT_ONCE):
        feeder.feed(memoryview(text)[start : start + _FED_AT_ONCE])
