"""From features to scores, and how far they can be trusted."""
