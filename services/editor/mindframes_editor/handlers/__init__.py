"""The editor worker's handlers."""
