"""Export and erasure of a viewer's data."""
