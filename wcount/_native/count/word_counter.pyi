from ..keymakers.key_maker import KeyMaker
from ..text.rules import Rules
from ..text.tokenizer import Tokenizer
from .aggregator import SpillSink

class WordCounter(Tokenizer):
    def __init__(
        self,
        rules: Rules,
        scanner: str,
        sink: SpillSink,
        partitions: int,
        budget: int,
        block_size: int,
        key_makers: list[KeyMaker] | None = None,
        buckets: int = 0,
    ) -> None: ...
    def spill_early(self) -> None: ...
    total: int
    def begin_group(self, label: bytes) -> None: ...
    def finish(self) -> None: ...
