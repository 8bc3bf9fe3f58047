"""Protocols, tables and benchmarks."""
