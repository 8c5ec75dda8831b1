"""The whole count against the oracle, however the work is cut."""

import gzip
import json
import random
import re
from collections import Counter

import oracle
import pytest
from texts import prose, tricky_bytes

import wcount
from wcount._native.text.scanner import SCANNERS


def write_corpus(directory, seed):
    """One large file, one without spaces, a compressed one, and small ones."""
    texts = [
        prose(seed, 1500).encode(),
        b"",
        "ox;né;中;".encode() * 300,
        b"." + tricky_bytes(seed, 1500).replace(b"\0", b""),
        *(prose(seed + n, n).encode() for n in range(1, 12)),
    ]
    directory.mkdir()
    for number, text in enumerate(texts):
        (directory / f"{number}.txt").write_bytes(text)
    texts.append(prose(seed + 50, 2500).encode())
    (directory / "5.txt.gz").write_bytes(gzip.compress(texts[-1]))
    return texts


def counted(path, tmp_path, **options):
    wcount.count(path, output=tmp_path / "out.tsv", encoding_errors="replace", **options)
    return (tmp_path / "out.tsv").read_bytes()


@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
@pytest.mark.parametrize("scanner", SCANNERS)
@pytest.mark.parametrize("partitions", [1, 7])
@pytest.mark.parametrize(("workers", "executor"), [(1, "process"), (3, "process"), (2, "thread")])
def test_every_strategy(tmp_path, tune, tokenizer, scanner, partitions, workers, executor):
    expected = oracle.tsv(oracle.rows(write_corpus(tmp_path / "in", 1), tokenizer=tokenizer))
    options = {"workers": workers, "executor": executor, "partitions": partitions}
    for table, split, schedule in [(1500, 5000, "shortest"), (1 << 20, 300, "fifo")]:
        tune(scanner=scanner, largest_table=table, smallest_task=split)
        rows = counted(tmp_path / "in", tmp_path, tokenizer=tokenizer, schedule=schedule, **options)
        assert rows == expected


@pytest.mark.parametrize("seed", range(36))
def test_random_measures_filters_and_sizes(tmp_path, tune, seed):
    rng = random.Random(seed)
    documents = write_corpus(tmp_path / "in", seed)
    document = rng.choice([None, "file", "line"])
    if document == "line":
        documents = [b" " + line for text in documents for line in re.split(b"[\r\n]", text)]
    rules = {
        "tokenizer": rng.choice(["words", "whitespace"]),
        "case": rng.choice([None, "fold"]),
        "ngram": rng.choice([1, 1, 2, 3, 8]),
        "docs": rng.random() < 0.7,
    }
    length, min_count, top = rng.choice([1, 2]), rng.choice([1, 2]), rng.choice([None, None, 40])
    expected = oracle.rows(documents, keep=lambda word: len(word) >= length, **rules)
    expected = [row for row in expected if row[1] >= min_count][:top]
    sort = rng.choice(["count", "word"])
    if sort == "word":
        expected.sort(key=lambda row: row[0].encode())
    tune(
        largest_table=rng.choice([3000, 30_000, 1 << 20]),
        smallest_task=rng.choice([1, 300, 5000]),
        stream_chunk=rng.choice([100, 4000]),
        read_buffer=rng.choice([17, 4096]),
        largest_fan_in=rng.choice([2, 5, 500]),
    )
    options = {"workers": rng.choice([1, 2, 5]), "partitions": rng.choice([1, 3, 16])}
    options |= {"document": document, "min_length": length, "min_count": min_count}
    rows = counted(tmp_path / "in", tmp_path, top=top, sort=sort, **options, **rules)
    assert rows == oracle.tsv(expected)


@pytest.mark.parametrize("seed", range(24))
def test_the_first_rows_and_the_totals_are_those_of_the_whole_list(tmp_path, tune, seed):
    rng = random.Random(seed)
    # Many ties share a start that is longer than the bound by which rare keys are dropped.
    ties = " ".join(f"{'x' * 300}{rng.randrange(200)}" for _ in range(150)).encode()
    documents = [*write_corpus(tmp_path / "in", seed), ties]
    (tmp_path / "in" / "ties.txt").write_bytes(ties)
    rules = {"tokenizer": rng.choice(["words", "whitespace"]), "ngram": rng.choice([1, 1, 2, 4])}
    min_count, top = rng.choice([(1, 1), (1, 7), (1, 300), (2, 30), (3, None), (2, 5000)])
    tune(largest_table=rng.choice([3000, 1 << 20]), buckets=rng.choice([1, 11, 8192]))
    options = {"workers": rng.choice([1, 3]), "partitions": rng.choice([1, 3, 16]), **rules}
    whole = wcount.count(tmp_path / "in", encoding_errors="replace", **options)
    first = wcount.count(
        tmp_path / "in", encoding_errors="replace", top=top, min_count=min_count, **options
    )
    rows = oracle.rows(documents, **rules)
    assert [*first.items()] == [row for row in rows if row[1] >= min_count][:top]
    assert first.stats["distinct"] == len(rows)
    assert first.stats["words"] == sum(count for _, count in rows)
    assert first.stats["unspaced_words"] == whole.stats["unspaced_words"] > 0


def test_ngrams_cross_stretches_with_few_or_no_words(tmp_path, tune):
    text = "".join(f"w{n % 7}{' ' * (n * 37 % 400)} " for n in range(60))
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    tune(stream_chunk=50)
    rows = counted(tmp_path / "a.gz", tmp_path, ngram=4, docs=True, workers=2, input_format="text")
    assert rows == oracle.tsv(oracle.rows([text], ngram=4, docs=True))


