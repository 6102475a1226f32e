"""The reel's picture: what is copied, what is encoded, and how they join."""
