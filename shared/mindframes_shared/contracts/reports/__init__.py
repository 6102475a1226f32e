"""What the studies of a viewer, an audience or a reel find. Each field is a key of the API's JSON."""
