"""Bigrams of whitespace words beside chDB. Both keep a bigram within its line."""

from benchmarks.harness import WHITESPACE, Bench


def run(bench: Bench) -> None:
    for corpus in bench.chosen("prose", "real"):
        ours, *peers = bench.run(
            corpus,
            bench.wcount("wcount", corpus.path, *WHITESPACE, "--ngram", "2", "--document", "line"),
            peers=bench.peer_trials("bigrams", corpus, "chdb"),
        )
        bench.against_peers(corpus, ours, peers, at_least=2)
