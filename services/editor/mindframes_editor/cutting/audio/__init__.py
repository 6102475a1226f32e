"""The reel's sound."""
