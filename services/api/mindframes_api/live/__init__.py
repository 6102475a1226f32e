"""The API's part in a live recording."""
