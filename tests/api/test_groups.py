"""--by, --totals and --measure against plain Python."""

import csv
import gzip
import json
import math
import pickle
import random
import re
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path

import oracle
import pytest
from conftest import TINY

import wcount
from wcount import InputError, UsageError
from wcount.cache import planning
from wcount.jobs.count.large_groups import LargeGroups

NAMES = ["a", "ab", "a\0", "", "=1+1", "tab\there", "two\nlines", "É", "中文", "x" * 70, 1999]
WORDS = [*["the"] * 5, "of", "of", "Äpfel", "中", "x\0y", "l" * 30, *(f"w{n}" for n in range(60))]


def text_of(rng, most):
    gaps = [" "] * 8 + [", ", "\n", "\r\n", "\n\n", "\r"]
    return "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.randrange(most)))


def make_corpus(rng):
    """Write files in the current directory. Return each path's text, or its (group, text)s."""
    corpus = {f"c/{1990 + n % 3}/t{n}.txt": text_of(rng, 40) for n in range(5)}
    corpus |= {"c/large.txt": text_of(rng, 50) + "x " + "w1 the\n" * 400, "c/empty.txt": ""}
    for path, size in (("c/r.jsonl", 120), ("c/1991/s.jsonl.gz", 150), ("c/few.jsonl", 2)):
        names = [*NAMES, *["a"] * 20]
        corpus[path] = [(rng.choice(names), text_of(rng, 12)) for _ in range(size)]
    for path, content in corpus.items():
        if not isinstance(content, str):
            content = "".join(json.dumps({"m": {"g": g}, "text": t}) + "\n" for g, t in content)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes((gzip.compress if ".gz" in path else bytes)(content.encode()))
    return corpus


def documents_by(corpus, by, document=None):
    """For each group in order, its documents as (path, text)."""
    groups = defaultdict(list)
    for path in sorted(corpus):
        content = corpus[path]
        is_text = isinstance(content, str)
        units = [("", content)] if is_text else content
        if document == "file" and not is_text:
            units = [("", "\n".join(text for _, text in units))]
        if document == "line":
            least = [] if is_text else [""]
            units = [(g, line) for g, text in units for line in text.splitlines(True) or least]
        year = re.search(r"\d{4}", path)
        of_file = {None: "", "file": path, "dir": path.rpartition("/")[0]}
        of_file[r"path:(\d{4})"] = year[0] if year else ""
        if by in of_file or (by == "m.g" and is_text):
            groups[of_file.get(by, "")]
        for number, (group, text) in enumerate(units, 1):
            name = {**of_file, "document": f"{path}:{number}", "m.g": str(group)}[by]
            groups[name].append((path, text))
    return dict(groups if by == "document" else sorted(groups.items()))


def expected(groups, top=None, min_count=1, min_docs=1, sort="count", docs=False, **rules):
    result = []
    for name, documents in groups.items():
        rows = oracle.rows([text for _, text in documents], docs=True, **rules)
        rows = [row for row in rows if row[1] >= min_count and row[2] >= min_docs][:top]
        rows = sorted(rows) if sort == "word" else rows
        result += [(name, *row[: 3 if docs or min_docs > 1 else 2]) for row in rows]
    return result


def rows_of(result):
    result.write("rows.jsonl")
    return [
        tuple(json.loads(line).values()) for line in Path("rows.jsonl").read_bytes().splitlines()
    ]


@pytest.fixture
def corpus(tmp_path, monkeypatch, tune):
    monkeypatch.chdir(tmp_path)
    tune()
    return make_corpus(random.Random(1))


def some_engine(rng):
    workers, partitions = rng.choice([1, 2, 3]), rng.choice([1, 3, 8])
    return {"workers": workers, "partitions": partitions, "executor": "thread"}


KEYS = ["file", "dir", r"path:(\d{4})", "document", "m.g"]
CASES = [
    {},
    {"docs": True, "ngram": 2, "top": 3},
    {"document": "line", "min_docs": 2, "tokenizer": "whitespace"},
    {"document": "file", "ngram": 3, "docs": True},
    {"top": 4, "sort": "word", "min_count": 2},
    {"sort": "word", "document": "line"},
]


