"""From readings to a recording."""
