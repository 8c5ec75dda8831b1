"""What to compute. A job is a map task, from parts of files to runs, and a reduce task."""
