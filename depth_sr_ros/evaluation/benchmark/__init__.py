"""`depth-sr benchmark`: every speed figure beside its baseline, in one run."""
