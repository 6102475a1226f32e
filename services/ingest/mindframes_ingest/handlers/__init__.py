"""The ingest worker's handlers."""
