"""Training pairs and recipes for the stereo models."""