@pytest.mark.parametrize("by", KEYS)
@pytest.mark.parametrize("case", range(len(CASES)))
def test_each_group_has_the_rows_of_its_own_count(corpus, by, case):
    options = dict(CASES[case])
    document = options.pop("document", None)
    if (by, document) == ("m.g", "file"):
        with pytest.raises(UsageError, match="records of many groups"):
            wcount.count("c", by=by, document=document)
        return
    engine = some_engine(random.Random(f"{by}{case}"))
    result = wcount.count("c", by=by, document=document, **options, **engine)
    groups = documents_by(corpus, by, document)
    rows = expected(groups, **options)
    assert rows_of(result) == rows
    assert list(result) == list(groups)
    assert (result.stats["rows"], result.stats["groups"]) == (len(rows), len(groups))


@pytest.mark.parametrize("by", ["dir", "m.g", "document"])
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
@pytest.mark.parametrize(("large_group", "table"), [(1, 3000), (40, 1 << 20), (150, 6000)])
def test_large_groups_are_counted_on_their_own(
    corpus, tune, monkeypatch, by, tokenizer, large_group, table
):
    alone, count_alone = [], LargeGroups._count_alone
    monkeypatch.setattr(
        LargeGroups, "_count_alone", lambda *given: (alone.append(given), count_alone(*given))
    )
    tune(large_group=large_group, largest_table=table, smallest_task=1 << 12)
    result = wcount.count("c", by=by, tokenizer=tokenizer, workers=1)
    rows = expected(documents_by(corpus, by), tokenizer=tokenizer)
    assert alone
    assert rows_of(result) == rows
    assert result.stats["words"] == sum(count for *_, count in rows)


@pytest.mark.parametrize(
    "rules",
    [{"language": "fr"}, {"tokenizer": "characters"}, {"vocabulary": ["the", "w1"]}],
    ids=str,
)
def test_large_groups_keep_the_word_rules(corpus, tune, rules):
    options = {"by": "m.g", "per_million": True, "workers": 1, **rules}
    tune(large_group=1 << 30)
    in_one_table = rows_of(wcount.count("c", **options))
    tune(large_group=40)
    assert rows_of(wcount.count("c", **options)) == in_one_table != []


def test_a_large_group_that_the_word_rules_refuse_is_a_bad_file(tmp_path):
    (tmp_path / "long.txt").write_text("l'a" * 6_000_000)
    (tmp_path / "short.txt").write_text("bon jour")
    options = {"by": "file", "language": "fr", "workers": 1}
    with pytest.raises(InputError, match=r"long\.txt: a stretch"):
        wcount.count(tmp_path, **options)
    assert [*wcount.count(tmp_path, on_error="skip", **options)] == [
        f"{tmp_path.as_posix()}/short.txt"
    ]


def test_more_groups_than_a_task_holds_back(tune):
    tune(large_group=20, largest_table=1 << 20, smallest_task=1 << 20)
    rng = random.Random(2)
    labels = [f"g{rng.randrange(400):03}" for _ in range(3000)]
    texts = [text_of(rng, 12) for _ in labels]
    result = wcount.count_texts(texts, by=labels, workers=1)
    for name in set(labels):
        own = [text for text, label in zip(texts, labels, strict=True) if label == name]
        assert [*result[name].items()] == oracle.rows(own)


def test_a_pattern_sees_the_same_groups(corpus):
    options = {"by": "m.g", "docs": True, "case": "keep"}
    by_pattern = wcount.count("c", pattern=r"[^ \t\n\r\f\v]+", **options)
    assert rows_of(by_pattern) == rows_of(wcount.count("c", tokenizer="whitespace", **options))


@pytest.mark.parametrize("by", ["document", "m.g", "dir"])
def test_the_cache_gives_the_same_rows_with_other_partitions(corpus, monkeypatch, by):
    monkeypatch.setattr(planning, "is_settled", lambda *_: True)
    options = {"by": by, "ngram": 2, "docs": True, "measure": "tfidf", "executor": "thread"}
    first = wcount.count("c", cache="kept", workers=2, partitions=3, **options)
    again = wcount.count("c", cache="kept", workers=1, partitions=4, **options)
    assert again.stats["cache"]["read_files"] == 0
    assert rows_of(first) == rows_of(again) == rows_of(wcount.count("c", **options))
    assert [row[:4] for row in rows_of(again)] == expected(
        documents_by(corpus, by), ngram=2, docs=True
    )


