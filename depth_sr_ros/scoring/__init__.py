"""Error measures, baselines and pictures, shared by reports, training and evaluation."""
