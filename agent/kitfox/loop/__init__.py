"""One turn, from a task to its answer."""