@pytest.mark.parametrize("by", [None, *KEYS])
@pytest.mark.parametrize("document", [None, "line"])
def test_totals(corpus, by, document):
    want = {}
    for name, documents in documents_by(corpus, by, document).items():
        counts = [count for _, count in oracle.rows([text for _, text in documents])]
        paths = {path for path, _ in documents}
        if document == "line" and name == {"file": "c/empty.txt", "dir": "c"}.get(by, ""):
            paths.add("c/empty.txt")
        want[name] = {
            "files": len(paths),
            "documents": len(documents),
            "lines": sum(text.count("\n") for _, text in documents),
            "bytes": sum(len(text.encode()) for _, text in documents),
            "words": sum(counts),
            "distinct": len(counts),
            "once": counts.count(1),
        }
    engine = some_engine(random.Random(f"{by}{document}"))
    assert wcount.totals("c", by=by, document=document, **engine) == (want if by else want[""])


def dispersion(word, documents):
    sizes, counts = [sum(d.values()) for d in documents], [d[word] for d in documents]
    shares = zip(counts, sizes, strict=True)
    return sum(abs(count / sum(counts) - size / sum(sizes)) for count, size in shares) / 2


@pytest.mark.parametrize(("by", "ngram"), [(None, 1), ("m.g", 1), ("dir", 2)])
def test_dp(corpus, by, ngram):
    engine = some_engine(random.Random(by))
    rows = rows_of(wcount.count("c", by=by, ngram=ngram, docs=True, sort="dp", **engine))
    rows = rows if by else [("", *row) for row in rows]
    groups = documents_by(corpus, by)
    assert sorted(row[:4] for row in rows) == sorted(expected(groups, docs=True, ngram=ngram))
    counted = {
        name: [Counter(dict(oracle.rows([text], ngram))) for _, text in documents]
        for name, documents in groups.items()
    }
    for name, word, _, _, dp in rows[::7]:
        assert dp == pytest.approx(dispersion(word, counted[name]), abs=1e-6)
    assert rows == sorted(rows, key=lambda row: (row[0], -row[4]))


