"""How far the count is from reading the bytes alone, and from reading and scanning them alone.

Both run as whole Python processes with as many workers.
"""

from benchmarks import table
from benchmarks.harness import WHITESPACE, Bench, totals


def run(bench: Bench) -> None:
    for corpus in bench.chosen("prose", "zipf", "tree"):
        read, scan, ours = bench.run(
            corpus,
            bench.floor("reading alone", "read", corpus),
            bench.floor("scanning alone", "scan", corpus),
            bench.wcount("wcount", corpus.path, *WHITESPACE),
        )
        for floor, unit in ((read, "bytes"), (scan, "words")):
            assert floor.trial.output
            found, counted = int(floor.trial.output.read_text()), ours.runs[0].stats[unit]
            failure = f"{floor.trial.name} finds {found:,} {unit} and wcount {counted:,}"
            note = bench.check(found == counted, f"as many {unit} as wcount", failure)
            rate = f"{corpus.size / 1e6 / floor.seconds:,.0f} MB/s"
            table.row(corpus.name, floor, note=f"{rate}; {note}")
        ratios = (table.cost(ours, read), table.cost(ours, scan))
        table.row(corpus.name, ours, *ratios, note=totals(ours))
