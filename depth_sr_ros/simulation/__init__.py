"""Generated scenes and simulated cameras."""