@pytest.mark.parametrize("seed", range(12))
def test_dp_of_lines_and_records_that_share_their_sizes(tmp_path, tune, seed):
    rng = random.Random(seed)
    texts = [text_of(rng, rng.choice([3, 8, 40])) for _ in range(300)]
    texts += [" ".join(rng.choices(WORDS, k=size)) for size in (200, 8192, 8193, 20_000)]
    rng.shuffle(texts)
    labels = [rng.choice(["", "a", "2", "x" * 70]) for _ in texts]
    ngram, document = rng.choice([1, 1, 2]), rng.choice(["record", "line"])
    tune(largest_table=rng.choice([30_000, 1 << 22]), stream_chunk=20_000)
    options = {"ngram": ngram, "document": document, "docs": True, **some_engine(rng)}
    wcount.count_texts(texts, by=labels, measure="dp", output=tmp_path / "dp.jsonl", **options)
    documents = defaultdict(list)
    for label, text in zip(labels, texts, strict=True):
        for unit in text.splitlines() if document == "line" else [text]:
            documents[label].append(Counter(dict(oracle.rows([unit], ngram))))
    rows = [*map(json.loads, (tmp_path / "dp.jsonl").read_bytes().splitlines())]
    assert len(rows) == sum(len(set().union(*each)) for each in documents.values())
    for group, word, count, docs, dp in (row.values() for row in rows[:: 1 + len(rows) // 200]):
        own = [counts[word] for counts in documents[group] if word in counts]
        assert (count, docs) == (sum(own), len(own))
        assert dp == pytest.approx(dispersion(word, documents[group]), abs=1e-6)


@pytest.mark.parametrize("keys", [{}, {"match": "w*"}, {"window": 2}], ids=str)
def test_dp_changes_no_other_column_where_a_file_is_empty(corpus, keys):
    options = {"by": "file", "document": "line", **keys}
    with_dp = rows_of(wcount.count("c", measure="tfidf,dp", **options))
    assert [row[:-1] for row in with_dp] == rows_of(wcount.count("c", measure="tfidf", **options))


def test_tfidf_and_rates_do_not_depend_on_the_filters(corpus):
    every = expected(groups := documents_by(corpus, "file"))
    holding, sizes = Counter(word for _, word, _ in every), Counter()
    for name, _, count in every:
        sizes[name] += count
    scored = [
        (g, w, n, n * 1e6 / sizes[g], n * (math.log((1 + len(groups)) / (1 + holding[w])) + 1))
        for g, w, n in every
        if n >= 2
    ]
    scored.sort(key=lambda row: (row[0], -row[4], row[1]))
    want = [row for name in groups for row in [row for row in scored if row[0] == name][:5]]
    result = wcount.count("c", by="file", sort="tfidf", min_count=2, top=5, per_million=True)
    assert rows_of(result) == [pytest.approx(row, abs=1e-6) for row in want]


def test_g2_and_log_ratio_are_those_of_compare(corpus):
    groups = documents_by(corpus, "dir")
    result = wcount.count("c", by="dir", measure="log_ratio,g2", sort="g2", executor="thread")
    for name in groups:
        own, rest = (
            wcount.count_texts(t for g in groups for _, t in groups[g] if (g == name) == is_own)
            for is_own in (True, False)
        )
        compared = rows_of(wcount.compare(own, rest))
        want = [(word, a, ratio, g2) for word, a, _, _, _, g2, ratio in compared if a]
        assert rows_of(result[name]) == want
    ratios = rows_of(wcount.count("c", by="dir", sort="log_ratio"))
    assert ratios == sorted(ratios, key=lambda row: (row[0], -row[3]))


def test_groups_is_a_mapping_of_counts():
    texts = ["b a b", "c", "", "a", "d", "e"]
    labels = ["x", date(2020, 1, 2), "none", "x", None, math.nan]
    groups = pickle.loads(pickle.dumps(wcount.count_texts(texts, by=labels, docs=True)))
    want = {"": {"d": 1, "e": 1}, "2020-01-02": {"c": 1}, "none": {}, "x": {"a": 2, "b": 2}}
    assert {name: dict(counts) for name, counts in groups.items()} == want
    assert {name: dict(groups[name]) for name in groups} == want
    assert (groups["x"].docs("a"), groups["x"].total(), groups["x"]["z"]) == (2, 4, 0)
    assert ("x" in groups, "y" in groups, 1 in groups, groups.get("y")) == (
        True,
        *[False] * 2,
        None,
    )
    assert groups.words == ["a", "b", "c", "d", "e"]
    assert "no name to 2 documents" in groups.stats["warnings"][0]
    assert len(wcount.count_texts([], by=[])) == 0


def test_many_texts_keep_their_labels_and_their_numbers(tune):
    tune()
    texts = [f"w{n} x" for n in range(400)]
    labelled = wcount.count_texts(texts, by=range(400), workers=2, executor="thread")
    assert all(dict(labelled[str(n)]) == {f"w{n}": 1, "x": 1} for n in range(400))
    numbered = wcount.count_texts(texts, by="document", workers=2, executor="thread")
    assert [(g, next(iter(c))) for g, c in numbered.items()] == [
        (f"<texts>:{n + 1}", f"w{n}") for n in range(400)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["a"]}, "more texts than labels"),
        ({"by": "abc"}, "their labels"),
        ({"by": [1, 2, 3]}, "more labels"),
        ({"measure": "g2"}, "needs --by"),
        ({"sort": "tfidf"}, "needs --by"),
        ({"measure": "mean"}, "one of tfidf"),
        ({"by": "document", "measure": "dp"}, "it has one"),
        ({"by": [1, 1], "measure": "g2"}, "only one has words"),
    ],
)
def test_what_has_no_meaning_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        wcount.count_texts(["a", "b"], **options)


def test_a_field_that_no_record_has_is_an_error_that_lists_the_fields(corpus):
    with pytest.raises(InputError, match=r'no record has the field "party".*m\.g, text'):
        wcount.count("c", by="party")
    with pytest.raises(InputError, match="plain text has no field"):
        wcount.count("c/large.txt", by="party")
    with pytest.raises(UsageError, match="path:"):
        wcount.count("c", by="path:(")


def test_a_task_whose_share_lies_inside_one_record_adds_no_group(tmp_path, tune):
    tune()
    (path := tmp_path / "r.jsonl").write_text(json.dumps({"text": "ab " * 9000, "k": "x"}) + "\n")
    groups = wcount.count(path, by="k", workers=3, executor="thread")
    assert list(groups) == ["x"] and len(groups.stats["tasks"]) > 2


def test_a_record_without_text_keeps_its_number_and_a_long_name_is_refused(tmp_path):
    path = tmp_path / "r.jsonl"
    path.write_text('{"text": null, "file": 1}\n{"text": "a", "file": 2}\n')
    groups = wcount.count(path, by="document")
    assert {g: dict(c) for g, c in groups.items()} == {f"{path}:1": {}, f"{path}:2": {"a": 1}}
    assert list(wcount.count(path, by="field:file")) == ["2"]
    path.write_text(json.dumps({"text": "a " * 40_000}))
    with pytest.raises(InputError, match="name is longer than 64 KiB"):
        wcount.count(path, by="text")


