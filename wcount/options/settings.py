"""The one table of options. Flags, variables, --config, checks and records all derive from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wcount.options.conditions import Conditions
from wcount.options.fields import DateFormat, FieldNames
from wcount.options.grouping import MEASURES, Keys, Measures, pair_places
from wcount.options.input_formats import INPUT_FORMATS
from wcount.options.kinds import (
    Choice,
    Globs,
    Kind,
    LanguageCode,
    Names,
    OpenChoice,
    Path,
    Several,
    Size,
    Switch,
    Text,
    TextList,
    Whole,
)
from wcount.options.line_options import LinePattern, Separator
from wcount.options.metadata import TableName, TablePath
from wcount.options.option import (
    COUNTING,
    READING,
    RUNNING,
    SELECTING,
    UNRECORDED,
    WORD_RULE,
    Frozen,
    Option,
    flag,
)
from wcount.options.phrases import MOST_WORDS, Lengths
from wcount.options.tokenizers import TOKENIZERS
from wcount.options.word_lists import Categories, StopLists, WordList
from wcount.options.word_rules import DROP, NORMALIZE

__all__ = ["OPTIONS", "SIDES", "WORD_RULES", "Settings", "Tuning", "flag"]


class Tuning(NamedTuple):
    """Internal sizes in bytes. Tests shrink them to put a boundary everywhere."""

    scanner: str = "auto"
    read_buffer: int = 256 << 10
    run_block: int = 64 << 10
    stream_chunk: int = 16 << 20
    smallest_task: int = 8 << 20
    largest_table: int = 256 << 20
    smallest_range: int = 1 << 20
    largest_fan_in: int = 512
    buckets: int = 8192  # This number is the most. An Allowance has the one in use.
    large_group: int = 512 << 10
    short_record: int = 64  # To hold back shorter ones for large groups costs more than it saves.
    hash_bits: int = 64  # with few, long n-grams collide


SIDES = ("left", "match", "right")  # These are the texts of a hit.

_READ_TEXT = "count find compare run bench"
_WALK = f"{_READ_TEXT} merge mr.run"
_COUNT = "count count_texts bench"
_TOKENIZE = f"{_COUNT} find compare tokenize"
_MAKE_LISTS = f"{_COUNT} merge report"
_REDUCE = "count count_texts merge compare run"
_ON_ENGINE = f"{_REDUCE} find"


# fmt: off
class Settings(Frozen):
    """A run's options, resolved. Each row: kind, default, role, commands, section and help."""

    include: Option[tuple[str, ...]] = Option(
        Globs("GLOB"), (), READING, _WALK, "Input",
        "In directories and archives, read only what matches. Repeatable.")
    exclude: Option[tuple[str, ...]] = Option(
        Globs("GLOB"), (), READING, _WALK, "Input",
        "Pass over files and directories that match. Repeatable.")
    hidden = Option(
        Switch(), False, READING, _WALK, "Input",
        "Also read names that start with a dot.")
    follow = Option(
        Switch(), False, RUNNING, _WALK, "Input",
        "Follow symbolic links in directories.")
    files_from: Option[str | None] = Option(
        Path("FILE"), None, RUNNING, "count find merge run mr.run bench", "Input",
        "Read paths from FILE, one a line or NUL-separated.", is_given_once=True)
    extract = Option(
        Switch(), True, READING, _READ_TEXT, "Input",
        "Read each file as what it is, or else all as plain text. [extract]", short="-x")
    input_format: Option[str | None] = Option(
        Choice(*INPUT_FORMATS), None, READING, _READ_TEXT, "Input",
        "Override what a file's content and name say.")
    field: Option[str | None] = Option(
        Text("A[,B]"), None, READING, _READ_TEXT, "Input",
        "Fields to count, by name or number (-1 is the last); a.b if nested. [text, or all]",
        is_given_once=True,
        help_in={"run": "The field of a record that the mapper is given; a.b if nested. [text]"})
    values: Option[str | None] = Option(
        FieldNames("A[,B]"), None, READING, "count compare bench", "Input",
        "Count these fields' whole values, in place of words.", is_given_once=True)
    where: Option[tuple[str, ...]] = Option(
        Conditions("CONDITION"), (), READING, _READ_TEXT, "Input",
        "Only the records that pass, as in 'year>=1900'. Also = != < <= > ~ !~. Repeatable.")
    metadata: Option[TableName | None] = Option(
        TablePath("FILE"), None, READING, _READ_TEXT, "Input",
        "A table with a row for each file, whose columns become its fields.", is_given_once=True)
    date_format: Option[str | None] = Option(
        DateFormat("FORMAT"), None, READING, _READ_TEXT, "Input",
        "How times are spelled, as %m/%d/%Y. [any spelling with one meaning]", is_given_once=True)
    separator: Option[str | None] = Option(
        Separator("CHAR"), None, READING, _READ_TEXT, "Input",
        "What stands between columns. [blanks; detected in CSV]", is_given_once=True)
    line_format: Option[str | None] = Option(
        LinePattern("REGEX"), None, READING, _READ_TEXT, "Input",
        "Each line is a record, and the named groups are its fields.", is_given_once=True)
    header: Option[bool | None] = Option(
        Switch(), None, READING, _READ_TEXT, "Input",
        "Whether a table's first row names its columns. [if it has the field's name]")
    whole_record = Option(
        Switch(), False, READING, "run bench", "Input",
        "Give the mapper each record as a dict, instead of one field.")
    encoding: Option[str | None] = Option(
        Text("NAME"), None, READING, f"{_READ_TEXT} merge report", "Input",
        "For files without a byte-order mark. [utf-8]")
    encoding_errors: Option[str | None] = Option(
        Choice("strict", "replace", "backslashreplace"), None, READING, _READ_TEXT, "Input",
        "For invalid bytes. [strict; backslashreplace with --tokenizer whitespace or lines]")
    on_error = Option(
        Choice("fail", "skip"), "fail", READING, _READ_TEXT, "Input",
        "skip goes on past bad files and records, and exits 3. [fail]")
    read_as: Option[str | None] = Option(
        Choice("list", "corpus", "list,corpus", "corpus,list"), None, UNRECORDED, "compare",
        "Input", "What both are, or A and then B. [judged by their content]")

    tokenizer = Option(
        OpenChoice(*TOKENIZERS), "words", WORD_RULE, _TOKENIZE, "Words",
        "; ".join(f"{name}: {choice.help}" for name, choice in TOKENIZERS.items()) + ". [words]")
    case = Option(
        Choice("lower", "fold", "turkic", "keep"), "lower", WORD_RULE, _TOKENIZE, "Words",
        "[lower; keep with --tokenizer whitespace, lines or model]")
    pattern: Option[str | None] = Option(
        Text("REGEX"), None, WORD_RULE, _TOKENIZE, "Words",
        "Count this expression's matches in each line.", is_given_once=True)
    ngram: Option[int | str] = Option(
        Lengths("N|M-N"), 1, WORD_RULE, f"{_COUNT} compare", "Measures",
        f"Count sequences of N words, or of M to N, up to {MOST_WORDS}.")
    window: Option[int | None] = Option(
        Whole(1, MOST_WORDS), None, WORD_RULE, f"{_COUNT} find compare", "Measures",
        "Count each word with each of the N words after it.",
        help_in={"find": "Words of context on each side. [5]"})
    near: Option[str | None] = Option(
        Text("QUERY"), None, WORD_RULE, f"{_COUNT} compare", "Measures",
        "Count the words within --window [5] on either side of a match.", is_given_once=True)
    lookup: Option[str | None] = Option(
        WordList("FILE"), None, WORD_RULE, "count count_texts", "Measures",
        "Count only the words and phrases in FILE, zeros included.", is_given_once=True)
    lookup_field: Option[str | None] = Option(
        Text("NAME"), None, RUNNING, "count count_texts", "Measures",
        "The field or column that holds the phrases of --lookup. [text]")
    match: Option[tuple[str, ...]] = Option(
        TextList("QUERY"), (), WORD_RULE, "count count_texts", "Measures",
        "Count only what matches, as in 'slave*' or 'the * of war|peace'. Repeatable.")
    dictionary: Option[str | None] = Option(
        Categories("FILE"), None, WORD_RULE, "count count_texts", "Measures",
        "Count categories. Each line of FILE has a category and a query, as TSV or CSV.")
    within: Option[str | None] = Option(
        Choice("line", "sentence"), None, WORD_RULE, f"{_COUNT} find compare", "Measures",
        "Keep n-grams and windows inside one line or sentence.",
        help_in={"find": "Keep a match and its context inside one line or sentence."})
    language: Option[str | None] = Option(
        LanguageCode("CODE"), None, WORD_RULE, _TOKENIZE, "Words",
        "Words as that language's readers know them: fr, Turkish, ...", is_given_once=True)
    normalize: Option[tuple[str, ...]] = Option(
        Several("STEP", *NORMALIZE), (), WORD_RULE, _TOKENIZE, "Words",
        f"Any of {', '.join(NORMALIZE)}. Stems and lemmas need --language.")
    drop: Option[tuple[str, ...]] = Option(
        Several("KIND", *DROP), (), WORD_RULE, _TOKENIZE, "Words",
        f"Leave out any of {', '.join(DROP)}.")
    stopwords: Option[tuple[str, ...]] = Option(
        StopLists("CODE|FILE|+WORD"), (), WORD_RULE, _TOKENIZE, "Words",
        "Leave out a language's function words (en, German, ...), a file's, or one; -WORD keeps "
        "one. Repeatable.")
    inner_stopwords = Option(
        Switch(), False, WORD_RULE, f"{_COUNT} compare", "Words",
        "Let an n-gram have stop words inside, but not at its ends.")
    vocabulary: Option[str | None] = Option(
        WordList("FILE"), None, WORD_RULE, _TOKENIZE, "Words",
        "Count only the words in FILE.", is_given_once=True)
    min_length = Option(
        Whole(0, 1 << 16), 1, WORD_RULE, _TOKENIZE, "Words",
        "Leave out words of fewer than N characters.")

    docs = Option(
        Switch(), False, COUNTING, f"{_COUNT} merge", "Measures",
        "Add the number of documents that hold each word.")
    document: Option[str | None] = Option(
        Choice("file", "line", "record"), None, COUNTING, f"{_COUNT} find compare run", "Measures",
        "What a document is. [file; record for JSONL and Parquet]",
        help_in={"run": "What the mapper is given. [line; record for JSONL and Parquet]"})
    by: Option[str | None] = Option(
        Keys("A[,B]"), None, COUNTING, "count count_texts merge report bench", "Measures",
        "Count each group apart: by a field, FIELD:year, file, dir, document or path:REGEX.",
        help_in=dict.fromkeys(
            ("merge", "report"), "group, or several keys' names: a TSV does not say it has any."),
        is_given_once=True)
    measure: Option[tuple[str, ...]] = Option(
        Measures("NAME,..."), (), SELECTING, "count count_texts merge report", "Measures",
        "Add columns: dp; with --by tfidf, g2, log_ratio; of pairs pmi, t, logdice, g2.")
    totals = Option(
        Switch(), False, COUNTING, "count", "Measures",
        "Only the numbers of files, documents, lines, bytes and words.", is_keyword=False)

    top: Option[int | None] = Option(
        Whole(0, (1 << 63) - 1), None, SELECTING, f"{_MAKE_LISTS} find compare", "Rows",
        "Only the N most frequent.", help_in={"find": "Stop after the first N hits."})
    min_count = Option(
        Whole(0, (1 << 64) - 1), 1, SELECTING, f"{_MAKE_LISTS} compare", "Rows",
        "Only words that occur N times or more.")
    min_docs = Option(
        Whole(0, (1 << 62) - 1), 1, SELECTING, _MAKE_LISTS, "Rows",
        "Only words in N documents or more. Implies --docs.")
    sort = Option(
        Choice("count", "word", "docs", *MEASURES), "count", SELECTING, f"{_MAKE_LISTS} find",
        "Rows", "The order of the rows; a measure's highest comes first. [count]",
        help_in={"find": "By the words on that side, nearest first. [input order]"},
        kind_in={"find": Choice(*SIDES)})
    show: Option[tuple[str, ...]] = Option(
        Names("FIELD,..."), (), RUNNING, "find", "Rows",
        "Add these fields of each hit's record as the last columns.")
    per_million = Option(
        Switch(), False, SELECTING, _MAKE_LISTS, "Rows",
        "Add each word's frequency per million words.")

    output: Option[str | None] = Option(
        Path("FILE"), None, UNRECORDED, f"{_ON_ENGINE} report bench", "Output",
        "Write to FILE, atomically. Its name chooses the format. DIR/ takes parts.", short="-o",
        help_in={"bench": "Also write the figures, as .json, .csv or .html."})
    format: Option[str | None] = Option(
        Text("NAME"), None, RUNNING, _ON_ENGINE, "Output",
        "tsv, csv, json, jsonl, parquet, xlsx, npz, mtx, table or html.",
        help_in={"run": "tsv, csv, json, jsonl or parquet.",
                 "find": "tsv, csv, json, jsonl, parquet, xlsx, table or html."})
    stats: Option[str | None] = Option(
        Path("FILE"), None, UNRECORDED, f"{_ON_ENGINE} mr.run", "Output",
        "Write the run's figures as JSON, also if it fails.")
    quiet = Option(
        Switch(), False, UNRECORDED, "count find merge compare run report bench", "Output",
        "No progress bar, warnings or hints.", short="-q", is_keyword=False)
    progress = Option(
        Switch(), False, UNRECORDED, f"{_ON_ENGINE} mr.run", "Output",
        "Show a progress bar on a terminal.", is_flag=False)
    verbose = Option(
        Switch(), False, UNRECORDED, f"{_ON_ENGINE} mr.run", "Output",
        "Tell of each task and phase.", short="-v")

    workers: Option[int | None] = Option(
        Whole(1, 4096), None, RUNNING, f"{_ON_ENGINE} report bench", "Engine",
        "[the CPUs that this process may use]", short="-j",
        help_in={"bench": "The numbers of workers to try."})
    partitions: Option[int | None] = Option(
        Whole(1, 4096), None, RUNNING, f"{_REDUCE} bench", "Engine",
        "Reduce tasks. [by the workers and the input]", short="-p",
        help_in={"bench": "The numbers of partitions to try."})
    memory: Option[int | None] = Option(
        Size("SIZE"), None, RUNNING, f"{_ON_ENGINE} mr.run report bench", "Engine",
        "For all processes together, as 512M or 2G. [half]",
        help_in={"bench": "The budgets to try, as 256M,2G."})
    temp_dir: Option[str | None] = Option(
        Path("DIR"), None, RUNNING, f"{_ON_ENGINE} mr.run report bench", "Engine",
        "Where runs are spilled. [$TMPDIR or /tmp]")
    schedule = Option(
        Choice("shortest", "largest", "fifo"), "largest", RUNNING, f"{_REDUCE} bench", "Engine",
        "Which map tasks start first. [largest]",
        help_in={"bench": "Any of shortest, largest and fifo."})
    executor = Option(
        Choice("process", "thread"), "process", RUNNING, f"{_ON_ENGINE} mr.run bench", "Engine",
        "What a worker is. [process]", help_in={"bench": "Any of process and thread."})
    scheduler: Option[object] = Option(
        Kind("ADDRESS"), None, UNRECORDED, _ON_ENGINE, "Engine",
        "Run on the Dask cluster at this address.")
    work_dir: Option[str | None] = Option(
        Path("DIR"), None, RUNNING, _ON_ENGINE, "Engine",
        "A directory or URL for runs that all workers can reach.")

    cache: Option[str | None] = Option(
        Path("DIR"), None, RUNNING, "count", "Scheduled runs",
        "Keep map results in DIR, and read only what has changed.")
    config: Option[str | None] = Option(
        Path("FILE"), None, UNRECORDED, f"{_ON_ENGINE} tokenize mr.run report bench serve",
        "Scheduled runs", "Read options from this TOML file. Flags and the environment win.")

    job: Option[str | None] = Option(
        Path("JOB.py"), None, UNRECORDED, "bench", "Other",
        "Time this job of your own, as wcount run runs it, in place of a count.")
    arg: Option[tuple[str, ...]] = Option(
        TextList("NAME=VALUE"), (), UNRECORDED, "run bench", "Other",
        "Give the job's functions that have this parameter its value. Repeatable.",
        is_keyword=False)
    repeats = Option(
        Whole(1, 1 << 62), 3, UNRECORDED, "bench", "Other",
        "Timed runs of each combination. [3]")
    port = Option(
        Whole(0, 65535), 8400, UNRECORDED, "serve", "Other",
        "On 127.0.0.1; 0 takes any free port. [8400]")

    keys: tuple[str, ...] = ()  # These are the keys of `by`, if it has several.
    composes_paths = True  # A path that names a group is put in NFC.
    tuning = Tuning()
    start = ""  # the directory from which relative paths lead

    def __getstate__(self) -> dict[str, Any]:
        """A task has no use for a cluster's client, which does not pickle."""
        return {name: value for name, value in vars(self).items() if name != "scheduler"}

    @property
    def decoding_errors(self) -> str:
        """What becomes of invalid bytes. Two tokenizers interpret nothing, so they spell them."""
        is_verbatim = self.tokenizer in ("whitespace", "lines")
        return self.encoding_errors or ("backslashreplace" if is_verbatim else "strict")

    @property
    def has_matrix(self) -> bool:
        """Whether the rows can be written as one."""
        return bool(self.by or (self.window and self.near is None)) and not self.totals

    @property
    def pair_places(self) -> int:
        """Where a pair's second word could stand, if a measure asks; otherwise 0."""
        return pair_places(vars(self)) if self.measure else 0

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = ((option, getattr(self, name)) for name, option in OPTIONS.items())
        return {option.name: value for option, value in values if value != option.default}
# fmt: on


OPTIONS: dict[str, Option[Any]] = {
    name: row for name, row in vars(Settings).items() if isinstance(row, Option)
}
WORD_RULES = tuple(name for name, option in OPTIONS.items() if option.role.is_word_rule)
_DERIVED = ("keys", "libraries")  # A list states these where a run has them.


def stated_in_lists(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Pick from a run's settings those that a saved list states."""
    names = (*(name for name, option in OPTIONS.items() if option.role.in_list), *_DERIVED)
    names += ("where",) * bool(settings.get("where"))  # Lists may differ in it, and still add up.
    return {name: settings[name] for name in names if name in settings}
