"""What the commands do on this computer, with no server."""
