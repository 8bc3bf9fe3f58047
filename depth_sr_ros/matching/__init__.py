"""Stereo matching: a rectified pair in, disparity and cost volume out."""
