"""The commands that take a video."""
