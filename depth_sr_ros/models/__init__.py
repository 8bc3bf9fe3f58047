"""Model files, the shipped weights and the runtime that executes them."""
