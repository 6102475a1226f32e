"""Redis, and the worker loop that reads from it."""
