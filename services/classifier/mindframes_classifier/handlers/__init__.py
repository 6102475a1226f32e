"""The classifier worker's handlers."""
