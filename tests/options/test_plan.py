"""The plan says what a count will do, and options that are combined keep their quick parts."""

import pytest

from wcount.jobs.count.plan import make_plan
from wcount.lists.write import output_of
from wcount.options import resolve


def planned(**options):
    settings = resolve(options)
    return make_plan(settings, output_of(settings))


def steps(plan):
    return [[type(part).__name__ for part in (source, *rest)] for source, rest in plan.stages]


@pytest.mark.parametrize(
    ("options", "aggregator"),
    [
        ({}, "pieces"),
        ({"totals": True}, "pieces"),
        ({"top": 5, "stopwords": "en", "per_million": True}, "pieces"),
        ({"docs": True}, "table"),
        ({"by": "file"}, "table"),
        ({"measure": "dp", "ngram": 2}, "pools"),
        ({"measure": "dp", "match": "a*"}, "table"),
        ({"window": 5}, "sorted pairs"),
        ({"window": 5, "by": "party", "sort": "pmi"}, "sorted pairs"),
        ({"ngram": 13, "top": 10}, "hashes"),
        ({"ngram": 13, "min_count": 2, "by": "party"}, "hashes"),
        ({"ngram": 13, "top": 10, "cache": "cache"}, "table"),
    ],
    ids=str,
)
def test_the_aggregator(options, aggregator):
    assert planned(**options).counters[0].aggregator == aggregator


def test_the_plain_list_stays_packed():
    assert steps(planned(top=3, min_count=2, docs=True)) == [["Sum", "RankPacked"]]


@pytest.mark.parametrize(
    "options", [{"top": 20}, {"min_count": 2}, {"ngram": 2, "top": 5}], ids=str
)
def test_rare_keys_are_never_sorted_unless_a_cache_keeps_them(options):
    assert steps(planned(**options)) == [["SumBuckets", "RankPacked"]]
    assert steps(planned(**options, cache="cache")) == [["Sum", "RankPacked"]]


def test_a_filter_waits_for_the_join_that_needs_the_rare_rows():
    assert planned(by="party", min_count=5).stages[0].source.min_count == 5
    keywords = planned(by="party", min_count=5, sort="g2")
    assert keywords.stages[0].source.min_count == 1
    assert steps(keywords) == [
        ["Sum", "Label", "Derive", "JoinTotals", "Filter", "Measure", "Rank"]
    ]


def test_verbose_prints_it(cli):
    result = cli("-v", "--ngram=2", "--sort=pmi", input=b"a b a b")
    assert result.returncode == 0
    for line in str(planned(ngram=2, sort="pmi")).splitlines():
        assert f"the plan's {line}\n".encode() in result.stderr
