"""From a file's time stamps to the place of each sample."""
