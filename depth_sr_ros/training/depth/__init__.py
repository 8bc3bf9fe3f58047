"""Training of the depth models."""
