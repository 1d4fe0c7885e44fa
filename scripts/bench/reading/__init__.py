"""The benchmark of `extract` and `summarize` on long pages."""
