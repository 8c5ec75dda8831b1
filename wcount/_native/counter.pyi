from .partitioner import SpillSink
from .rules import Rules
from .tokenizer import Tokenizer

class WordCounter(Tokenizer):
    def __init__(
        self,
        rules: Rules,
        scanner: str,
        sink: SpillSink,
        partitions: int,
        budget: int,
        block_size: int,
    ) -> None: ...
    def finish(self) -> None: ...
