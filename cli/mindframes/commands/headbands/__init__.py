"""The commands that talk to a headband."""
