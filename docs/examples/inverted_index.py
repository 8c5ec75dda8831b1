"""List the files that hold each word: wcount run inverted_index.py --document file PATH..."""

import wcount


def mapper(path, text):
    for word in set(wcount.tokenize(text)):
        yield word, path


def reducer(word, paths):
    yield word, list(dict.fromkeys(paths))
