"""Which jobs to run, and seeing them through."""
