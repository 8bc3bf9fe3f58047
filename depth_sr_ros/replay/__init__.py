"""Bag replay and its report."""
