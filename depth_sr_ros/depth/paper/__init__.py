"""The method of Chen and Jung (2018), step by step. docs/depth-paper.md lists our choices."""
