"""Each module here is a suite: its docstring heads its table, and `run(bench)` prints the rows."""
