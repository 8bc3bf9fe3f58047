"""Generated scenes, simulated cameras and the training loops."""
