"""The catalog, on SQLite or PostgreSQL: who and what there is, and which jobs were asked for.

All SQL is in this package. Every call blocks, so it is made from a thread.
"""
