"""The commands that take a recording alone."""
