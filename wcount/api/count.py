"""Count words. The command line calls `run_count`, as `count` does."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Unpack, overload

from wcount._native.text.rules import LONGEST_WORD
from wcount.api.execution import Execution, Outcome, Result, execute
from wcount.api.finishing import figures_of, forms_for_page, reduce_phase, write_phase
from wcount.api.overwriting import Guard
from wcount.engine.head_start import EagerPhase
from wcount.engine.mapping import MapPhase
from wcount.errors import UsageError
from wcount.inputs import Source
from wcount.inputs.frames import Inputs, can_be_read_again, inputs_of
from wcount.inputs.restarts import OtherSettings, check_paths
from wcount.jobs.count.cuts import join_cuts
from wcount.jobs.count.map import Counted, CountJob
from wcount.jobs.count.plan import Plan, grouping_of, make_plan
from wcount.lists.write import Output, output_of
from wcount.operators.pipeline import Data
from wcount.options import Settings, from_keywords
from wcount.options.grouping import group_columns
from wcount.results.statistics import Statistics

if TYPE_CHECKING:
    from wcount.options.keywords import CountOptions, TextOptions
    from wcount.results.counts import Counts
    from wcount.results.groups import Groups

_LABELS = "label"  # The settings call a program's own labels a field of this name.


@overload
def count(
    paths: Inputs = (), *, by: None = None, **options: "Unpack[CountOptions]"
) -> "Counts": ...
@overload
def count(
    paths: Inputs = (), *, by: str | Sequence[str], **options: "Unpack[CountOptions]"
) -> "Groups": ...
def count(
    paths: Inputs = (), *, by: str | Sequence[str] | None = None, **options: "Unpack[CountOptions]"
) -> "Counts | Groups":
    """Count the words in files, folders and tables. Each option of the command is a keyword."""
    settings = from_keywords("count", {**options, "by": by})
    return kept(run_count(inputs_of(paths), settings, keeps_rows=True))


def run_count(paths: list[str], settings: Settings, keeps_rows: bool = False) -> Result:
    output = checked_output(settings)

    def work(run: Execution) -> Outcome:
        plan = start_plan(run, settings, output)
        eager = EagerPhase(run.engine, CountJob(plan)) if run.cache is None else None
        sources = run.find_sources(paths, meanwhile=eager.meanwhile if eager else None)
        return _count_files(run, plan, sources, eager)

    return execute(settings, Guard(settings, paths, output.traits.own), paths, work, keeps_rows)


def _count_files(
    run: Execution, plan: Plan, sources: list[Source], phase: MapPhase | None = None
) -> Outcome:
    """It starts again if the input shows that --by means something else than was assumed."""
    streams_are_unread = True
    try:
        check_paths(plan.settings, sources)
        streams_are_unread = False
        return _reduce_and_write(run, plan, _map(run, plan, sources, phase))
    except OtherSettings as error:
        if not (streams_are_unread or all(map(can_be_read_again, sources))):
            raise
        settings = plan.settings.replace(**error.changes)
    run.engine.stop_tasks()
    plan = plan._replace(settings=settings, grouping=grouping_of(settings))
    return _count_files(run._replace(settings=settings), plan, sources)


def _map(run: Execution, plan: Plan, sources: list[Source], phase: MapPhase | None) -> MapPhase:
    if run.cache is not None:
        from wcount.cache.phase import CachedPhase

        phase = CachedPhase(run.engine, CountJob(plan), run.cache, sources)
    phase = phase or MapPhase(run.engine, CountJob(plan))
    batches = phase.plan(sources, plan.output.traits.memory)
    if plan.keys.reach:
        _check_disk(run, plan, phase.to_read(sources))
    phase.map(batches)
    return phase


@overload
def count_texts(
    texts: Iterable[str | None], *, by: None = None, **options: "Unpack[TextOptions]"
) -> "Counts": ...
@overload
def count_texts(
    texts: Iterable[str | None], *, by: Iterable[object], **options: "Unpack[TextOptions]"
) -> "Groups": ...
def count_texts(
    texts: Iterable[str | None],
    *,
    by: Iterable[object] | None = None,
    **options: "Unpack[TextOptions]",
) -> "Counts | Groups":
    """Count the words in strings, which are drawn as needed. Each is a document.

    None and NaN are missing texts. A Series or an Arrow array is read from its buffers.

    `by` has a label for each text, which names its group, or else is "document". Labels that are
    tuples have a key in each place.
    """
    from wcount.inputs.texts import check_texts, labels_of, records_of

    check_texts(texts)
    labels, keys = None, []
    if not (by is None or isinstance(by, str)):
        labels = labels_of(texts, by)
        keys = [f"{_LABELS}{n + 1}" for n in range(labels.keys)] if labels.keys > 1 else [_LABELS]
    settings = from_keywords("count_texts", {**options, "by": ",".join(keys) or by})
    if settings.document == "file":
        raise UsageError("strings have no files: a document is a record (a string) or a line")
    if labels is None and settings.by not in (None, "document"):
        raise UsageError('strings have no files or fields: `by` is their labels, or "document"')
    output = checked_output(settings)

    def work(run: Execution) -> Outcome:
        plan = start_plan(run, settings, output)
        run.log.notes.keys_met.update(keys)
        phase = MapPhase(run.engine, CountJob(plan))
        phase.map_texts(partial(records_of, texts, labels), output.traits.memory)
        return _reduce_and_write(run, plan, phase)

    return kept(execute(settings, Guard(settings), (), work, keeps_rows=True))


@overload
def totals(
    paths: Inputs = (), *, by: None = None, **options: "Unpack[CountOptions]"
) -> dict[str, int]: ...
@overload
def totals(
    paths: Inputs = (), *, by: str | Sequence[str], **options: "Unpack[CountOptions]"
) -> dict[Any, dict[str, int]]: ...
def totals(
    paths: Inputs = (), *, by: str | Sequence[str] | None = None, **options: "Unpack[CountOptions]"
) -> dict[Any, Any]:
    """The files, documents, lines, bytes, words, distinct and once: in all, or of each group."""
    from wcount.columns.totals import TALLIES, Totals

    settings = from_keywords("count", {**options, "by": by}, totals=True)
    result = run_count(inputs_of(paths, True), settings, keeps_rows=True)
    schema, keys = Totals(stated := result.stats["settings"]), len(group_columns(stated))
    rows = chain.from_iterable(map(schema.rows, result.kept.rows.blocks()))
    each = {
        row[0] if keys == 1 else row[:keys]: dict(zip(TALLIES, row[keys:], strict=True))
        for row in rows
    }
    return each if keys else each[()]


def start_plan(run: Execution, settings: Settings, output: Output, of_lists: bool = False) -> Plan:
    """Make the plan, show it under --verbose, and give the tasks what they will need of it."""
    plan = make_plan(settings, output, run.keeps_rows, of_lists)
    for line in str(plan).splitlines() if settings.verbose else ():
        run.log.monitor.debug(f"the plan's {line}")
    run.log.warnings.extend([*plan.rules.warnings, *plan.keys.warnings])
    plan.keys.share(run.engine.new_file)
    return plan


def checked_output(settings: Settings) -> Output:
    """Call it before the work: it fails if the rows cannot be written so."""
    output = output_of(settings)
    if settings.totals:
        from wcount.columns.totals import Totals

        Totals({}).check_format(output.format)
    return output


def kept(result: Result) -> "Counts | Groups":
    from wcount.results.counts import Counts

    stats, (rows, groups, all_rows) = result
    if groups is None:
        return Counts(rows, stats)
    from wcount.results.groups import Groups, MeasuredCounts

    if "groups" in stats:
        return Groups(rows, stats, groups, all_rows)
    return MeasuredCounts(rows, stats, (stats["words"], 1))


def note_overlong(run: Execution, counted: Sequence[Counted], where: str = "") -> int:
    if overlong := sum(task.overlong for task in counted):
        limit = f"{LONGEST_WORD >> 10} KiB"
        run.log.warnings.append(f"{where}words longer than {limit} were left out: {overlong:,}")
    return overlong


def _check_disk(run: Execution, plan: Plan, sources: Sequence[Source]) -> None:
    from wcount.jobs.count.disk import lack_of_disk

    directory = run.cache.path if run.cache else run.engine.directory
    if run.engine.is_here and (warning := lack_of_disk(plan, sources, directory)):
        run.warn_now(warning)


def _reduce_and_write(run: Execution, plan: Plan, phase: MapPhase) -> Outcome:
    stated, job = run.stated(plan.rules.libraries()), CountJob(plan)

    def reduce(counted: list[Counted]) -> tuple[Data, Statistics, dict[str, Any]]:
        data = reduce_phase(run, plan, join_cuts(run.engine, job, counted), stated, counted)
        figures = figures_of(plan, data, stated)._replace(
            overlong_words=note_overlong(run, counted),
            word_lists=plan.rules.stated().get("word_lists", {}) | {**plan.keys.digests} or None,
        )
        return data, figures, forms_for_page(run, plan, counted)

    data, figures, beside = phase.with_results(run.log.notes, reduce)
    run.log.warnings.extend(phase.warnings())
    return write_phase(run, plan, data, figures._replace(cache=phase.figures()), **beside)
