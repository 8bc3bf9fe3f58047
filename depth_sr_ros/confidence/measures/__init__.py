"""The 18 hand-crafted confidence measures, and the passes over the volume that they share."""
