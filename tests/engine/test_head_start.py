"""Counting that begins during the walk changes no row."""

import gzip
import random

import pytest

import wcount
from wcount.engine import budget, head_start
from wcount.engine.core import Engine


@pytest.fixture
def early(monkeypatch, tune):
    """The keys of the tasks that were started early."""
    tune()
    keys, start = [], Engine.start_early
    monkeypatch.setattr(head_start, "MOST_FILES", 8)
    monkeypatch.setattr(
        Engine, "start_early", lambda *call: (keys.append(call[1]), start(*call))[1]
    )
    return keys


@pytest.fixture
def tree(tmp_path):
    rng = random.Random(1)
    for number in range(60):
        path = tmp_path / "tree" / f"{number // 5:02}" / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(rng.choices("abcdefgh", k=3000 if number == 50 else 40)))
    return tmp_path / "tree"


def rows(tmp_path, *paths, **options):
    result = wcount.count(paths, output=tmp_path / "out.tsv", **options)
    facts = [result.stats[name] for name in ("files", "bytes", "skipped")]
    return (tmp_path / "out.tsv").read_bytes(), facts


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize(
    "options",
    [{}, {"docs": True, "ngram": 2}, {"by": "document"}, {"by": "dir"}, {"ngram": 5, "top": 9}],
)
def test_the_rows_are_those_of_one_worker(tmp_path, tree, early, workers, options):
    alone = rows(tmp_path, tree, workers=1, **options)
    assert not early
    assert rows(tmp_path, tree, workers=workers, **options) == alone
    assert early


def test_a_file_that_is_also_named_counts_once(tmp_path, tree, early):
    paths = tree, tree / "00" / ".." / "00" / "1.txt"
    assert rows(tmp_path, *paths, workers=2) == rows(tmp_path, tree, workers=1)
    assert early


def test_a_bad_file_among_the_first(tmp_path, tree, early):
    (tree / "00" / "2.txt.gz").write_bytes(gzip.compress(b"a b c")[:-3])
    with pytest.raises(wcount.InputError, match=r"2\.txt"):
        wcount.count(tree, workers=2)
    skipping = rows(tmp_path, tree, workers=2, on_error="skip")
    assert skipping == rows(tmp_path, tree, workers=1, on_error="skip")
    assert len(early) >= 2


def test_a_budget_waits_for_the_whole_list(tmp_path, tree, early):
    rows(tmp_path, tree, workers=2, memory="200M")
    assert not early


@pytest.mark.parametrize("memory", [400, 480])
@pytest.mark.parametrize("options", [{"top": 3}, {"min_count": 1500}], ids=str)
def test_a_stream_that_takes_memory_from_the_first_tasks(
    tmp_path, tree, early, tune, monkeypatch, memory, options
):
    """The workers, partitions and buckets that they began with may then no longer hold."""
    tune(buckets=8192, stream_chunk=16 << 20)
    text = " ".join(
        random.Random(2).choices([f"w{n}" for n in range(99)] + [*"abcdefgh"], k=150_000)
    )
    (tree / "zz.txt.gz").write_bytes(gzip.compress(text.encode()))
    alone = rows(tmp_path, tree, workers=1, **options)
    monkeypatch.setattr(budget, "usable_memory", lambda: memory << 20)
    assert rows(tmp_path, tree, workers=2, **options) == alone
    assert early
