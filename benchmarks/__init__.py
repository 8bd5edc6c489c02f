"""Speed benchmarks, for maintainers: `python -m benchmarks DATASET`."""
