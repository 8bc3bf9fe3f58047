"""The `depth-sr` command."""
