"""Runs any task suite: the players, the episode loop, the results file and the report."""
