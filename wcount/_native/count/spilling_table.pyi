from .aggregator import SpillSink
from .word_table import Table

def partition_of(word: bytes, partitions: int) -> int: ...

class SpillingTable(Table):
    def __init__(
        self,
        sink: SpillSink,
        partitions: int,
        budget: int,
        block_size: int,
        docs: bool,
        scanner: str = "auto",
        buckets: int = 0,
    ) -> None: ...
    def add_rows(self, block: bytes) -> None: ...
