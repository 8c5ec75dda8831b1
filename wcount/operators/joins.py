"""These operators add up rows by key, and give rows the figures of other rows with their keys.

Each works in a KeyTable. Where the keys outgrow it, sums spill and joins take several passes.
"""

import marshal
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from wcount._native.rows.batch import Batch, decode_rows
from wcount._native.rows.key_table import KeyTable
from wcount.engine.runs import Run
from wcount.engine.tasks import Context
from wcount.errors import UsageError
from wcount.operators.pipeline import Scope
from wcount.operators.stage_output import merged_by_key
from wcount.system import storage

_LARGEST_JOIN = 8

Batches = Iterator[Batch]
# This maps the names of the figures that a batch is to get to the rows that are their keys.
Probes = Callable[[Batch], dict[tuple[str, ...], Batch]]


class AddUp(NamedTuple):
    """Make one row for each key, in the order of the keys. Names and other figures are dropped."""

    figures: tuple[str, ...]
    by_group: bool = True  # Otherwise all groups are added together.

    def apply(self, batches: Iterable[Batch], scope: Scope) -> Batches:
        yield from self.sums(*self.filled(batches, scope), scope)

    def filled(
        self,
        batches: Iterable[Batch],
        scope: Scope,
        keep: Callable[[Batch, bytes], object] = lambda batch, numbers: None,
    ) -> tuple[KeyTable, list[Run]]:
        """Add up the rows. The sums are in the table if they fit, and otherwise all in the runs.

        `keep` is given each batch, with its keys' numbers in the table.
        """
        context, runs = scope.context, []
        size, table = context.tuning.run_block, self._table(scope)
        with context.new_file() as file:

            def spill() -> None:
                runs.append(file.write_run(b.encode(self.figures) for b in table.batches(size)))

            for batch in batches:
                keep(batch, table.add(batch))
                if table.is_full:
                    spill()
                    table = self._table(scope)
            if runs:
                spill()
                table = self._table(scope)
        return table, runs

    def sums(self, table: KeyTable, runs: Sequence[Run], scope: Scope) -> Batches:
        yield from table.batches(scope.context.tuning.run_block)
        del table
        rows = (decode_rows(block, self.figures) for block in merged_by_key(scope.context, runs))
        yield from AddUpSorted().apply(rows, scope)

    def _table(self, scope: Scope) -> KeyTable:
        return KeyTable(self.figures, self.by_group and bool(scope.data.groups), scope.room)


class AddUpSorted(NamedTuple):
    """Do as AddUp does, where the rows of one key already follow each other. Names are kept."""

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        held = None
        for batch in batches:
            batch, held = batch.added_up(held)
            if batch:
                yield batch
        if held:
            yield held


class JoinTotals(NamedTuple):
    """Give each row the sums of some figures over all rows with its key, under new names.

    A word has one partition in all groups, so these are its totals in the whole corpus.
    """

    figures: tuple[str, ...]
    names: tuple[str, ...]
    by_group: bool = False

    def apply(self, batches: Batches, scope: Scope, spool: "Spool | None" = None) -> Batches:
        """A caller that gives its own `spool` can read the rows from it again."""
        spool, adder = spool or Spool(scope.context), AddUp(self.figures, self.by_group)
        with spool.writing() as write:
            table, runs = adder.filled(batches, scope, write)
        if not runs:
            for batch, numbers in spool.entries():
                sums = zip(self.names, table.figures_at(numbers), strict=True)
                yield batch.with_figures(**dict(sums))
            return
        tables = _tables_of(adder.sums(table, runs, scope), self.figures, self.by_group, scope)
        del table
        yield from _joined(spool.batches(), tables, lambda batch: {self.names: batch}, scope)


class JoinColumns(NamedTuple):
    """Give each row its word's figure `column` from a Scatter, or 0 if the word is not there."""

    needs: str

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        runs = (spill.run(scope.share.partition) for spill in scope.data.spills[self.needs])
        rows = (decode_rows(block, ("column",)) for run in runs for block in run.blocks())
        tables = _tables_of(rows, ("column",), False, scope)
        return _joined(batches, tables, lambda batch: {("column",): batch}, scope)


