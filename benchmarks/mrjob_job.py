"""The word count for mrjob, whose runner starts this file once for each task."""

from mrjob.job import MRJob

from docs.examples.word_count import combiner, mapper, reducer


class WordCount(MRJob):
    mapper = staticmethod(mapper)
    combiner = staticmethod(combiner)
    reducer = staticmethod(reducer)


if __name__ == "__main__":
    WordCount.run()
