"""The documented import path of `Evidence`."""
