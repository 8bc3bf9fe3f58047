"""The documented import paths of `checked_frame` and `Evidence`."""
