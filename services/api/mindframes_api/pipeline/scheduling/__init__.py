"""Seeing jobs through: asking for them, queueing them, and reading and mending their results."""