class JoinWords(NamedTuple):
    """Give each pair a figure of its first and of its second word, from a table of single words.

    A third name gets the sum of that figure over all the words of the pair's group.
    """

    needs: str
    figure: str
    names: tuple[str, ...]
    node: str | None = None  # This is every pair's first word, and a row's key is its second.
    least: int = 0  # No pair has a word with less than this figure.

    @property
    def is_slow_to_start(self) -> bool:
        return True  # Every partition needs all the words.

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        return _joined(batches, self._tables(scope), self._probes, scope)

    def _tables(self, scope: Scope) -> Iterator[tuple[KeyTable, bool]]:
        """A table that holds all the words is kept for the task's other partitions."""
        if self in (kept := scope.context.kept):
            yield kept[self], True
            return
        has_groups = bool(scope.data.groups)
        tables = _tables_of(self._words(scope), (self.figure,), has_groups, scope)
        table, is_whole = next(tables)
        if is_whole:
            kept[self] = table
        yield table, is_whole
        del table
        yield from tables

    def _words(self, scope: Scope) -> Batches:
        for batch in _read(scope, self.needs):
            offsets, text = batch.keys
            if self.node is None and (space := text.find(b" ")) >= 0:
                start = max(end for end in memoryview(offsets).cast("q") if end <= space)
                end = min(end for end in memoryview(offsets).cast("q") if end > space)
                raise UsageError(
                    "a pair's measures and matrix need words without spaces, "
                    f"and the word rules find {text[start:end].decode()[:60]!r}"
                )
            yield batch.at_least(self.figure, self.least)
            if len(self.names) > 2:
                yield from batch.replace(keys=None, names=None).added_up()

    def _probes(self, batch: Batch) -> dict[tuple[str, ...], Batch]:
        if self.node is None:
            first, second = batch.halves()
        else:
            node = self.node.encode()
            offsets = array("q", range(0, len(node) * len(batch) + 1, len(node)))
            first, second = (offsets.tobytes(), node * len(batch)), batch.keys
        keys = zip(self.names, (first, second, None), strict=False)
        return {(name,): Batch(batch.groups, each, {}) for name, each in keys}


def _read(scope: Scope, name: str) -> Batches:
    table = scope.data.tables[name]
    blocks = chain.from_iterable(item.run.blocks() for item in table.runs)
    return (decode_rows(block, table.figures) for block in blocks)


def _tables_of(
    rows: Batches, figures: Sequence[str], by_group: bool, scope: Scope
) -> Iterator[tuple[KeyTable, bool]]:
    """Yield tables that hold all the rows between them, and say which is the last."""
    # Each further table costs a pass over the other side, so these may be larger than most.
    room = min(scope.context.memory // 4, _LARGEST_JOIN * scope.room)
    table = KeyTable(figures, by_group, room)
    for batch in rows:
        if table.is_full:
            yield table, False
            table = KeyTable(figures, by_group, room)
        table.add(batch)
    yield table, True


def _joined(
    batches: Batches, tables: Iterator[tuple[KeyTable, bool]], probes: Probes, scope: Scope
) -> Batches:
    """What each table finds is added up, so a key may lie in any of them, or in several."""

    def looked_up(batch: Batch, table: KeyTable) -> Batch:
        found: dict[str, bytes] = {}
        for names, keys in probes(batch).items():
            earlier = [batch.figures[name] for name in names] if names[0] in batch.figures else None
            found.update(zip(names, table.look_up(keys, earlier), strict=True))
        return batch.with_figures(**found)

    for table, is_last in tables:
        if is_last:
            yield from (looked_up(batch, table) for batch in batches)
        else:
            spool = Spool(scope.context)
            with spool.writing() as write:
                for batch in batches:
                    write(looked_up(batch, table), b"")
            batches = spool.batches()
        del table


class Spool:
    """It keeps batches in a working file, column by column, to read them again."""

    def __init__(self, context: Context, readings: int = 1) -> None:
        self._context, self._readings = context, readings

    @contextmanager
    def writing(self) -> Iterator[Callable[[Batch, bytes], None]]:
        """Give a function that takes a batch, and any bytes that are to go with it."""

        def write(batch: Batch, beside: bytes) -> None:
            columns = batch.groups, batch.keys, batch.figures, batch.names, batch.ranks
            file.write(marshal.dumps((columns, beside)))

        with self._context.new_file() as file:
            yield write
            self._run = file.end_run()

    def batches(self) -> Batches:
        return (batch for batch, _ in self.entries())

    def entries(self) -> Iterator[tuple[Batch, bytes]]:
        for columns, beside in map(marshal.loads, self._context.read(self._run)):
            yield Batch(*columns), beside
        self._readings -= 1
        if self._run.size and not self._readings:
            storage.remove(self._run.path)
