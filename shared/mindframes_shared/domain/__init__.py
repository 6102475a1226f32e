"""The types and pure functions that every service shares. Nothing here reads or writes."""
