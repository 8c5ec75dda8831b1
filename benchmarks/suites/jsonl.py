"""200 shards of gzipped JSON Lines beside the peers, and beside decompressing them alone."""

from benchmarks import table
from benchmarks.harness import WHITESPACE, Bench


def run(bench: Bench) -> None:
    for corpus in bench.chosen("shards", own=False):
        ours, floor, *peers = bench.run(
            corpus,
            bench.wcount("wcount", corpus.path, *WHITESPACE),
            bench.floor("decompression alone", "gunzip", corpus),
            peers=bench.peer_trials("jsonl", corpus, "chdb", "duckdb"),
        )
        bench.against_peers(corpus, ours, peers, at_least=2)
        table.row(corpus.name, floor, table.cost(floor, ours))
