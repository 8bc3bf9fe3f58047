"""The "sensor" network for large frames, which does its arithmetic at half size and below."""
