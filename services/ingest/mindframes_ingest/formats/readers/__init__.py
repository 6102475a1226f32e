"""The formats that are not tables, one module each."""
