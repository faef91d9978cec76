"""The parts of the benchmark. Each gives one table."""
