"""These operators decode, change, filter, rank and save batches of rows."""

import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wcount._native.rows.batch import Batch, decode_packed, serial_numbers
from wcount._native.rows.row_ranker import RowRanker
from wcount.columns.schema import Corpus
from wcount.engine.runs import SpillWriter
from wcount.operators.pipeline import Scope

Batches = Iterator[Batch]


class Decode(NamedTuple):
    """Turn the packed sums of a count with no groups into rows. Their `total` is not yet known."""

    docs: bool = False

    def apply(self, blocks: Iterator[bytes], scope: Scope) -> Batches:
        for block in blocks:
            batch = decode_packed(block, self.docs)
            yield batch.with_figures(total=batch.groups)


class Derive(NamedTuple):
    function: Callable[[Batch], Batch]

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        return map(self.function, batches)


class Measure(NamedTuple):
    """Make a column of the result a figure of the rows, or else their rank."""

    column: str
    places: int = 0  # The second word of a pair could stand in this many places.
    figure: str | None = None

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        from wcount.columns.measures import ranks_of, values_of

        groups = scope.data.groups.get("groups")
        words = groups.words if groups else scope.data.words
        corpus = Corpus(words, groups.size if groups else 1, self.places)
        for batch in batches:
            if self.figure:
                yield batch.with_figures(**{self.figure: values_of(self.column, batch, corpus)})
            else:
                yield batch.replace(ranks=ranks_of(self.column, batch, corpus))


class Filter(NamedTuple):
    figure: str
    least: int

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        return filter(None, (batch.at_least(self.figure, self.least) for batch in batches))


class Rank(NamedTuple):
    """Save each group's rows from the highest rank down. Equal ones stay in their order."""

    table: str
    figures: tuple[str, ...]
    by: str | None = None  # This figure is the rank, unless a Measure has given one.
    top: int | None = None  # Top cuts exactly; this only spares it most of the rows.

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        top, rows = sys.maxsize if self.top is None else self.top, 0
        with scope.saving(self.table, self.figures) as writer:
            ranker = RowRanker(
                writer, self.figures, scope.room, scope.context.tuning.run_block, top
            )
            for batch in batches:
                ranker.add(batch.replace(ranks=batch.figures[self.by]) if self.by else batch)
                rows += len(batch)
            ranker.finish()
            scope.counts[self.table] = rows
        return iter(())


class Top(NamedTuple):
    """Keep the first rows of each group."""

    rows: int

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        group = taken = 0
        for batch in batches:
            batch, group, taken = batch.first_of_each(self.rows, group, taken)
            if batch:
                yield batch


class Number(NamedTuple):
    """Number the rows from 1."""

    figure: str

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        first = 1
        for batch in batches:
            yield batch.with_figures(**{self.figure: serial_numbers(first, len(batch))})
            first += len(batch)


class CountDistinct(NamedTuple):
    """Take the rows at this point for the distinct keys, where the sums are of finer things."""

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        rows = 0
        for batch in batches:
            rows += len(batch)
            yield batch
        scope.counts["distinct"] = rows


class OrZeros(NamedTuple):
    """Pass the rows on or, if there are none, one whose figures are 0."""

    figures: tuple[str, ...]

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        batches = filter(len, batches)
        zeros = Batch(bytes(8), None, dict.fromkeys(self.figures, bytes(8)))
        yield next(batches, zeros)
        yield from batches


class Save(NamedTuple):
    """Save the rows in the order in which they come, and pass them on."""

    table: str
    figures: tuple[str, ...]
    has_names: bool = True

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        scope.counts[self.table] = 0
        with scope.saving(self.table, self.figures) as writer:
            for batch in batches:
                saved = batch if self.has_names else batch.replace(names=None)
                writer.write(0, saved.encode(self.figures))
                scope.counts[self.table] += len(batch)
                yield batch
            writer.end_spill()


class Scatter(NamedTuple):
    """Spill the rows by their keys' partitions, so that a later task reads only its own."""

    spills: str
    figures: tuple[str, ...]

    def apply(self, batches: Batches, scope: Scope) -> Batches:
        partitions = scope.data.partitions
        room = min(partitions * scope.context.tuning.run_block, scope.room // 4)
        blocks = [bytearray() for _ in range(partitions)]
        with scope.context.new_file() as file:
            sink = SpillWriter(file, partitions)

            def spill() -> None:
                for partition, block in enumerate(blocks):
                    if block:
                        sink.write(partition, bytes(block))
                        block.clear()
                sink.end_spill()

            for batch in batches:
                encoded = batch.encode_by_partition(self.figures, partitions)
                for block, rows in zip(blocks, encoded, strict=True):
                    block += rows
                if sum(map(len, blocks)) >= room:
                    spill()
            spill()
        scope.spills[self.spills] = sink.spills
        return iter(())