def test_every_format_holds_the_same_rows(corpus, cli):
    parquet = pytest.importorskip("pyarrow.parquet")
    want = expected(documents_by(corpus, "m.g"))
    for name in ("o.tsv", "o.csv", "o.json", "o.parquet"):
        done = cli(
            "c", "--by", "m.g", "-o", name, "-j", "2", tuning=TINY._replace(largest_table=1 << 20)
        )
        assert done.returncode == 0, done.stderr
    escaped = [(g.replace("\t", "\\t").replace("\n", "\\n"), *row) for g, *row in want]
    assert Path("o.tsv").read_bytes() == oracle.tsv(escaped)
    with open("o.csv", encoding="utf-8-sig", newline="") as file:
        cells = [["'" * g.startswith("=") + g, word, str(n)] for g, word, n in want]
        assert list(csv.reader(file)) == [["group", "word", "count"], *cells]
    saved = json.loads(Path("o.json").read_bytes())
    assert [tuple(row.values()) for row in saved["rows"]] == want
    assert (saved["settings"]["by"], saved["row_count"]) == ("m.g", len(want))
    assert [tuple(row.values()) for row in parquet.read_table("o.parquet").to_pylist()] == want


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl.gz", "parquet", "tsv", "parts/"])
def test_merge_adds_up_groups(corpus, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    is_bare = suffix in ("tsv", "parts/")
    options = {"by": "dir" if is_bare else "m.g", "docs": True, "executor": "thread"}
    halves = {"include": "*.gz"}, {"exclude": "*.gz"}
    for number, half in enumerate(halves):
        wcount.count("c", output=f"{number}.{suffix}", measure="tfidf", **half, **options)
    lists = [f"0.{suffix}", f"1.{suffix}"]
    whole = wcount.count("c", **options)
    merged = wcount.merge(lists, by="group" if is_bare else None, workers=2, executor="thread")
    assert rows_of(merged) == rows_of(whole)
    assert merged.stats["warnings"] == []
    ranked = {"sort": "g2", "top": 2, "per_million": True}
    held = wcount.count("c", **halves[1], **options)
    again = wcount.merge([lists[0], held], by="group", **ranked)
    assert rows_of(again) == rows_of(wcount.count("c", **options, **ranked))


@pytest.mark.parametrize(
    "text",
    [
        "1990\tthe\t5\n1990\tof\t3\n",
        "left wing\tthe\t5\t2\t0.250000\nright\tof\t3\t1\t-1.000000\n",
        "a\t12\t5\nb\tof\t3\n",
        "a\tword\t5\n",
    ],
)
def test_a_bare_list_by_group_is_never_taken_for_a_plain_one(tmp_path, text):
    (tmp_path / "l.tsv").write_text(text)
    with pytest.raises(InputError, match="--by group"):
        wcount.merge(tmp_path / "l.tsv")
    groups = wcount.merge(tmp_path / "l.tsv", by="group")
    assert [[g, *map(str, row)] for g in groups for row in groups[g].items()] == [
        line.split("\t")[:3] for line in text.splitlines()
    ]


def test_groups_and_plain_lists_do_not_mix(tmp_path):
    groups, plain = wcount.count_texts(["a"], by=["x"]), wcount.count_texts(["a"])
    with pytest.raises(InputError, match="has no groups"):
        wcount.merge([groups, plain])
    with pytest.raises(InputError, match="a list by group"):
        wcount.compare(groups, plain)
    with pytest.raises(UsageError, match="only --by group"):
        wcount.merge(groups, by="file")
    (tmp_path / "other.csv").write_text("word,count,group\na,1,x\na,2,y\n")
    assert dict(wcount.merge(tmp_path / "other.csv")) == {"a": 3}
    assert list(wcount.merge(tmp_path / "other.csv", by="group")) == ["x", "y"]


def test_a_plain_list_with_a_measure_is_read_back(tmp_path):
    counts = wcount.count_texts(["a b a", "a"], docs=True, per_million=True, measure="dp")
    counts.write(tmp_path / "l.tsv")
    merged = wcount.merge([tmp_path / "l.tsv", counts])
    assert (dict(merged), merged.docs("a")) == ({"a": 6, "b": 2}, 4)


def test_totals_on_the_command_line_are_those_of_wc(cli):
    done = cli("--totals", "--tokenizer", "whitespace", input="a b\né a".encode())
    assert done.stdout == b"1\t1\t1\t8\t4\t3\t2\n"
    assert b"--top has no meaning" in cli("--totals", "--top", "3").stderr
