"""How a job is run: the plan, the schedule, the executors, and the files between the phases."""
