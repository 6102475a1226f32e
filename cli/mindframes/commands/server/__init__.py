"""The commands that run or ask a server."""
