"""The JSON that the API takes and gives. The Python client uses the same models."""
