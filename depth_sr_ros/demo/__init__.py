"""The real nodes on a private network: the demo, and the way in for benchmarks and tests."""