@pytest.mark.parametrize("document", [None, "record", "line", "file"])
@pytest.mark.parametrize("rules", [{}, {"pattern": r"\w+"}])
def test_documents_of_records(tmp_path, tune, document, rules):
    rng = random.Random(1)
    records = [
        "".join(rng.choices(["a ", "b\n", "c ", "dd\r\n", "e "], k=n % 9)) for n in range(400)
    ]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": r}) + "\n" for r in records))
    documents = {"file": [" ".join(records)], "line": "\n".join(records).splitlines()}
    tune()
    options = {"ngram": 2, "docs": True}
    rows = counted(tmp_path / "a.jsonl", tmp_path, document=document, workers=3, **options, **rules)
    assert rows == oracle.tsv(oracle.rows(documents.get(document, records), **options))


def test_large_tables_grow_and_spill(tmp_path):
    rng = random.Random(3)
    words = [
        f"{rng.choice(['w', 'W', 'a-' + 'b' * 25])}{rng.randrange(90_000)}" for _ in range(200_000)
    ]
    (tmp_path / "a").write_text(" ".join(words))
    for tokenizer, text in [("whitespace", words), ("words", " ".join(words).lower())]:
        expected = Counter(text if tokenizer == "whitespace" else re.split("[ -]", text))
        for memory in ("37M", "1G"):
            counts = wcount.count(tmp_path / "a", tokenizer=tokenizer, memory=memory)
            assert dict(counts.items()) == expected
        assert counts["w7"] == expected["w7"]


def test_min_docs(tmp_path):
    counts = wcount.count_texts(["a a b", "a c c c", "b"], min_docs=2)
    assert list(counts.items()) == [("a", 3), ("b", 2)]
    assert (counts.docs("a"), counts.stats["distinct"], counts.stats["words"]) == (2, 3, 8)


def test_lists_are_normalised_and_never_bridged(tmp_path):
    (tmp_path / "stop").write_bytes("\ufeffcan’t \r\n\r\nCAFE\u0301\t12\r\n".encode())
    text = ["I Can't go home to café now"]
    assert dict(wcount.count_texts(text, stopwords=tmp_path / "stop", ngram=2)) == {
        "go home": 1,
        "home to": 1,
    }
    assert dict(wcount.count_texts(text, vocabulary=tmp_path / "stop")) == {"can't": 1, "café": 1}
    assert wcount.tokenize("The computer is, und so", stopwords=["en", "de"]) == ["computer"]
    with pytest.raises(wcount.UsageError, match="da de el en"):
        wcount.tokenize("a", stopwords="xx")


@pytest.mark.parametrize("option", ["stopwords", "vocabulary"])
@pytest.mark.parametrize(
    ("rules", "told"),
    [
        ({}, "4, such as '\"of\"'"),
        ({"tokenizer": "whitespace"}, "1, such as 'new york'"),
        ({"pattern": ".+"}, None),
    ],
)
def test_entries_that_match_nothing_are_told(tmp_path, option, rules, told):
    path = tmp_path / "list"
    path.write_text('the\nCan’t\nİz\n3.5\n中\ne-mail\nnew york\nthe,27\n"of"\n中文\n')
    expected = [f"{path}: entries that are not one word each match nothing: {told}"] if told else []
    (tmp_path / "text").write_text("the end")
    options = {option: path, **rules}
    if told and option == "vocabulary":
        with pytest.raises(wcount.InputError, match=f"could have no row: {told}"):
            wcount.count(tmp_path / "text", **options)
        return
    assert wcount.count(tmp_path / "text", **options).stats["warnings"] == expected
    assert wcount.count_texts("the end", **options).stats["warnings"] == expected


@pytest.mark.parametrize("name", ["list.csv", "list.csv.gz", "list.json", "list.jsonl"])
def test_a_list_saved_in_another_format_is_refused(tmp_path, name):
    wcount.count_texts("a b a").write(tmp_path / name)
    with pytest.raises(wcount.InputError, match="save this list as TSV"):
        wcount.tokenize("a", tokenizer="whitespace", vocabulary=tmp_path / name)


def test_every_language_has_a_list():
    from wcount.words.stoplists import CODES, language_list

    assert all(len(language_list(code)) > 25 for code in CODES)


@pytest.mark.parametrize("ngram", [1, 2, 3])
def test_against_scikit_learn(tune, ngram):
    text = pytest.importorskip("sklearn.feature_extraction.text")
    documents = [prose(seed, 200) for seed in range(30)]
    vectorizer = text.CountVectorizer(
        tokenizer=wcount.tokenize, token_pattern=None, lowercase=False, ngram_range=(ngram, ngram)
    )
    matrix = vectorizer.fit_transform(documents).toarray()
    figures = zip(matrix.sum(0), (matrix > 0).sum(0), strict=True)
    expected = dict(zip(vectorizer.get_feature_names_out(), figures, strict=True))
    tune()
    counts = wcount.count_texts(documents, ngram=ngram, docs=True, workers=2)
    assert {word: (count, counts.docs(word)) for word, count in counts.items()} == expected


def test_words_fill_their_table_while_the_pieces_are_spilled(tmp_path, tune):
    """Both tables write to one file, so a spill of words must not land inside a run of pieces."""
    rng = random.Random(4)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=4)) for _ in range(60_000)]
    pieces = [word if n % 2 else "-".join(rng.choices(words, k=6)) for n, word in enumerate(words)]
    (tmp_path / "a").write_text(" ".join(pieces))
    tune(largest_table=1 << 20, smallest_task=1 << 30, read_buffer=4096, run_block=300)
    counts = wcount.count(tmp_path / "a", partitions=2, sort="word")
    assert list(counts.items()) == sorted(Counter(re.split("[ -]", " ".join(pieces))).items())
    assert counts.stats["phases"]["map"]["spills"] > 6
