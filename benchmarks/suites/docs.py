"""Document counts beside chDB. In a tree of small files a document is a file, otherwise a line."""

from benchmarks.harness import WHITESPACE, Bench


def run(bench: Bench) -> None:
    for corpus in bench.chosen("prose", "tree"):
        document = "file" if corpus.small_files else "line"
        ours, *peers = bench.run(
            corpus,
            bench.wcount("wcount", corpus.path, *WHITESPACE, "--docs", "--document", document),
            peers=bench.peer_trials("docs", corpus, "chdb"),
        )
        bench.against_peers(corpus, ours, peers, at_least=2)
