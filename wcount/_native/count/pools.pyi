from ..groups.grouper import Grouper
from .aggregator import Aggregator

class Pools(Aggregator):
    def __init__(self, grouper: Grouper, labels: Grouper, table: Aggregator, room: int) -> None: ...
