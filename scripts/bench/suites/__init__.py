"""Task suites. Each holds its tasks, and says how to start its site, reset it and judge an episode."""
