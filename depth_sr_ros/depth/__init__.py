"""Depth super-resolution: arrays in, arrays out."""
