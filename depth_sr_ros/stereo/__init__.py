"""Stereo matching and confidence: arrays in, arrays out."""
