"""Add up saved lists."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from wcount._native.rows.formatter import without_docs
from wcount._native.rows.list_parser import RowPacker
from wcount.api.count import kept, start_plan
from wcount.api.execution import Execution, Outcome, Result, execute
from wcount.api.finishing import figures_of, reduce_phase, write_phase
from wcount.api.overwriting import Guard
from wcount.columns.schema import lacks_rows
from wcount.errors import InputError, UsageError
from wcount.inputs import Source
from wcount.inputs.frames import inputs_of, is_table
from wcount.inputs.pieces import HeldTable
from wcount.jobs.count.cuts import Joined
from wcount.jobs.merge import TOO_MANY, is_tiny, map_lists, needs_of, plan_lists
from wcount.lists.read import SavedList
from wcount.lists.read.summary import RULES, Summary, conflicts, origins, some, warnings_about
from wcount.lists.write import output_of
from wcount.options import Settings, StrPath, from_keywords
from wcount.options.grouping import group_columns
from wcount.options.kinds import Frame
from wcount.results.counts import Counts
from wcount.results.groups import Groups
from wcount.results.statistics import Statistics
from wcount.system.files import real_path

if TYPE_CHECKING:
    from wcount.options.keywords import MergeOptions

Lists = StrPath | Counts | Frame | Iterable[StrPath | Counts | Frame]

_MOST_DOCS = 1 << 62
_OF_THE_SUM = ("words", "unspaced_words", "distinct", "rows", "partitions", "groups", "settings")


@overload
def merge(lists: Lists = (), *, by: None = None, **options: "Unpack[MergeOptions]") -> Counts: ...
@overload
def merge(
    lists: Lists | Groups | Iterable[StrPath | Groups] = (),
    *,
    by: str | Sequence[str],
    **options: "Unpack[MergeOptions]",
) -> Groups: ...
def merge(
    lists: Any = (), *, by: str | Sequence[str] | None = None, **options: "Unpack[MergeOptions]"
) -> Counts | Groups:
    """Add up saved lists, directories of them, and Counts. Lists by group give Groups."""
    return kept(run_merge(lists, from_keywords("merge", {**options, "by": by}), keeps_rows=True))


def run_merge(given: Lists, settings: Settings, keeps_rows: bool = False) -> Result:
    if settings.by not in (None, "group") and not settings.keys:
        raise UsageError(
            "lists have their groups already, so only --by group has a meaning, "
            "or the names of all their keys if they have several"
        )
    if "dp" in settings.measure:
        raise UsageError("dp needs the documents themselves, which lists do not have")
    output = output_of(settings)
    paths, held = sort_out(given, by=tuple(group_columns(vars(settings))))
    is_a_list = output.traits.is_a_list
    guard = Guard(settings, paths, output.traits.own, reads_output=is_a_list)

    def work(run: Execution) -> Outcome:
        engine, lists = run.engine, _find(run, paths, held, is_a_list)
        needs = needs_of(lists, settings)
        needs = needs._replace(parent=needs.parent + output.traits.memory)
        engine.allot(needs, is_tiny(lists, settings))
        with plan_lists(engine, lists, settings.docs or None, takes_groups=True) as found:
            spills, summaries, groups = map_lists(engine, found)
        words = _all_words(summaries, found.docs)
        by = _key_of(run, summaries, found.keys) if found.keys else None
        own = _figures_of_lists(run, lists, summaries, found.docs, by)
        assert own.settings
        if len(found.keys) > 1:
            own.settings["keys"] = [*found.keys]
        # Here a key is only a text, whatever it was made of.
        shape = settings.replace(
            docs=found.docs, by=by and "group", keys=("group",) * len(found.keys)
        )
        plan = start_plan(run, shape, output, of_lists=True)
        data = reduce_phase(run, plan, Joined(spills, groups, []), own.settings)
        data = data._replace(words=words)
        summed = figures_of(plan, data, own.settings)._asdict()
        figures = own._replace(**{name: summed[name] for name in _OF_THE_SUM})
        return write_phase(run, plan, data, figures)

    return execute(settings, guard, paths, work, keeps_rows)


def _key_of(run: Execution, lists: Sequence[Summary], columns: Sequence[str]) -> str:
    """The sum keeps the name of the key if all the lists state the same one."""
    keys = {str(summary.metadata.get("settings", {}).get("by", "group")) for summary in lists}
    if len(named := sorted(keys - {"group"})) > 1:
        run.log.warnings.append(f"made with different keys: --by {named[0]} and --by {named[1]}")
    return keys.pop() if len(keys) == 1 and named else ",".join(columns)


class HeldList(SavedList):
    """A Counts or a Groups, read as the list that it would save."""

    def __init__(self, counts: Counts | Groups, name: str) -> None:
        super().__init__(name)
        self._store, self._schema = counts._store, counts._schema
        self.has_docs = self._schema.has_docs
        self.keys = tuple(c.name for c in self._schema.columns if c.stored == "group")
        self.metadata = self._schema.metadata(counts._stated)
        if isinstance(counts, Counts):
            self.rows, self.total = len(counts), counts.total()

    def blocks(self, docs: bool = False) -> Iterator[bytes]:
        if self.has_groups or (docs and not self.has_docs):
            return super().blocks(docs)
        blocks = self._store.blocks()
        return blocks if docs == self.has_docs else map(without_docs, blocks)

    def _fill(self, builder: RowPacker) -> Iterator[None]:
        """Add the rows of the result, each with its group."""
        for block in self._store.blocks():
            for row in self._schema.rows(block):
                word, count, *more = row[(keys := len(self.keys)) :]
                builder.add(word, count, more[0] if self.has_docs else None, row[:keys])
            yield


def sort_out(
    given: Lists, label: str = "", kind: str | None = "list", by: tuple[str, ...] = ()
) -> tuple[list[str], list[SavedList]]:
    """Return the paths, and the lists in memory. A table is of that `kind`, or else is judged."""
    is_one = isinstance(given, str | bytes | os.PathLike | Counts | Groups) or is_table(given)
    is_one |= not isinstance(given, Iterable)
    if isinstance(given, dict):
        raise UsageError("expected paths or Counts, not a dict")
    items: list[Any] = [given] if is_one else list(given)  # type: ignore[arg-type]
    held: list[SavedList] = [
        HeldList(item, f"<Counts {label}{'' if is_one and label else number}>")
        for number, item in enumerate(items, 1)
        if isinstance(item, Counts | Groups)
    ]
    others = [item for item in items if not isinstance(item, Counts | Groups)]
    paths = []
    for path in inputs_of(others[0] if is_one and is_table(given) else others, label=label):
        if isinstance(path, HeldTable) and (saved := _as_list(path, kind, by)):
            held.append(saved)
        else:
            paths.append(path)
    return paths, held


def _as_list(table: HeldTable, kind: str | None, by: tuple[str, ...]) -> SavedList | None:
    from wcount.inputs.frame_batches import as_parquet, is_a_list
    from wcount.lists.read.parquet import ParquetList

    is_list = kind == "list" if kind else is_a_list(table)
    return ParquetList(str(table), as_parquet(table), by) if is_list else None


def origins_of(run: Execution, lists: Sequence[Summary], **settings: Any) -> dict[str, Any]:
    """The result claims only the word rules that every list states alike, and owns any gap."""
    own = run.stated() | settings
    return origins(lists, {name: value for name, value in own.items() if name not in RULES})


def _figures_of_lists(
    run: Execution,
    lists: Sequence[Source | SavedList],
    summaries: Sequence[Summary],
    docs: bool,
    by: str | None,
) -> Statistics:
    run.log.warnings.extend(warnings_about(summaries) + conflicts(summaries, docs))
    if not docs and any(summary.has_docs for summary in summaries):
        lacking = some([summary.path for summary in summaries if summary.has_docs is False])
        run.log.warnings.append(f"the docs column is left out, as there is none in {lacking}")
    if run.settings.per_million:
        check_rates(summaries)
    if by:
        _check_groups(summaries, run.settings)
    if all({"files", "bytes"} <= summary.metadata.keys() for summary in summaries):
        files, size = (sum(s.metadata[name] for s in summaries) for name in ("files", "bytes"))
    else:
        files, size = len(lists), sum(max(s.size, 0) for s in lists if isinstance(s, Source))
    return Statistics(
        files=files,
        bytes=size,
        lists=len(summaries),
        complete=all(summary.is_complete for summary in summaries),
        cut=any(lacks_rows(summary.metadata) for summary in summaries) or None,
        **origins_of(run, summaries, docs=docs, by=by),
    )


def _check_groups(lists: Sequence[Summary], settings: Settings) -> None:
    """Rates and measures must not take what is left of a group for all of it."""
    for summary in lists:
        if settings.measure and lacks_rows(summary.metadata):
            raise InputError(
                summary.path,
                f"it was cut short, and {settings.measure[0]} needs every row; count the text "
                f"again, with --measure {settings.measure[0]} or without --top and --min-count",
            )
        lacks_sizes = summary.words > summary.total and "group_sizes" not in summary.metadata
        if lacks_sizes and (settings.measure or settings.per_million):
            raise InputError(
                summary.path,
                "it lacks some words and its groups' sizes, so it gives no rates; "
                "count the text again with --per-million",
            )


def check_rates(lists: Sequence[Summary]) -> None:
    """Up to release 0.2.0, a list made with a vocabulary did not keep the size of its text."""
    for summary in lists:
        if summary.rules.get("vocabulary") and summary.metadata.get("complete"):
            raise InputError(
                summary.path,
                "it was made with --vocabulary and lacks the size of its text, so it gives no "
                "rates; count the text again",
            )


def _find(
    run: Execution, paths: list[str], held: list[SavedList], may_read_output: bool
) -> list[Source | SavedList]:
    """Unlike a text, a list that is named twice counts twice, and one may be the output."""
    settings = run.settings
    if not paths and not settings.files_from:
        if not held:
            raise UsageError("name the lists to merge")
        return [*held]
    named: dict[str, list[str]] = {}
    for path in paths:
        named.setdefault(_real(path), []).append(path)
    output = settings.output or "-"
    reads_output = may_read_output and output != "-" and _real(output) in named
    if reads_output:
        run.log.warnings.append(f"{output}: added as a list, and then replaced by the sum")
    sources = run.find_sources(paths, reads_output)
    repeats = Counter({ways[0]: len(ways) - 1 for ways in named.values() if len(ways) > 1})
    for path, times in repeats.items():
        again = run.find_sources([path], reads_output, files_from=None)
        if any(source.size < 0 for source in again):
            raise UsageError(f"{path} is named more than once, but a stream can be read only once")
        sources += again * times
    if repeats:
        run.log.warnings.append(f"{some(list(repeats))}: named more than once, and added each time")
    return [*sources, *held]


def _real(path: str) -> str:
    return path if path == "-" or "\0" in path else real_path(path)


def _all_words(lists: Sequence[Summary], docs: bool) -> int:
    words = 0
    for summary in lists:
        words += summary.words
        if words >> 64:
            raise InputError(summary.path, TOO_MANY)
        if docs and words >= _MOST_DOCS:
            reason = "with this list, the counts add up to 2^62 or more, the limit beside docs"
            raise InputError(summary.path, reason)
    return words
