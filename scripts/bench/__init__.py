"""kitfox's benchmarks. Run `python scripts/bench --help`."""
