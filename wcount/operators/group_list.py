"""Make the list of all groups, and give rows their groups' numbers, names and totals from it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import eq
from typing import NamedTuple

from wcount._native.core.blocks import LAYOUT_BLOBS, LAYOUT_COUNTS, LAYOUT_DOCS
from wcount._native.groups.group_list import EntryAdder, GroupCursor, decode_entries
from wcount._native.groups.number_order import LevelSurvey, NumberSorter
from wcount._native.rows.batch import Batch
from wcount.engine.core import Engine
from wcount.engine.runs import Run, Spill, SpillWriter
from wcount.engine.tasks import Context, Task
from wcount.errors import WcountError
from wcount.operators.pipeline import GroupList, Scope
from wcount.operators.stage_output import merged_by_key

# For each part of a file that tasks shared, this says how many documents stand before it.
Bases = dict[tuple[bytes, int], int]


def list_groups(
    engine: Engine, entries: Sequence[Spill], levels: str, bases: Bases, numeric: int | None = None
) -> GroupList:
    """The spills are in the order of the corpus. `EntryAdder` explains `levels` and `bases`.

    `numeric` is given for a finer list, which must be in the order of an earlier one.
    """
    runs = [spill.run(0) for spill in entries]
    size = sum(run.size for run in runs)
    engine.monitor.begin("reduce", size)
    task = Task(_add_up, (runs, levels, bases, numeric), "the groups", size, is_minor=True)
    try:
        groups: GroupList = engine.run([task])[0]
    except OverflowError as error:
        raise WcountError(str(error)) from None
    return groups


def _add_up(
    context: Context, runs: Sequence[Run], levels: str, bases: Bases, numeric: int | None
) -> GroupList:
    adder = EntryAdder(levels, bases, context.tuning.run_block)
    # A document takes two levels of a label, and is in the order of its path.
    kinds = levels.replace("d", "hh")
    survey, keys = LevelSurvey(len(kinds)), sum(1 << n for n, k in enumerate(kinds) if k == "k")
    groups = words = with_words = 0
    unnamed: Counter[str] = Counter()
    with context.new_file() as file:
        for block in filter(None, map(adder.add, chain(merged_by_key(context, runs), [b""]))):
            batch = decode_entries(block, groups)
            tallies = {name: memoryview(each).cast("Q") for name, each in batch.figures.items()}
            for place in _unnamed_in(batch, len(levels) - levels.count("h")):
                unnamed.update({name: each[place] for name, each in tallies.items()})
            groups, words = groups + len(batch), words + sum(tallies["words"])
            with_words += len(batch.at_least("words", 1))
            survey.add(batch.keys)
            file.write(block)
        run = as_text = file.end_run()
    numeric = survey.levels & keys if numeric is None else numeric
    if numeric:
        with context.new_file() as file:
            run = file.write_run(_by_number(context, run.blocks(), numeric, LAYOUT_BLOBS))
    return GroupList(run, groups, words, with_words, dict(unnamed) or None, as_text, numeric)


def _unnamed_in(groups: Batch, keys: int) -> set[int]:
    """Return the places of the groups of which a key is empty. Of one key, that is the first."""
    places: set[int] = set()
    for offsets, _ in groups.name_columns(keys) if keys else ():
        ends = memoryview(offsets).cast("q")[: None if keys > 1 else 2]
        places.update(compress(count(), map(eq, ends, ends[1:])))
    return places


def _by_number(
    context: Context, blocks: Iterable[bytes], levels: int, layout: int
) -> Iterator[bytes]:
    """Sort entries or sums again, with the names on these levels taken as numbers."""
    memory = min(context.memory // 4, context.tuning.largest_table)
    with context.new_file() as file:
        sink = SpillWriter(file, 1)
        sorter = NumberSorter(sink, levels, layout, memory, context.tuning.run_block)
        for block in blocks:
            sorter.add(block)
        sorter.finish()
        del sorter
    yield from merged_by_key(context, [spill.run(0) for spill in sink.spills], layout)


def group_batches(blocks: Iterable[bytes]) -> Iterator[Batch]:
    """Yield a row for each entry of a list of groups, with its name and its tallies."""
    groups = 0
    for block in blocks:
        yield (batch := decode_entries(block, groups))
        groups += len(batch)


class Label(NamedTuple):
    """Turn packed sums into rows with the figures count, docs and total."""

    docs: bool = False
    has_documents: bool = False  # A sum is of `docs` documents, which each have `size` words.

    def apply(self, blocks: Iterator[bytes], scope: Scope) -> Iterator[Batch]:
        lists = scope.data.groups.items()
        cursors = {
            name: GroupCursor(each.run.blocks(), name == "documents") for name, each in lists
        }
        if numeric := scope.data.groups["groups"].numeric:
            layout = LAYOUT_DOCS if self.docs else LAYOUT_COUNTS
            blocks = _by_number(scope.context, blocks, numeric, layout)
        for block in blocks:
            batch = cursors["groups"].decode_sums(block, self.docs)
            if self.has_documents:
                alike = cursors["documents"].decode_sums(block, self.docs).figures
                batch = batch.with_figures(size=alike["total"], docs=alike["docs"])
            yield batch


class Describe(NamedTuple):
    """Give rows their groups' names and totals again, after an operator that has dropped them."""

    def apply(self, batches: Iterator[Batch], scope: Scope) -> Iterator[Batch]:
        return map(GroupCursor(scope.data.groups["groups"].run.blocks()).described, batches)
