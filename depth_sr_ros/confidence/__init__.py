"""Confidence for disparity maps: arrays in, arrays out."""
