"""The learned confidence measures and the "+" networks that refine any measure."""
