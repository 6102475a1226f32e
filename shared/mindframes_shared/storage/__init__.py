"""Where uploads, samples and results are kept."""
