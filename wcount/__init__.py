"""An exact, fast word counter and MapReduce library that keeps to a memory budget."""

__version__ = "0.1.0"
