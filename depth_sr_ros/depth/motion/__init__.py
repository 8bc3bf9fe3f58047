"""Following the camera from depth alone, and averaging frames along its motion."""
