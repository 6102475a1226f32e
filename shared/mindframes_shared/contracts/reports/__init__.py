"""What is reported on a model, an audience, a reel or a headband. Each field is a key of the API's JSON."""
