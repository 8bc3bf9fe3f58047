"""Images, point clouds and bags on disk."""
