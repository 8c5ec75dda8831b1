"""Read saved lists: wcount's own, other counters', and what spreadsheets make of them."""

from wcount.lists.opening import open_list
from wcount.lists.saved import SavedList

__all__ = ["SavedList", "open_list"]
