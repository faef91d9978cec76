"""Times Weft against other libraries. `tools/bench` runs it."""
