"""Gries's DP comes from each word's count in each document.

DP compares a document's share of the word with its share of all words. Each kind of share adds up
to 1, so DP is their difference in the documents where the first is the greater. Those are sums of
whole numbers, which do not depend on the order of the documents.
"""

import numpy as np

from wcount._native.rows.batch import Batch
from wcount.columns.measures import figure

PARTS = ("count", "docs", "dense_count", "dense_size")


def parts_of_dispersion(rows: Batch) -> Batch:
    """A row is a word in `docs` documents, each with `size` words and the same count of it."""
    count, docs, size = figure(rows, "count"), figure(rows, "docs"), figure(rows, "size")
    is_dense = count // docs / figure(rows, "word_count") > size / figure(rows, "total")
    parts = count, docs, count * is_dense, size * docs * is_dense
    return rows.replace(
        figures={name: part.tobytes() for name, part in zip(PARTS, parts, strict=True)}
    )


def dispersion(rows: Batch) -> Batch:
    """A row has the sums of a word's parts."""
    of_word = figure(rows, "dense_count") / figure(rows, "count")
    of_text = figure(rows, "dense_size") / figure(rows, "total")
    return rows.with_figures(dispersion=np.maximum(of_word - of_text, 0).tobytes())
